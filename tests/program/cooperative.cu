/* A sum across a grid that synchronises, sized by the occupancy calls. */
#include "check.h"

#include <cooperative_groups.h>

__global__ void sum_of_blocks(int *partial, int *sum) {
    extern __shared__ int staged[];
    if (threadIdx.x == 0) {
        staged[15000] = blockIdx.x + 1;
        partial[blockIdx.x] = staged[15000];
    }
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        *sum = 0;
        for (unsigned i = 0; i < gridDim.x; i++) {
            *sum += partial[i];
        }
    }
}

int main() {
    const int shared = 60 * 1024, blocks = 4;
    int *partial, *sum, sms, each, result = 0;
    void *arguments[] = {&partial, &sum};
    const auto launch = [&](int grid) {
        return cudaLaunchCooperativeKernel((void *)sum_of_blocks, grid, 64, arguments, shared);
    };
    CUDA(cudaMalloc(&partial, blocks * sizeof(int)));
    CUDA(cudaMalloc(&sum, sizeof(int)));
    EXPECT(launch(blocks) == cudaErrorInvalidValue);
    CUDA(cudaFuncSetAttribute(sum_of_blocks, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    CUDA(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, sum_of_blocks, 64, shared));
    EXPECT(each == 3);
    EXPECT(launch(sms * each + 1) == cudaErrorCooperativeLaunchTooLarge);
    CUDA(launch(blocks));
    CUDA(cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost));
    EXPECT(result == 10);
}
