/* A warp's mask, lane by lane. Translated kernels are compiled with this text. */
#ifndef WM_EMU_MASKS_H
#define WM_EMU_MASKS_H

#include <stddef.h>
#include <stdint.h>

/* Before a loop whose iterations touch different memory. */
#ifdef __clang__
#define WM_INDEPENDENT
#else
#define WM_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define WM_INLINE static inline __attribute__((always_inline))

#define WM_FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)

/* A table, because baseline x86-64 has no vector shift by a different count in each lane. */
static const uint32_t wm_lane_bits[] = {WM_FOUR_BITS(0),  WM_FOUR_BITS(4),  WM_FOUR_BITS(8),
                                        WM_FOUR_BITS(12), WM_FOUR_BITS(16), WM_FOUR_BITS(20),
                                        WM_FOUR_BITS(24), WM_FOUR_BITS(28)};

/* All ones for a lane in the mask, and zero for another. */
WM_INLINE uint32_t wm_lane_mask(uint32_t mask, size_t lane) {
    return (mask & wm_lane_bits[lane]) != 0 ? UINT32_MAX : 0;
}

#endif
