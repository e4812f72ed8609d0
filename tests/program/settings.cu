/* Settings, limits, occupancy and resets, as the manual has them. */
#include "check.h"

#include <cuda_profiler_api.h>
#include <string.h>

__global__ void allocate(int **place) {
    *place = (int *)malloc(sizeof(int));
    **place = 7;
}

__global__ void give_back(int **place, int *pinned_value) {
    *pinned_value = **place;
    free(*place);
}

__global__ void named_barriers() {
    asm volatile("bar.sync 15;");
}

__global__ void sharing(float *out) {
    __shared__ float tile[4096];
    tile[threadIdx.x] = 1;
    __syncthreads();
    *out = tile[0];
}

static int blocks_of(const void *kernel) {
    int blocks = 0;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 32, 0));
    return blocks;
}

static void try_device() {
    cudaDeviceProp wanted = {};
    cudaFuncCache cache;
    cudaSharedMemConfig banks;
    cudaMemPool_t pools[2];
    size_t available, total;
    unsigned flags;
    int numbers[6];
    CUDA(cudaGetDeviceCount(&numbers[0]));
    CUDA(cudaGetDevice(&numbers[1]));
    CUDA(cudaChooseDevice(&numbers[2], &wanted));
    CUDA(cudaDeviceCanAccessPeer(&numbers[3], 0, 0));
    CUDA(cudaDriverGetVersion(&numbers[4]));
    CUDA(cudaRuntimeGetVersion(&numbers[5]));
    EXPECT(memcmp(numbers, (const int[]){1, 0, 0, 0, CUDART_VERSION, CUDART_VERSION},
                  sizeof numbers) == 0);
    CUDA(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    CUDA(cudaGetDeviceFlags(&flags));
    CUDA(cudaDeviceGetCacheConfig(&cache));
    CUDA(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
    CUDA(cudaDeviceGetSharedMemConfig(&banks));
    EXPECT((flags & cudaDeviceScheduleMask) == cudaDeviceScheduleYield &&
           cache == cudaFuncCachePreferNone && banks == cudaSharedMemBankSizeFourByte);
    CUDA(cudaDeviceGetMemPool(&pools[0], 0));
    CUDA(cudaDeviceGetDefaultMemPool(&pools[1], 0));
    CUDA(cudaMemGetInfo(&available, &total));
    EXPECT(pools[0] == pools[1] && available > 0 && available <= total);
    CUDA(cudaProfilerStart());
    CUDA(cudaProfilerStop());
}

/* Half of an SM's 228 KiB, less the 1 that each block loses and the 16 that this kernel has, is
 * more than a kernel gets without asking. */
static void try_kernel() {
    size_t bytes = 0;
    int blocks = 0;
    CUDA(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, sharing, 2, 32));
    EXPECT(bytes == 32 << 10);
    CUDA(cudaFuncSetSharedMemConfig(sharing, cudaSharedMemBankSizeFourByte));
    CUDA(cudaFuncSetCacheConfig(sharing, cudaFuncCachePreferEqual));
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, sharing, 32, 0, 0));
    EXPECT(blocks == 7);
    CUDA(cudaFuncSetCacheConfig(sharing, cudaFuncCachePreferNone));
}

/* The kernel writes 1 to registered memory, and to managed memory. */
static void try_host_memory() {
    alignas(4096) static float plain[1024];
    float *managed, *place = plain;
    void *arguments[] = {&place};
    const cudaLaunchConfig_t launch = {1, 1};
    unsigned flags = 0;
    CUDA(cudaHostRegister(plain, sizeof plain, cudaHostRegisterMapped));
    CUDA(cudaHostGetFlags(&flags, plain));
    CUDA(cudaLaunchKernel(sharing, 1, 1, arguments));
    CUDA(cudaHostUnregister(plain));
    EXPECT(flags == cudaHostRegisterMapped && plain[0] == 1);
    CUDA(cudaMallocManaged(&managed, sizeof *managed));
    CUDA(cudaStreamAttachMemAsync(0, managed));
#if CUDART_VERSION >= 13000
    CUDA(cudaMemAdvise(managed, sizeof *managed, cudaMemAdviseSetReadMostly, {}));
#else
    CUDA(cudaMemAdvise(managed, sizeof *managed, cudaMemAdviseSetReadMostly, 0));
#endif
    place = managed;
    CUDA(cudaLaunchKernelExC(&launch, (const void *)sharing, arguments));
    CUDA(cudaDeviceSynchronize());
    EXPECT(*managed == 1);
}

int main() {
    try_device();
    try_kernel();
    try_host_memory();
    int **place, *seen, *pooled;
    size_t bytes;
    cudaEvent_t event;
    EXPECT(blocks_of((const void *)named_barriers) == 4 && blocks_of((const void *)sharing) == 13);
    CUDA(cudaFuncSetAttribute(sharing, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
    EXPECT(blocks_of((const void *)sharing) == 3);
    EXPECT(cudaMallocManaged(&seen, 0) == cudaErrorInvalidValue);
    EXPECT(cudaEventCreateWithFlags(&event, cudaEventInterprocess) == cudaErrorInvalidValue);
    EXPECT(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4) == cudaErrorUnsupportedLimit);
    EXPECT(strstr(cudaGetErrorString((cudaError_t)209), "no kernel image") != nullptr);
    EXPECT(strcmp(cudaGetErrorName((cudaError_t)209), "cudaErrorNoKernelImageForDevice") == 0);

    CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 20));
    CUDA(cudaMalloc(&place, sizeof *place));
    CUDA(cudaMallocHost(&seen, sizeof *seen));
    CUDA(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
    allocate<<<1, 1>>>(place);
    give_back<<<1, 1>>>(place, seen);
    EXPECT(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 21) == cudaErrorInvalidValue);
    CUDA(cudaMallocAsync(&pooled, sizeof *pooled, 0));
    CUDA(cudaDeviceSynchronize());
    EXPECT(*seen == 7);
    CUDA(cudaDeviceReset());
    CUDA(cudaDeviceGetLimit(&bytes, cudaLimitMallocHeapSize));
    EXPECT(bytes == 8 << 20 && cudaFree(place) == cudaErrorInvalidValue);
    CUDA(cudaFree(pooled));
}
