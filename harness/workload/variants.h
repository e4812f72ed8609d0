/* A set of a workload's variants, by index. */
#ifndef WM_WORKLOAD_VARIANTS_H
#define WM_WORKLOAD_VARIANTS_H

#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint64_t words[WM_LIMIT_VARIANTS / 64];
} wm_variant_set;

static inline bool wm_variant_set_has(const wm_variant_set *set, size_t index) {
    return (set->words[index / 64] >> (index % 64)) & 1;
}

static inline void wm_variant_set_add(wm_variant_set *set, size_t index) {
    set->words[index / 64] |= UINT64_C(1) << (index % 64);
}

static inline void wm_variant_set_remove(wm_variant_set *set, size_t index) {
    set->words[index / 64] &= ~(UINT64_C(1) << (index % 64));
}

static inline void wm_variant_set_join(wm_variant_set *set, const wm_variant_set *other) {
    for (size_t i = 0; i < WM_LIMIT_VARIANTS / 64; i++) {
        set->words[i] |= other->words[i];
    }
}

static inline size_t wm_variant_set_count(const wm_variant_set *set) {
    size_t count = 0;
    for (size_t i = 0; i < WM_LIMIT_VARIANTS / 64; i++) {
        count += (size_t)__builtin_popcountll(set->words[i]);
    }
    return count;
}

#endif
