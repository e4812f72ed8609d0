/* The cache model: an L1 for each SM and one L2, of sectored lines with LRU replacement. */
#ifndef WM_CARD_CACHE_H
#define WM_CARD_CACHE_H

#include "base/arena.h"

#include "card/traffic.h"

typedef struct {
    uint64_t *ways; /* by set, most recent first */
    uint32_t sets;
    uint32_t generation; /* a line of another generation is absent, which empties a cache at once */
} wm_cache_level;

typedef struct {
    wm_cache_level l1; /* of all SMs, one after another */
    wm_cache_level l2;
    uint32_t sms;
    uint32_t l1_most_sets;
} wm_cache;

typedef enum {
    WM_CACHE_LOAD,
    WM_CACHE_LOAD_L2, /* passes by L1 */
    WM_CACHE_STORE,
    WM_CACHE_ATOMIC
} wm_cache_access;

void wm_cache_create(wm_arena *arena, const wm_card *card, wm_cache *cache);
void wm_cache_empty_l2(wm_cache *cache);

/* Empties the L1s, and sizes them to what shared memory leaves. */
void wm_cache_start_launch(wm_cache *cache, uint64_t l1_bytes);

/* Loads sectors of a line through an SM's L1 alone, and returns those that hit. */
uint32_t wm_cache_load_l1(wm_cache *cache, uint32_t sm, uint64_t line, uint32_t sectors);

/* In sectors. */
typedef struct {
    uint64_t l1_hits;
    uint64_t l2_hits;
    uint64_t dram;
} wm_cache_traffic;

/* Adds to `traffic`. */
void wm_cache_touch(wm_cache *cache, uint32_t sm, const wm_footprint *footprint,
                    wm_cache_access access, wm_cache_traffic *traffic);

#endif
