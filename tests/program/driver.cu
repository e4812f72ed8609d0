/* The driver API, with PTX from NVRTC. */
#include "check.h"

#include <cuda.h>
#include <nvrtc.h>
#include <string.h>
#include <unistd.h>

#define DRIVER(call) EXPECT((call) == CUDA_SUCCESS)

static const char source[] = "__device__ int added = 1;\n"
                             "extern \"C\" __global__ void scale(char by, int *values) {\n"
                             "    values[threadIdx.x] = by * values[threadIdx.x] + added;\n"
                             "}\n";
static char ptx[1 << 14];

__global__ void own() {
}

static void try_contexts() {
    CUdevice device;
    CUcontext primary, made, seen;
    const char *text;
    char name[64];
    size_t bytes;
    int value;
    DRIVER(cuInit(0));
    DRIVER(cuDriverGetVersion(&value));
    EXPECT(value == CUDA_VERSION);
    DRIVER(cuDeviceGetCount(&value));
    EXPECT(value == 1 && cuDeviceGet(&device, 1) == CUDA_ERROR_INVALID_DEVICE);
    EXPECT(cudaGetLastError() == cudaSuccess);
    DRIVER(cuDeviceGet(&device, 0));
    DRIVER(cuDeviceGetName(name, sizeof name, device));
    DRIVER(cuDeviceTotalMem(&bytes, device));
    DRIVER(cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device));
    EXPECT(name[0] != '\0' && bytes > 1 << 20 && value == 32);
    DRIVER(cuDevicePrimaryCtxSetFlags(device, CU_CTX_SCHED_SPIN));
    DRIVER(cuDevicePrimaryCtxRetain(&primary, device));
    DRIVER(cuCtxSetCurrent(primary));
#if CUDA_VERSION >= 13000
    DRIVER(cuCtxCreate(&made, nullptr, 0, device));
#else
    DRIVER(cuCtxCreate(&made, 0, device));
#endif
    DRIVER(cuCtxPopCurrent(&seen));
    EXPECT(seen == made && made != primary);
    DRIVER(cuCtxPushCurrent(made));
    DRIVER(cuCtxDestroy(made));
    DRIVER(cuCtxGetCurrent(&seen));
    DRIVER(cuCtxGetDevice(&device));
    EXPECT(seen == primary && device == 0);
    DRIVER(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
    DRIVER(cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE));
    EXPECT(bytes == 2048);
    DRIVER(cuGetErrorName(CUDA_ERROR_INVALID_PTX, &text));
    EXPECT(strcmp(text, "CUDA_ERROR_INVALID_PTX") == 0);
    DRIVER(cuGetErrorString(CUDA_ERROR_INVALID_VALUE, &text));
    EXPECT(strcmp(text, "invalid argument") == 0);
}

static int word_at(CUdeviceptr place) {
    int word;
    DRIVER(cuMemcpyDtoH(&word, place, sizeof word));
    return word;
}

