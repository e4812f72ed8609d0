/* A histogram in three files and three languages. This one owns the memory. */
#include "histogram.h"

#include <cuda_runtime.h>
#include <string.h>

int main(void) {
    static unsigned char data[5000];
    unsigned counts[BINS];
    unsigned expected[BINS];
    void *device_data = NULL;
    void *device_counts = NULL;
    make_data(data, sizeof data, expected);
    cudaMalloc(&device_data, sizeof data);
    cudaMalloc(&device_counts, sizeof counts);
    cudaMemcpy(device_data, data, sizeof data, cudaMemcpyHostToDevice);
    cudaMemset(device_counts, 0, sizeof counts);
    count_on_device(device_data, sizeof data, device_counts);
    cudaMemcpy(counts, device_counts, sizeof counts, cudaMemcpyDeviceToHost);
    return cudaGetLastError() != cudaSuccess || memcmp(counts, expected, sizeof counts) != 0;
}
