/* Arithmetic on sizes. */
#ifndef WM_BASE_SIZES_H
#define WM_BASE_SIZES_H

#include <stddef.h>
#include <stdint.h>

#define WM_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WM_KIB UINT64_C(1024)
#define WM_MIB (WM_KIB * 1024)
#define WM_GIB (WM_MIB * 1024)

/* Saturates at UINT64_MAX, which every limit refuses. */
static inline uint64_t wm_size_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Saturates like wm_size_product. */
static inline uint64_t wm_size_sum(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t wm_divide_up(uint64_t size, uint64_t unit) {
    return size / unit + (size % unit != 0);
}

static inline uint64_t wm_round_up(uint64_t size, uint64_t unit) {
    return wm_size_product(wm_divide_up(size, unit), unit);
}

static inline uint64_t wm_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t wm_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif
