/* A blocked LU factorisation: pointers into a matrix, and a grid that shrinks until it is empty. */
#include "check.h"

#include <cmath>
#include <vector>

constexpr int B = 8;
constexpr int N = 32;

__global__ void diagonal(float *a) {
    __shared__ float tile[B][B];
    const int x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = a[y * N + x];
    for (int k = 0; k < B; k++) {
        __syncthreads();
        if (y > k && x == k) {
            tile[y][k] /= tile[k][k];
        }
        __syncthreads();
        if (y > k && x > k) {
            tile[y][x] -= tile[y][k] * tile[k][x];
        }
    }
    a[y * N + x] = tile[y][x];
}

/* A thread solves one column right of the diagonal block, and one row below it. */
__global__ void perimeter(float *a) {
    const int at = B * (blockIdx.x + 1) + threadIdx.x;
    for (int i = 0; i < B; i++) {
        for (int k = 0; k < i; k++) {
            a[i * N + at] -= a[i * N + k] * a[k * N + at];
            a[at * N + i] -= a[at * N + k] * a[k * N + i];
        }
        a[at * N + i] /= a[i * N + i];
    }
}

__global__ void interior(float *a) {
    const int x = B * (blockIdx.x + 1) + threadIdx.x, y = B * (blockIdx.y + 1) + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < B; k++) {
        sum += a[y * N + k] * a[k * N + x];
    }
    a[y * N + x] -= sum;
}

int main() {
    std::vector<float> matrix(N * N), lu(N * N);
    for (int i = 0; i < N * N; i++) {
        matrix[i] = std::sin(0.7f * i) + (i / N == i % N ? N : 0);
    }
    float *a;
    CUDA(cudaMalloc(&a, sizeof(float) * N * N));
    CUDA(cudaMemcpy(a, matrix.data(), sizeof(float) * N * N, cudaMemcpyDefault));
    for (int k = 0; k < N; k += B) {
        const int rest = (N - k) / B - 1;
        diagonal<<<1, dim3(B, B)>>>(a + k * N + k);
        perimeter<<<rest, B>>>(a + k * N + k);
        interior<<<dim3(rest, rest), dim3(B, B)>>>(a + k * N + k);
    }
    CUDA(cudaMemcpy(lu.data(), a, sizeof(float) * N * N, cudaMemcpyDefault));
    for (int y = 0; y < N; y++) {
        for (int x = 0; x < N; x++) {
            double sum = 0;
            for (int k = 0; k <= std::min(x, y); k++) {
                sum += (k == y ? 1 : lu[y * N + k]) * lu[k * N + x];
            }
            EXPECT(std::fabs(sum - matrix[y * N + x]) < 1e-4);
        }
    }
}
