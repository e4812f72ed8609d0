/* With no argument, it holds the runtime to its manual's errors. An argument makes it misbehave. */
#include "check.h"

#include <string.h>
#include <unistd.h>

extern "C" int cusparseCreate(void **handle);
__device__ int table[4] = {1, 2, 3, 4};

__global__ void __launch_bounds__(256) spread(int *out, int at) {
    out[at + threadIdx.x] = __shfl(table[threadIdx.x % 4], 3) + __any(threadIdx.x == 1);
}

__global__ void greet(int *out) {
    void *large = malloc(9 << 20);
    printf("hello from thread %d\n", *out += large != nullptr);
    free(large);
}

static void follow_the_manual(int *out) {
    int host[33];
    void *pointer;
    EXPECT(cudaMalloc(&pointer, (size_t)1 << 50) == cudaErrorMemoryAllocation);
    EXPECT(cudaPeekAtLastError() == cudaErrorMemoryAllocation);
    EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation && cudaGetLastError() == cudaSuccess);
    EXPECT(cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
    EXPECT(cudaFree(host) == cudaErrorInvalidValue && cudaFree(nullptr) == cudaSuccess);
    EXPECT(cudaSetDevice(1) == cudaErrorInvalidDevice);
    EXPECT(cudaMemcpyToSymbol(host, host, 4) == cudaErrorInvalidSymbol);
    EXPECT(cudaMemcpyToSymbol(table, host, 8, 12) == cudaErrorInvalidValue);
    cudaMemPool_t pool;
    size_t kept = 1 << 20;
    CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
    CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    CUDA(cudaMallocFromPoolAsync(&pointer, kept, pool, 0));
    CUDA(cudaFreeAsync(pointer, 0));
    EXPECT(cudaMemPoolTrimTo(nullptr, 0) == cudaErrorInvalidValue);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    spread<<<1, 2048>>>(out, 0);
    EXPECT(cudaGetLastError() == cudaErrorInvalidConfiguration);
    EXPECT(strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") == 0);
    cudaFuncAttributes facts;
    CUDA(cudaFuncGetAttributes(&facts, spread));
    EXPECT(facts.maxThreadsPerBlock == 256 && facts.numRegs > 1 && facts.ptxVersion >= 75);
    CUDA(cudaMemset(out, 0, sizeof *out));
    CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    greet<<<1, 1>>>(out);
    CUDA(cudaMemcpy(host, out, sizeof *out, cudaMemcpyDeviceToHost));
    EXPECT(host[0] == 1);
    CUDA(cudaMemcpyToSymbol(table, &(host[0] = 9), 4, 12));
    CUDA(cudaDeviceReset());
    CUDA(cudaMalloc(&out, 32 * sizeof(int)));
    spread<<<1, 32>>>(out, 0);
    CUDA(cudaMemcpy(host, out, 32 * sizeof(int), cudaMemcpyDeviceToHost));
    EXPECT(host[0] == 5 && host[31] == 5);
}

int main(int argc, char **argv) {
    const auto asked = [&](const char *word) { return argc > 1 && strcmp(argv[1], word) == 0; };
    int *out, value = 0;
    CUDA(cudaMalloc(&out, 32 * sizeof(int)));
    puts("starting");
    if (argc == 1) {
        follow_the_manual(out);
        return 0;
    }
    for (int i = 0; i < (asked("repeat") ? atoi(argv[2]) : 1); i++) {
        int *scratch;
        CUDA(cudaMalloc(&scratch, 32 * sizeof(int)));
        spread<<<1, asked("refused") ? 2048 : 32>>>(scratch, asked("overrun"));
        CUDA(cudaMemcpy(&value, scratch, sizeof value, cudaMemcpyDeviceToHost));
        CUDA(cudaFree(scratch));
    }
    if (asked("shrug")) {
        spread<<<1, atoi(argv[2])>>>(out, 0);
        cudaGetLastError();
    }
    if (asked("crash")) {
        abort();
    }
    while (asked("hang")) {
        pause();
    }
    for (static char line[1 << 16]; asked("flood");) {
        fwrite(memset(line, 'x', sizeof line), 1, sizeof line, stdout);
    }
    if (asked("library")) {
        cusparseCreate(nullptr);
    }
    if (asked("echo")) {
        printf("[%s][%s]\n", argv[2], argv[3]);
    }
    return asked("fail") ? 7 : 0;
}
