/* C++ from before std::data and std::size, with the samples' headers. */
#include <cuda.h>
#include <helper_cuda.h>
#include <helper_functions.h>

using namespace std;
typedef float real;

#include "kernels.cu"

real data[2 * N];
int size = N * sizeof(real);

extern "C" int launch(int weight) {
    real *sums, *weights;
    StopWatchInterface *watch;
    sdkCreateTimer(&watch);
    sdkStartTimer(&watch);
    fill(data, data + N, weight);
    checkCudaErrors(cudaMalloc(&sums, size));
    checkCudaErrors(cudaMalloc(&weights, size));
    checkCudaErrors(cudaMemset(sums, 0, size));
    checkCudaErrors(cudaMemcpy(weights, data, size, cudaMemcpyHostToDevice));
    add_rows<<<2, dim3(32, 8)>>>(sums, weights);
    differences<<<1, 64>>>(weights, sums);
    getLastCudaError("the launches");
    cudaMemcpy(data, sums, 2 * size, cudaMemcpyDeviceToHost);
    checkCudaErrors(cudaMemcpy(data, sums, size, cudaMemcpyDeviceToHost));
    sdkStopTimer(&watch);
    return count(data, data + 64, weight * N) != 64 || sdkGetAverageTimerValue(&watch) <= 0;
}
