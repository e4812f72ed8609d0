#include "signals.h"

#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

__global__ void twice(float *values) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] *= 2;
}

samples doubled(const samples &given) {
    const size_t bytes = given.size() * sizeof(float);
    samples result(given.size());
    cudaStream_t stream;
    float *values;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&values, bytes);
    cudaMemcpyAsync(values, given.data(), bytes, cudaMemcpyHostToDevice, stream);
    twice<<<given.size() / 256, 256, 0, stream>>>(values);
    cudaStreamSynchronize(stream);
    cudaMemcpy(result.data(), values, bytes, cudaMemcpyDeviceToHost);
    cudaFree(values);
    return result;
}

float total(const samples &given) {
    const thrust::device_vector<float> values(given);
    return thrust::reduce(values.begin(), values.end());
}

float energy(const samples &given) {
    const thrust::device_vector<float> values(given);
    cublasHandle_t handle;
    float sum = 0;
    cublasCreate(&handle);
    cublasSdot(handle, given.size(), values.data().get(), 1, values.data().get(), 1, &sum);
    cublasDestroy(handle);
    return sum;
}
