/* What a tensor copy needs to know about an array in global memory. */
#ifndef WM_CARD_TENSOR_H
#define WM_CARD_TENSOR_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WM_TENSOR_RANK = 5
};

/* Dimension 0 is the innermost. Elements outside the extents read as zero. */
typedef struct {
    uint64_t address;
    uint64_t extents[WM_TENSOR_RANK];     /* elements */
    uint64_t strides[WM_TENSOR_RANK - 1]; /* bytes, of dimensions 1 and up */
    uint32_t box[WM_TENSOR_RANK];         /* elements that one copy moves */
    uint32_t rank;
    uint32_t element_bytes; /* 1, 2, 4 or 8 */
    uint32_t swizzle_bytes; /* 0, 32, 64 or 128 */
} wm_tensor;

/* The device's encoding of a wm_tensor: a kernel takes it as a __grid_constant__ parameter. */
typedef struct {
    alignas(64) uint8_t opaque[128];
} wm_tensor_map;

/* Why cuTensorMapEncodeTiled would refuse it, or NULL. */
const char *wm_tensor_broken_rule(const wm_tensor *tensor);

/* The encoding of every device but a GPU. The map to decode need not be aligned; false if it is no
 * valid one. */
void wm_tensor_encode(const wm_tensor *tensor, wm_tensor_map *map);
bool wm_tensor_decode(const void *map, wm_tensor *tensor);

#endif
