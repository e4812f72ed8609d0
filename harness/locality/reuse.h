/* Who has loaded each sector before, and whether it is likely to be in L1 still. */
#ifndef WM_LOCALITY_REUSE_H
#define WM_LOCALITY_REUSE_H

#include "base/map.h"
#include "card/cache.h"
#include "locality/profile.h"

/* Starts as {0}, apart from l1_bytes. The caller counts an owner up when the next warp or block
 * begins, or when it has forgotten the launch so far; and `sm` when it moves to another SM. So the
 * blocks of one SM must come one after another. */
typedef struct {
    uint32_t owners[WM_REUSE_LEVELS];
    uint32_t sm;
    uint64_t l1_bytes;
    wm_arena arena;
    wm_cache cache; /* of one SM */
    uint32_t cached_sm;
    wm_map places; /* a line to 1 + its index */
    struct wm_reuse_line *lines;
    size_t count;
} wm_reuse;

/* `cached` is false for a load that passes by L1. */
void wm_reuse_load(wm_reuse *reuse, const wm_footprint *footprint, bool cached, double weight,
                   wm_reuse_sums *sums);

void wm_reuse_free(wm_reuse *reuse);

#endif
