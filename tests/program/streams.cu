/* Two streams with pinned memory, joined by an event; the result goes straight to mapped memory. */
#include "check.h"

template <int Power>
__global__ void raise(double *x, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        x[i] = Power == 2 ? x[i] * x[i] : x[i] * x[i] * x[i];
    }
}

__global__ void add_halves(const double *x, double *sum, int n) {
    sum[threadIdx.x] = x[threadIdx.x] + x[n + threadIdx.x];
}

int main() {
    const int n = 200;
    const size_t bytes = n * sizeof(double);
    double *host, *device, *sum, *mapped;
    cudaStream_t streams[2];
    cudaEvent_t start, cubed;
    CUDA(cudaMallocHost(&host, 2 * bytes));
    CUDA(cudaHostAlloc(&sum, bytes, cudaHostAllocMapped));
    CUDA(cudaHostGetDevicePointer(&mapped, sum, 0));
    CUDA(cudaEventCreate(&start));
    CUDA(cudaEventCreate(&cubed));
    CUDA(cudaMalloc(&device, 2 * bytes));
    CUDA(cudaEventRecord(start));
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < n; i++) {
            host[half * n + i] = i;
        }
        CUDA(cudaStreamCreateWithFlags(&streams[half], cudaStreamNonBlocking));
        CUDA(cudaMemcpyAsync(device + half * n, host + half * n, bytes, cudaMemcpyHostToDevice,
                             streams[half]));
    }
    raise<2><<<2, 128, 0, streams[0]>>>(device, n);
    raise<3><<<2, 128, 0, streams[1]>>>(device + n, n);
    CUDA(cudaEventRecord(cubed, streams[1]));
    CUDA(cudaStreamWaitEvent(streams[0], cubed));
    add_halves<<<1, n, 0, streams[0]>>>(device, mapped, n);
    bool called = false;
    CUDA(cudaLaunchHostFunc(
        streams[0], [](void *flag) { *static_cast<bool *>(flag) = true; }, &called));
    CUDA(cudaStreamSynchronize(streams[0]));
    float milliseconds = -1;
    CUDA(cudaEventElapsedTime(&milliseconds, start, cubed));
    EXPECT(called && milliseconds >= 0);
    for (int i = 0; i < n; i++) {
        EXPECT(sum[i] == i * i * (1.0 + i));
    }
    CUDA(cudaStreamDestroy(streams[0]));
    EXPECT(cudaStreamSynchronize(streams[0]) == cudaErrorInvalidResourceHandle);
    CUDA(cudaFreeHost(host));
}