static void try_memory(CUstream stream) {
    CUdeviceptr a, b, managed, mapped, start;
    int *pinned, *more;
    alignas(4096) static int plain[1024] = {5, 6};
    size_t pitch, bytes, total;
    DRIVER(cuMemAlloc(&a, 64));
    DRIVER(cuMemAllocPitch(&b, &pitch, 8, 2, 4));
    DRIVER(cuMemGetAddressRange(&start, &bytes, a + 9));
    EXPECT(start == a && bytes == 64);
    DRIVER(cuMemGetInfo(&bytes, &total));
    EXPECT(bytes < total);
    DRIVER(cuMemsetD8(a, 1, 4));
    DRIVER(cuMemsetD16(a + 4, 2, 2));
    DRIVER(cuMemsetD32(a + 8, 300, 1));
    DRIVER(cuMemsetD8Async(a + 12, 3, 4, stream));
    DRIVER(cuMemsetD16Async(a + 16, 4, 2, stream));
    DRIVER(cuMemsetD32Async(a + 20, 500, 1, stream));
    EXPECT(word_at(a) == 0x01010101 && word_at(a + 4) == 0x20002 && word_at(a + 8) == 300);
    EXPECT(word_at(a + 12) == 0x03030303 && word_at(a + 16) == 0x40004 && word_at(a + 20) == 500);

    DRIVER(cuMemAllocHost((void **)&pinned, 8));
    DRIVER(cuMemHostAlloc((void **)&more, 8, CU_MEMHOSTALLOC_DEVICEMAP));
    DRIVER(cuMemHostRegister(plain, sizeof plain, 0));
    DRIVER(cuMemcpyHtoDAsync(a, plain, 8, stream));
    DRIVER(cuMemcpyDtoDAsync(a + 8, a + 4, 4, stream));
    DRIVER(cuMemcpyAsync(a + 12, a, 4, stream));
    DRIVER(cuMemcpyDtoHAsync(pinned, a + 8, 8, stream));
    DRIVER(cuStreamSynchronize(stream));
    EXPECT(pinned[0] == 6 && pinned[1] == 5);
    DRIVER(cuMemHostGetDevicePointer(&mapped, more, 0));
    DRIVER(cuMemcpy(mapped, a, 4));
    DRIVER(cuMemcpyDtoD(a, a + 20, 4));
    EXPECT(*more == 5 && word_at(a) == 500);

    CUDA_MEMCPY2D rows = {};
    rows.srcMemoryType = CU_MEMORYTYPE_HOST, rows.srcHost = plain, rows.srcPitch = 4;
    rows.dstMemoryType = CU_MEMORYTYPE_DEVICE, rows.dstDevice = b, rows.dstPitch = pitch;
    rows.WidthInBytes = 4, rows.Height = 2;
    DRIVER(cuMemcpy2D(&rows));
    rows.dstXInBytes = 4, rows.srcY = rows.Height = 1;
    DRIVER(cuMemcpy2DAsync(&rows, stream));
    EXPECT(word_at(b) == 5 && word_at(b + 4) == 6 && word_at(b + pitch) == 6);

    DRIVER(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
    DRIVER(cuMemAllocAsync(&start, 4, stream));
    DRIVER(cuMemFreeAsync(start, stream));
    DRIVER(cuMemHostUnregister(plain));
    DRIVER(cuMemFreeHost(pinned));
    DRIVER(cuMemFree(a));
    EXPECT(cuMemFree(a) == CUDA_ERROR_INVALID_VALUE);
}

static CUmodule load() {
    nvrtcProgram program;
    CUmodule module;
    char path[] = "/tmp/driver-XXXXXX";
    EXPECT(nvrtcCreateProgram(&program, source, "scale.cu", 0, nullptr, nullptr) == NVRTC_SUCCESS);
    EXPECT(nvrtcCompileProgram(program, 0, nullptr) == NVRTC_SUCCESS);
    EXPECT(nvrtcGetPTX(program, ptx) == NVRTC_SUCCESS);
    EXPECT(write(mkstemp(path), ptx, strlen(ptx)) > 0);
    DRIVER(cuModuleLoad(&module, path));
    unlink(path);
    EXPECT(cuModuleLoad(&module, path) == CUDA_ERROR_FILE_NOT_FOUND);
    DRIVER(cuModuleUnload(module));
    DRIVER(cuModuleLoadFatBinary(&module, ptx));
    DRIVER(cuModuleLoadDataEx(&module, ptx, 0, nullptr, nullptr));
    DRIVER(cuModuleLoadData(&module, ptx));
    return module;
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

/* Each launch doubles the value, and adds 3. */
static void try_launches(CUstream stream) {
    const CUmodule module = load();
    CUfunction scale, absent;
    CUdeviceptr added;
    CUgraph graph;
    CUgraphExec made;
    CUevent start, end;
    struct {
        char by;
        CUdeviceptr values;
    } packed = {2};
    size_t bytes = 0;
    int value = 3, calls = 0;
    float milliseconds = -1;
    void *arguments[] = {&packed.by, &packed.values};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    EXPECT(cuModuleGetFunction(&absent, module, "absent") == CUDA_ERROR_NOT_FOUND);
    DRIVER(cuModuleGetFunction(&scale, module, "scale"));
    DRIVER(cuModuleGetGlobal(&added, &bytes, module, "added"));
    EXPECT(bytes == sizeof value && word_at(added) == 1);
    bytes = sizeof packed;
    DRIVER(cuMemcpyHtoD(added, &value, sizeof value));
    DRIVER(cuMemAlloc(&packed.values, sizeof value));
    DRIVER(cuMemsetD32(packed.values, 0, 1));
    DRIVER(cuFuncSetCacheConfig(scale, CU_FUNC_CACHE_PREFER_SHARED));
    DRIVER(cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1000));
    DRIVER(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, scale));
    EXPECT(value == 1000);
    DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, scale, 1024, 0));
    EXPECT(value == 2);

    DRIVER(cuEventCreate(&start, 0));
    DRIVER(cuEventCreate(&end, 0));
    DRIVER(cuEventRecord(start, stream));
    DRIVER(cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    DRIVER(cuLaunchKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    DRIVER(cuLaunchCooperativeKernel(scale, 1, 1, 1, 1, 1, 1, 0, stream, arguments));
    const CUlaunchConfig launch = {1, 1, 1, 1, 1, 1, 0, stream};
    DRIVER(cuLaunchKernelEx(&launch, scale, arguments, nullptr));
    DRIVER(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    DRIVER(cuLaunchKernelEx(&launch, scale, arguments, nullptr));
    DRIVER(cuLaunchHostFunc(stream, count_call, &calls));
    DRIVER(cuStreamEndCapture(stream, &graph));
    DRIVER(cuGraphInstantiateWithFlags(&made, graph, 0));
    DRIVER(cuGraphDestroy(graph));
    DRIVER(cuGraphLaunch(made, stream));
    DRIVER(cuEventRecord(end, stream));
    DRIVER(cuStreamWaitEvent(nullptr, end, 0));
    DRIVER(cuEventSynchronize(end));
    DRIVER(cuEventQuery(end));
    DRIVER(cuStreamQuery(stream));
    DRIVER(cuEventElapsedTime(&milliseconds, start, end));
    EXPECT(calls == 1 && milliseconds > 0 && word_at(packed.values) == 93);
    DRIVER(cuGraphExecDestroy(made));
    DRIVER(cuEventDestroy(end));
    CUDA(cudaGetFuncBySymbol(&scale, (const void *)own));
    DRIVER(cuLaunchKernelEx(&launch, scale, nullptr, nullptr));
}

static void try_entry_points() {
    void *function = nullptr;
    CUdriverProcAddressQueryResult outcome;
    DRIVER(cuGetProcAddress("cuMemAlloc", &function, CUDA_VERSION, 0, &outcome));
    EXPECT(function == (void *)cuMemAlloc);
    DRIVER(cuGetProcAddress("cuNothing", &function, CUDA_VERSION, 0, &outcome));
    EXPECT(function == nullptr && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    CUDA(cudaGetDriverEntryPoint("cuMemFree", &function, cudaEnableDefault));
    EXPECT(function == (void *)cuMemFree);
#if CUDART_VERSION >= 12050
    CUDA(cudaGetDriverEntryPointByVersion("cuCtxSynchronize", &function, 12000, cudaEnableDefault));
    DRIVER(((CUresult(*)())function)());
#endif
}

int main() {
    CUstream first, second;
    try_contexts();
    try_entry_points();
    DRIVER(cuStreamCreate(&first, CU_STREAM_DEFAULT));
    DRIVER(cuStreamCreateWithPriority(&second, CU_STREAM_DEFAULT, -1));
    try_memory(first);
    try_launches(second);
    DRIVER(cuCtxSynchronize());
    DRIVER(cuStreamDestroy(first));
    DRIVER(cuDevicePrimaryCtxReset(0));
    DRIVER(cuDevicePrimaryCtxRelease(0));
}
