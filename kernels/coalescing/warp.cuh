// What the kernels that give a row to each warp share.
#pragma once

#include "kernels/coalescing/shapes.h"

// Every lane of the warp must call this, and gets the total.
__device__ inline float warp_sum(float value) {
#pragma unroll
    for (unsigned distance = COALESCING_WARP / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    return value;
}
