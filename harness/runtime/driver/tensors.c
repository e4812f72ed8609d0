/* The driver API's tensor maps. */
#include "card/tensor.h"
#include "runtime/driver/driver.h"

static uint32_t element_bytes(CUtensorMapDataType type) {
    switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8:
        return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16:
        return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_INT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
        return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64:
        return 8;
    default:
        wm_rt_lack("tensor maps that round or unpack their elements");
    }
}

static cudaError_t encode(CUtensorMap *map, wm_tensor tensor, const cuuint64_t *extents,
                          const cuuint64_t *strides, const cuuint32_t *box, const cuuint32_t *steps,
                          bool plain) {
    WM_RT_NEED(wm_rt_card()->arch >= 90, cudaErrorNotSupported);
    WM_RT_VALID(map != NULL && (uintptr_t)map % alignof(wm_tensor_map) == 0 &&
                tensor.rank - 1 < WM_TENSOR_RANK && extents != NULL && box != NULL &&
                steps != NULL && (strides != NULL || tensor.rank == 1));
    for (uint32_t i = 0; i < tensor.rank; i++) {
        WM_RT_VALID(steps[i] - 1 < 8);
        tensor.extents[i] = extents[i];
        tensor.box[i] = box[i];
        if (i > 0) {
            tensor.strides[i - 1] = strides[i - 1];
            plain &= steps[i] == 1;
        }
    }
    if (!plain) {
        wm_rt_lack("tensor maps that interleave, skip elements, fill with NaN or have Blackwell's "
                   "swizzles");
    }
    WM_RT_VALID(wm_rt_ask((wm_wire_request){WM_WIRE_TENSOR, .payload = sizeof tensor}, &tensor));
    wm_rt_hear(map, sizeof *map);
    return cudaSuccess;
}

/* clang-format off */
WM_FRONT(cuTensorMapEncodeTiled,
         (CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
          const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
          const cuuint32_t *steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
          CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill),
         ((void)promotion,
          encode(map, (wm_tensor){wm_rt_for_kernels((uintptr_t)address), .rank = rank,
                                  .element_bytes = element_bytes(type),
                                  .swizzle_bytes = swizzle == 0 ? 0 : 16U << swizzle % 4},
                 extents, strides, box, steps,
                 interleave == 0 && fill == 0 && swizzle <= CU_TENSOR_MAP_SWIZZLE_128B)))
/* clang-format on */
