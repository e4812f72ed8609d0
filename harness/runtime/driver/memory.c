/* The driver API's allocations, copies and fills. */
#include "runtime/driver/driver.h"

static cudaError_t fill_elements(CUdeviceptr to, unsigned value, unsigned size, size_t count,
                                 const CUstream *stream) {
    return wm_rt_fill(&(struct cudaMemsetParams){(void *)to, 0, value, size, count, 1}, stream);
}

static wm_rt_rows rows_of(CUmemorytype type, const void *host, CUdeviceptr device, size_t offset,
                          size_t pitch) {
    if (type == CU_MEMORYTYPE_ARRAY) {
        wm_rt_lack("the driver API's arrays");
    }
    return (wm_rt_rows){(const char *)(type == CU_MEMORYTYPE_HOST ? host : (void *)device) + offset,
                        pitch};
}

static cudaError_t copy_plane(const CUDA_MEMCPY2D *copy, const CUstream *stream) {
    WM_RT_VALID(copy != NULL);
    return wm_rt_copy(rows_of(copy->dstMemoryType, copy->dstHost, copy->dstDevice,
                              copy->dstY * copy->dstPitch + copy->dstXInBytes, copy->dstPitch),
                      rows_of(copy->srcMemoryType, copy->srcHost, copy->srcDevice,
                              copy->srcY * copy->srcPitch + copy->srcXInBytes, copy->srcPitch),
                      (struct cudaExtent){copy->WidthInBytes, copy->Height, 1}, cudaMemcpyDefault,
                      stream);
}

static cudaError_t find_range(CUdeviceptr *start, size_t *bytes, CUdeviceptr pointer) {
    size_t offset = 0;
    const wm_rt_region *region = wm_rt_region_at(pointer, &offset);
    WM_RT_NEED(region != NULL, cudaErrorSymbolNotFound);
    WM_RT_GIVE(start, pointer - offset);
    WM_RT_GIVE(bytes, region->bytes);
    return cudaSuccess;
}

/* clang-format off */
#define COPIES(plain, queued, To, From, kind)                                                      \
    WM_FRONT(plain, (To to, From from, size_t bytes),                                              \
             cudaMemcpy((void *)to, (const void *)from, bytes, kind))                              \
    WM_FRONT(queued, (To to, From from, size_t bytes, CUstream stream),                            \
             cudaMemcpyAsync((void *)to, (const void *)from, bytes, kind, stream))
#define FILLS(plain, queued, Value)                                                                \
    WM_FRONT(plain, (CUdeviceptr to, Value value, size_t count),                                   \
             fill_elements(to, value, sizeof value, count, NULL))                                  \
    WM_FRONT(queued, (CUdeviceptr to, Value value, size_t count, CUstream stream),                 \
             fill_elements(to, value, sizeof value, count, &stream))

COPIES(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, cudaMemcpyDefault)
COPIES(cuMemcpyHtoD, cuMemcpyHtoDAsync, CUdeviceptr, const void *, cudaMemcpyHostToDevice)
COPIES(cuMemcpyDtoH, cuMemcpyDtoHAsync, void *, CUdeviceptr, cudaMemcpyDeviceToHost)
COPIES(cuMemcpyDtoD, cuMemcpyDtoDAsync, CUdeviceptr, CUdeviceptr, cudaMemcpyDeviceToDevice)
FILLS(cuMemsetD8, cuMemsetD8Async, unsigned char)
FILLS(cuMemsetD16, cuMemsetD16Async, unsigned short)
FILLS(cuMemsetD32, cuMemsetD32Async, unsigned)
WM_FRONT(cuMemcpy2D, (const CUDA_MEMCPY2D *copy), copy_plane(copy, NULL))
WM_FRONT(cuMemcpy2DAsync, (const CUDA_MEMCPY2D *copy, CUstream stream), copy_plane(copy, &stream))
WM_FRONT(cuMemAlloc, (CUdeviceptr *pointer, size_t bytes),
         bytes == 0 ? cudaErrorInvalidValue : cudaMalloc((void **)pointer, bytes))
WM_FRONT(cuMemAllocPitch,
         (CUdeviceptr *pointer, size_t *pitch, size_t width, size_t height, unsigned element),
         ((void)element, cudaMallocPitch((void **)pointer, pitch, width, height)))
WM_FRONT(cuMemAllocManaged, (CUdeviceptr *pointer, size_t bytes, unsigned flags),
         cudaMallocManaged((void **)pointer, bytes, flags))
WM_FRONT(cuMemAllocAsync, (CUdeviceptr *pointer, size_t bytes, CUstream stream),
         cudaMallocAsync((void **)pointer, bytes, stream))
WM_FRONT(cuMemFree, (CUdeviceptr pointer), cudaFree((void *)pointer))
WM_FRONT(cuMemFreeAsync, (CUdeviceptr pointer, CUstream stream),
         cudaFreeAsync((void *)pointer, stream))
WM_FRONT(cuMemAllocHost, (void **pointer, size_t bytes), cudaMallocHost(pointer, bytes))
WM_FRONT(cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags),
         cudaHostAlloc(pointer, bytes, flags))
WM_FRONT(cuMemFreeHost, (void *pointer), cudaFreeHost(pointer))
WM_FRONT(cuMemHostRegister, (void *pointer, size_t bytes, unsigned flags),
         cudaHostRegister(pointer, bytes, flags))
WM_FRONT(cuMemHostUnregister, (void *pointer), cudaHostUnregister(pointer))
WM_FRONT(cuMemHostGetDevicePointer, (CUdeviceptr *device, void *host, unsigned flags),
         cudaHostGetDevicePointer((void **)device, host, flags))
WM_FRONT(cuMemGetInfo, (size_t *available, size_t *total), cudaMemGetInfo(available, total))
WM_FRONT(cuMemGetAddressRange, (CUdeviceptr *start, size_t *bytes, CUdeviceptr pointer),
         find_range(start, bytes, pointer))
/* clang-format on */
