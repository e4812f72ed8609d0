/* Kernels beside their CPU references, in a file that also has a main and uses other libraries. */
#include <cstdlib>

extern "C" int cublasCreate_v2(void **handle);
void written_elsewhere();

__global__ void add_step(float *sums, const float *row, float weight, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        sums[i] += weight * row[i];
    }
}

void mean_of_rows(float *sums, const float *rows, int count, int n) {
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int row = 0; row < count; row++) {
            sum += rows[row * n + i];
        }
        sums[i] = sum / count;
    }
}

__global__ void reverse(unsigned *out, const unsigned *__restrict__ in, unsigned offset) {
    out[blockDim.x - 1 - threadIdx.x] = in[threadIdx.x] + offset;
}

template <class T, int Stride = 1> // a comment with __global__ void decoy(int x) {
__global__ void __launch_bounds__(512) twice(T *out, const T *in, size_t count) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        out[i] = 2 * in[i];
    }
}

void copy(unsigned *out, const unsigned *in, int n, int how) {
    if (how == 1) {
        written_elsewhere();
    }
    if (how == 2) {
        abort();
    }
    while (n-- > 0) {
        out[n] = in[n];
    }
}

int main() {
    return cublasCreate_v2(nullptr) + 1;
}
