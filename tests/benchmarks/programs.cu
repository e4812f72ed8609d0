/* Usage: program ELEMENTS LAUNCHES */
#include <stdlib.h>

__global__ void step(float *x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        x[i] = 0.5f * x[i] + 1;
    }
}

int main(int, char **words) {
    const int n = atoi(words[1]);
    float *host = (float *)calloc(n, sizeof(float)), *x;
    cudaMalloc(&x, n * sizeof(float));
    cudaMemcpy(x, host, n * sizeof(float), cudaMemcpyHostToDevice);
    for (int i = atoi(words[2]); i > 0; i--) {
        step<<<(n + 255) / 256, 256>>>(x, n);
    }
    return cudaMemcpy(host, x, n * sizeof(float), cudaMemcpyDeviceToHost);
}
