/* The stand-in's memory and tensor maps. */
#include "tests/standin/state.h"

static uint64_t free_bytes(void) {
    return standin_number("free", wm_emu_free_bytes(standin.current->emu));
}

CUresult standin_MemGetInfo(size_t *available, size_t *total) {
    STANDIN_TRY(standin_enter_context("cuMemGetInfo"));
    *available = free_bytes();
    *total = standin.current->card.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult standin_MemAlloc(CUdeviceptr *pointer, size_t bytes) {
    wm_error error;
    uint64_t address = 0;
    STANDIN_TRY(standin_enter_context("cuMemAlloc"));
    STANDIN_TRY(bytes > 0 ? CUDA_SUCCESS
                          : standin_refuse(CUDA_ERROR_INVALID_VALUE,
                                           "an allocation has at least one byte"));
    STANDIN_TRY(bytes <= free_bytes() && wm_emu_allocate(standin.current->emu, "allocation", bytes,
                                                         &address, &error) == WM_OK
                    ? CUDA_SUCCESS
                    : CUDA_ERROR_OUT_OF_MEMORY);
    *pointer = address;
    return CUDA_SUCCESS;
}

CUresult standin_CtxSetLimit(CUlimit limit, size_t value) {
    STANDIN_TRY(standin_enter_context("cuCtxSetLimit"));
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) {
        wm_emu_set_heap(standin.current->emu, value);
    }
    return CUDA_SUCCESS;
}

CUresult standin_MemFree(CUdeviceptr pointer) {
    STANDIN_TRY(standin_enter_context("cuMemFree"));
    return wm_emu_release(standin.current->emu, pointer)
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, "only an allocation is freed, and once");
}

CUresult standin_MemHostAlloc(void **memory, size_t bytes, unsigned int flags) {
    STANDIN_TRY(standin_enter_context("cuMemHostAlloc"));
    CUcontext context = standin.current;
    wm_error error;
    *memory = context->mapped = wm_arena_take(&context->arena, bytes, 1);
    const bool mapped = *memory != NULL && ((flags & CU_MEMHOSTALLOC_DEVICEMAP) == 0 ||
                                            wm_emu_map(context->emu, "host memory", *memory, bytes,
                                                       &context->mapped_address, &error) == WM_OK);
    return mapped ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult standin_MemHostGetDevicePointer(CUdeviceptr *pointer, void *memory, unsigned int flags) {
    STANDIN_TRY(standin_enter_context("cuMemHostGetDevicePointer"));
    *pointer = standin.current->mapped_address;
    return memory == standin.current->mapped && *pointer != 0 && flags == 0
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE,
                                "host memory needs CU_MEMHOSTALLOC_DEVICEMAP");
}

CUresult standin_MemFreeHost(void *memory) {
    STANDIN_TRY(standin_enter_context("cuMemFreeHost"));
    STANDIN_TRY(
        memory == standin.current->mapped
            ? CUDA_SUCCESS
            : standin_refuse(CUDA_ERROR_INVALID_VALUE, "only pinned memory is freed as such"));
    wm_emu_release(standin.current->emu, standin.current->mapped_address);
    standin.current->mapped = NULL;
    standin.current->mapped_address = 0;
    return CUDA_SUCCESS;
}

CUresult standin_TensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                      void *address, const cuuint64_t *extents,
                                      const cuuint64_t *strides, const cuuint32_t *box,
                                      const cuuint32_t *element_strides,
                                      CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                      CUtensorMapL2promotion promotion,
                                      CUtensorMapFloatOOBfill fill) {
    (void)promotion;
    STANDIN_TRY(standin_enter_context("cuTensorMapEncodeTiled"));
    wm_tensor tensor = {.address = (uintptr_t)address,
                        .rank = rank,
                        .swizzle_bytes =
                            swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16U << swizzle};
    tensor.element_bytes = type == CU_TENSOR_MAP_DATA_TYPE_UINT8    ? 1
                           : type == CU_TENSOR_MAP_DATA_TYPE_UINT16 ? 2
                           : type == CU_TENSOR_MAP_DATA_TYPE_UINT32 ? 4
                           : type == CU_TENSOR_MAP_DATA_TYPE_UINT64 ? 8
                                                                    : 0;
    bool plain = standin.current->card.arch >= 90 && (uintptr_t)map % 64 == 0 &&
                 interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
                 fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
    for (uint32_t i = 0; i < rank && i < WM_TENSOR_RANK; i++) {
        tensor.extents[i] = extents[i];
        tensor.box[i] = box[i];
        plain &= element_strides[i] == 1;
        if (i > 0) {
            tensor.strides[i - 1] = strides[i - 1];
        }
    }
    wm_error error = {"a tensor map needs sm_90 and an aligned CUtensorMap"};
    wm_tensor_map encoded;
    STANDIN_TRY(plain && wm_emu_encode_tensor(&tensor, &encoded, &error) == WM_OK
                    ? CUDA_SUCCESS
                    : standin_refuse(CUDA_ERROR_INVALID_VALUE, error.text));
    memcpy(map, &encoded, sizeof encoded);
    return CUDA_SUCCESS;
}
