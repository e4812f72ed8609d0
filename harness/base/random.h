/* Seeded random numbers that are the same on every machine (SplitMix64). */
#ifndef WM_BASE_RANDOM_H
#define WM_BASE_RANDOM_H

#include "base/bits.h"
#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} wm_random;

static inline uint64_t wm_mix(uint64_t value) {
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

/* Different streams of one seed are independent. */
static inline wm_random wm_random_start(uint64_t seed, uint64_t stream) {
    return (wm_random){wm_mix(wm_mix(seed + 1) + stream)};
}

static inline uint64_t wm_random_next(wm_random *random) {
    random->state += WM_GOLDEN_RATIO;
    return wm_mix(random->state);
}

/* From 0 to bound - 1. */
static inline uint64_t wm_random_below(wm_random *random, uint64_t bound) {
    return (uint64_t)(((__uint128_t)wm_random_next(random) * bound) >> 64);
}

/* In [0, 1). */
static inline double wm_random_unit(wm_random *random) {
    return (double)(wm_random_next(random) >> 11) * 0x1p-53;
}

/* A standard normal value, by Box and Muller's method. */
static inline double wm_random_normal(wm_random *random) {
    const double radius = sqrt(-2 * log(1 - wm_random_unit(random)));
    return radius * cos(2 * M_PI * wm_random_unit(random));
}

/* Fills `order` with a random permutation of 0 to count - 1. */
static inline void wm_random_permutation(wm_random *random, uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t other = wm_random_below(random, i + 1);
        order[i] = other == i ? 0 : order[other];
        order[other] = (uint32_t)i;
    }
}

#endif
