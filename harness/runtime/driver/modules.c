/* The driver API's modules and launches. A module is loaded when it is first asked about. */
#include "runtime/driver/driver.h"

#include <fcntl.h>
#include <unistd.h>

static cudaError_t load_image(CUmodule *module, const void *image) {
    return image == NULL ? cudaErrorInvalidValue : WM_GIVEN(module, (void *)wm_rt_module_of(image));
}

static cudaError_t load_file(CUmodule *module, const char *path) {
    const int file = path == NULL ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    const off_t bytes = lseek(file, 0, SEEK_END);
    char *image = wm_rt_new(bytes < 0 ? 0 : (size_t)bytes + 1);
    const cudaError_t code = bytes > 0 && pread(file, image, (size_t)bytes, 0) == bytes
                                 ? load_image(module, image)
                                 : cudaErrorFileNotFound;
    close(file);
    free(image);
    return code;
}

static cudaError_t find_function(CUfunction *function, CUmodule module, const char *name) {
    WM_RT_VALID(function != NULL && module != NULL && name != NULL);
    *function = (void *)wm_rt_kernel_named((void *)module, name);
    return *function == NULL ? cudaErrorSymbolNotFound : cudaSuccess;
}

static cudaError_t find_global(CUdeviceptr *pointer, size_t *bytes, CUmodule module,
                               const char *name) {
    WM_RT_VALID(module != NULL && name != NULL);
    const wm_rt_region *region = wm_rt_variable_named((void *)module, name);
    WM_RT_NEED(region != NULL, cudaErrorSymbolNotFound);
    WM_RT_GIVE(pointer, region->device);
    WM_RT_GIVE(bytes, region->bytes);
    return cudaSuccess;
}

static cudaError_t ask_function(int *value, CUfunction_attribute attribute, CUfunction function) {
    struct cudaFuncAttributes has;
    WM_RT_TRY(cudaFuncGetAttributes(&has, function));
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = has.maxThreadsPerBlock,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)has.sharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)has.constSizeBytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)has.localSizeBytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = has.numRegs,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = has.ptxVersion,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = has.binaryVersion,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = has.maxDynamicSharedSizeBytes,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = has.preferredShmemCarveout};
    WM_RT_VALID(attribute < CU_FUNC_ATTRIBUTE_MAX);
    return WM_GIVEN(value, values[attribute]);
}

/* Arguments may come in one buffer, laid out as a struct. */
static cudaError_t launch_function(const CUlaunchConfig *given, CUfunction function,
                                   void **arguments, void **extra) {
    const wm_rt_kernel *kernel = wm_rt_kernel_of(function);
    void *unpacked[WM_WIRE_MOST_PARAMS];
    WM_RT_VALID(given != NULL && (arguments == NULL || extra == NULL));
    WM_RT_NEED(kernel != NULL, cudaErrorInvalidResourceHandle);
    for (; extra != NULL && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        for (size_t i = 0, used = 0;
             *extra == CU_LAUNCH_PARAM_BUFFER_POINTER && i < kernel->facts->param_count; i++) {
            used += -used % kernel->facts->param_alignments[i];
            unpacked[i] = (char *)extra[1] + used;
            used += kernel->facts->param_bytes[i];
            arguments = unpacked;
        }
    }
    const cudaLaunchConfig_t launch = {{given->gridDimX, given->gridDimY, given->gridDimZ},
                                       {given->blockDimX, given->blockDimY, given->blockDimZ},
                                       given->sharedMemBytes,
                                       given->hStream,
                                       (cudaLaunchAttribute *)given->attrs,
                                       given->numAttrs};
    const cudaError_t code = cudaLaunchKernelExC(&launch, function, arguments);
    return code == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : code;
}

/* clang-format off */
#define SHAPE unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz

WM_FRONT(cuModuleLoad, (CUmodule *module, const char *path), load_file(module, path))
WM_FRONT(cuModuleLoadData, (CUmodule *module, const void *image), load_image(module, image))
WM_FRONT(cuModuleLoadFatBinary, (CUmodule *module, const void *image), load_image(module, image))
WM_FRONT(cuModuleLoadDataEx,
         (CUmodule *module, const void *image, unsigned count, CUjit_option *hints, void **values),
         ((void)count, (void)hints, (void)values, load_image(module, image)))
WM_FRONT(cuModuleUnload, (CUmodule module), module == NULL ? cudaErrorInvalidValue : cudaSuccess)
WM_FRONT(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),
         find_function(function, module, name))
WM_FRONT(cuModuleGetGlobal,
         (CUdeviceptr *pointer, size_t *bytes, CUmodule module, const char *name),
         find_global(pointer, bytes, module, name))
WM_FRONT(cuFuncGetAttribute, (int *value, CUfunction_attribute attribute, CUfunction function),
         ask_function(value, attribute, function))
WM_FRONT(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value),
         cudaFuncSetAttribute(function, (enum cudaFuncAttribute)attribute, value))
WM_FRONT(cuFuncSetCacheConfig, (CUfunction function, CUfunc_cache preference),
         cudaFuncSetCacheConfig(function, (enum cudaFuncCache)preference))
WM_FRONT(cuOccupancyMaxActiveBlocksPerMultiprocessor,
         (int *blocks, CUfunction function, int threads, size_t bytes),
         cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, bytes))
WM_FRONT(cuLaunchKernelEx,
         (const CUlaunchConfig *launch, CUfunction function, void **arguments, void **extra),
         launch_function(launch, function, arguments, extra))
WM_FRONT(cuLaunchKernel,
         (CUfunction function, SHAPE, unsigned bytes, CUstream stream, void **arguments,
          void **extra),
         launch_function(&(CUlaunchConfig){gx, gy, gz, bx, by, bz, bytes, stream}, function,
                         arguments, extra))
WM_FRONT(cuLaunchCooperativeKernel,
         (CUfunction function, SHAPE, unsigned bytes, CUstream stream, void **arguments),
         cudaLaunchCooperativeKernel(function, (dim3){gx, gy, gz}, (dim3){bx, by, bz}, arguments,
                                     bytes, stream))
/* clang-format on */

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *symbol) {
    WM_RT_ENTER;
    WM_RT_VALID(function != NULL);
    *function = (void *)wm_rt_kernel_of(symbol);
    return wm_rt_note(*function == NULL ? cudaErrorInvalidDeviceFunction : cudaSuccess);
}

static cudaError_t find_entry_point(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *outcome) {
    return wm_rt_note(
        (cudaError_t)cuGetProcAddress(name, function, CUDA_VERSION, flags, (void *)outcome));
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *outcome) {
    return find_entry_point(name, function, flags, outcome);
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *outcome) {
    (void)version;
    return find_entry_point(name, function, flags, outcome);
}
#endif
