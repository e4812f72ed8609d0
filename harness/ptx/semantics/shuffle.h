/* The meaning of a shuffle. Translated kernels are compiled with this text. */
#ifndef WM_PTX_SEMANTICS_SHUFFLE_H
#define WM_PTX_SEMANTICS_SHUFFLE_H

#include <stdint.h>

/* Which way a shuffle goes: all ones in one of these, so that a loop over lanes has no branch. */
typedef struct {
    int32_t up;
    int32_t down;
    int32_t across;
    int32_t indexed;
} wm_shuffle_way;

/* The lane that a shuffle reads, or -1 if that is out of range. */
static inline __attribute__((always_inline)) int32_t
wm_shuffle_source(wm_shuffle_way way, uint32_t lane, uint32_t distance, uint32_t control) {
    const int32_t self = (int32_t)lane;
    const int32_t b = (int32_t)(distance & 31);
    const int32_t segment = (int32_t)((control >> 8) & 31);
    const int32_t bound = (self & segment) | ((int32_t)(control & 31) & ~segment);
    const int32_t source = (way.up & (self - b)) | (way.down & (self + b)) |
                           (way.across & (self ^ b)) |
                           (way.indexed & ((self & segment) | (b & ~segment)));
    return (source ^ way.up) <= (bound ^ way.up) ? source : -1;
}

#endif
