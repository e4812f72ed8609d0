#include "card/tensor.h"

#include <string.h>

#define SIGNATURE UINT64_C(0x70616d2d726f736e)

enum {
    ALIGNMENT = 16,
    SWIZZLED_ALIGNMENT = 128,
    LARGEST_BOX = 256
};

static const char *broken_dimension_rule(const wm_tensor *tensor, uint32_t i) {
    if (tensor->extents[i] == 0 || tensor->extents[i] > UINT64_C(1) << 32) {
        return "an extent must be from 1 to 2^32";
    }
    if (tensor->box[i] == 0 || tensor->box[i] > LARGEST_BOX) {
        return "a side of the box must be from 1 to 256";
    }
    if (i > 0 &&
        (tensor->strides[i - 1] % ALIGNMENT != 0 || tensor->strides[i - 1] >= UINT64_C(1) << 40)) {
        return "the step from one row or plane to the next must be a multiple of 16 bytes, below "
               "2^40";
    }
    return NULL;
}

const char *wm_tensor_broken_rule(const wm_tensor *tensor) {
    const uint32_t size = tensor->element_bytes;
    const uint32_t swizzle = tensor->swizzle_bytes;
    if (tensor->rank < 1 || tensor->rank > WM_TENSOR_RANK) {
        return "the rank must be from 1 to 5";
    }
    if (size != 1 && size != 2 && size != 4 && size != 8) {
        return "an element must have 1, 2, 4 or 8 bytes";
    }
    if (tensor->address % ALIGNMENT != 0) {
        return "the address must be a multiple of 16";
    }
    if (tensor->swizzle_bytes != 0 && tensor->address % SWIZZLED_ALIGNMENT != 0) {
        return "with a swizzle, the address must be a multiple of 128";
    }
    for (uint32_t i = 0; i < tensor->rank; i++) {
        const char *rule = broken_dimension_rule(tensor, i);
        if (rule != NULL) {
            return rule;
        }
    }
    if (tensor->box[0] * size % ALIGNMENT != 0) {
        return "a row of the box must be a multiple of 16 bytes";
    }
    if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128) {
        return "a swizzle must span 32, 64 or 128 bytes";
    }
    return swizzle != 0 && tensor->box[0] * size > swizzle
               ? "a row of the box, which is its first side, must fit in the swizzle"
               : NULL;
}

typedef struct {
    uint64_t signature;
    wm_tensor tensor;
} encoded_map;

_Static_assert(sizeof(encoded_map) <= sizeof(wm_tensor_map), "a tensor must fit in its map");

void wm_tensor_encode(const wm_tensor *tensor, wm_tensor_map *map) {
    const encoded_map encoded = {SIGNATURE, *tensor};
    *map = (wm_tensor_map){{0}};
    memcpy(map->opaque, &encoded, sizeof encoded);
}

bool wm_tensor_decode(const void *map, wm_tensor *tensor) {
    encoded_map encoded;
    memcpy(&encoded, map, sizeof encoded);
    *tensor = encoded.tensor;
    return encoded.signature == SIGNATURE && wm_tensor_broken_rule(tensor) == NULL;
}
