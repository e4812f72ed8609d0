/* For handlers written as loops over all 32 lanes, which the compiler turns into vector code. Each
 * is compiled twice, and the decoder picks the wide one where the CPU can run it. */
#ifndef WM_EMU_LANES_H
#define WM_EMU_LANES_H

#include "emu/masks.h"
#include "emu/state.h"

#ifdef __x86_64__
#define WM_WIDE __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))
#else
#define WM_WIDE
#endif
/* Makes NAME_plain and NAME_wide from the inline handler NAME. */
#define WM_TWO_HANDLERS(name)                                                                      \
    static wm_control name##_plain(wm_warp *warp, const wm_op *op, uint32_t mask) {                \
        return name(warp, op, mask);                                                               \
    }                                                                                              \
    WM_WIDE static wm_control name##_wide(wm_warp *warp, const wm_op *op, uint32_t mask) {         \
        return name(warp, op, mask);                                                               \
    }

#define WM_PICK(name, wide) ((wide) ? name##_wide : name##_plain)

/* In whole vectors. gcc would copy in halves, and a load stalls on two stores that make it up. */
WM_INLINE void wm_copy_lanes(void *into, const void *from, size_t bytes) {
    typedef uint8_t vector __attribute__((vector_size(32), aligned(1), may_alias));
#pragma GCC unroll 8
    for (size_t i = 0; i < bytes / sizeof(vector); i++) {
        ((vector *)into)[i] = ((const vector *)from)[i];
    }
}

#define WM_DEFINE_COMMIT(name, word)                                                               \
    WM_INLINE void name(word *restrict into, const word *restrict values, uint32_t mask) {         \
        if (mask == WM_ALL_LANES) {                                                                \
            wm_copy_lanes(into, values, WM_WARP_SIZE * sizeof(word));                              \
            return;                                                                                \
        }                                                                                          \
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                                \
            into[i] ^= (into[i] ^ values[i]) & (word)(int32_t)wm_lane_mask(mask, i);               \
        }                                                                                          \
    }

/* Store the masked lanes of a result. */
WM_DEFINE_COMMIT(wm_commit_32, uint32_t)
WM_DEFINE_COMMIT(wm_commit_64, uint64_t)

WM_INLINE void wm_commit_mask(uint32_t *into, uint32_t value, uint32_t mask) {
    *into ^= (*into ^ value) & mask;
}

#endif
