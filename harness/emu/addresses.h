/* The emulated address spaces. Every buffer and every shared array lies alone in the middle of a
 * wide window, so that an address says which one it was meant for, even when it misses. */
#ifndef WM_EMU_ADDRESSES_H
#define WM_EMU_ADDRESSES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    WM_WINDOW_SHIFT = 38,
    WM_WINDOW_COUNT = 1 << 18,
    /* Window 0 holds the null pointer. */
    WM_WINDOW_SHARED = 1,
    WM_WINDOW_LOCAL = 2,
    WM_WINDOW_PARAM = 3,
    WM_WINDOW_CODE = 4,
    WM_WINDOW_FIRST_BUFFER = 5,

    /* A 32-bit shared address is (array + 1) << WM_ARRAY_SHIFT, plus WM_ARRAY_BIAS, plus the offset
     * in the block's memory. The arrays of another block of the cluster are numbered on from there,
     * rank by rank. */
    WM_ARRAY_SHIFT = 20,
    WM_ARRAY_BIAS = 1 << (WM_ARRAY_SHIFT - 1),
    WM_MOST_ARRAYS = 2000
};

static inline uint64_t wm_window_base(uint64_t window) {
    return (2 * window + 1) << (WM_WINDOW_SHIFT - 1);
}

static inline uint64_t wm_window_of(uint64_t address) {
    return address >> WM_WINDOW_SHIFT;
}

static inline uint64_t wm_window_offset(uint64_t address) {
    return address - wm_window_base(wm_window_of(address));
}

/* The array that a generic address in shared memory was meant for. There may be no such array. */
static inline uint64_t wm_array_number(uint64_t address) {
    return ((address - wm_window_base(WM_WINDOW_SHARED)) >> WM_ARRAY_SHIFT) - 1;
}

static inline bool wm_is_inside(uint64_t offset, uint64_t bytes, uint64_t size) {
    return offset <= size && bytes <= size - offset;
}

#endif
