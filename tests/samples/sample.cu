#include <cstdio>
#include <cstdlib>

__global__ void doubled(float *out, const float *in) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i];
}

void double_on_host(float *out, const float *in, int n) {
    for (int i = 0; i < n; i++) {
        out[i] = in[i] + in[i];
    }
}

int main(int, char **arguments) {
    float values[256] = {1, 2, 3};
    float *data = nullptr;
    cudaMalloc(&data, sizeof values);
    cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
    doubled<<<1, atoi(arguments[1])>>>(data, data);
    cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
    printf("%g\n", values[2]);
}
