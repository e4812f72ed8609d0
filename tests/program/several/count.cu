#include "histogram.h"

static __global__ void count(const unsigned char *data, int size, unsigned *counts) {
    extern __shared__ unsigned own[];
    if (threadIdx.x < BINS) {
        own[threadIdx.x] = 0;
    }
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
        atomicAdd(&own[data[i] % BINS], 1);
    }
    __syncthreads();
    if (threadIdx.x < BINS) {
        atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
    }
}

void count_on_device(const unsigned char *data, int size, unsigned *counts) {
    count<<<4, 64, BINS * sizeof(unsigned)>>>(data, size, counts);
}
