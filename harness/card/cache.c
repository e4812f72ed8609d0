#include "card/cache.h"

#include "base/bits.h"
#include "base/sizes.h"

#include <string.h>

/* A way holds: generation (12 bits), line (44), dirty sectors (4), valid sectors (4). */
enum {
    WAYS = 8,
    L1_LINES_AHEAD = 2, /* an SM sees one block's stretch of a stream, and L2 all of it */
    L2_LINES_AHEAD = 8,
    LINE_SHIFT = 8,
    DIRTY_SHIFT = 4,
    LINE_BITS = 44,
    GENERATIONS = 1 << 12
};

static uint32_t sets_in(uint64_t bytes) {
    return (uint32_t)wm_max(bytes / WM_LINE_BYTES / WAYS, 1);
}

void wm_cache_create(wm_arena *arena, const wm_card *card, wm_cache *cache) {
    *cache = (wm_cache){.l2 = {.sets = sets_in(card->l2_bytes), .generation = 1},
                        .sms = card->sms,
                        .l1_most_sets = sets_in(card->l1_bytes)};
    const size_t set_bytes = WAYS * sizeof *cache->l1.ways;
    cache->l1.ways = wm_arena_claim(arena, (uint64_t)cache->sms * cache->l1_most_sets, set_bytes);
    cache->l2.ways = wm_arena_claim(arena, cache->l2.sets, set_bytes);
}

static void empty(wm_cache_level *level, uint64_t sets) {
    if (++level->generation == GENERATIONS) {
        memset(level->ways, 0, sets * WAYS * sizeof *level->ways);
        level->generation = 1;
    }
}

void wm_cache_empty_l2(wm_cache *cache) {
    empty(&cache->l2, cache->l2.sets);
}

void wm_cache_start_launch(wm_cache *cache, uint64_t l1_bytes) {
    cache->l1.sets = (uint32_t)wm_min(sets_in(l1_bytes), cache->l1_most_sets);
    empty(&cache->l1, (uint64_t)cache->sms * cache->l1_most_sets);
}

static inline uint64_t *set_of(const wm_cache_level *level, uint64_t first_set, uint64_t line) {
    const uint64_t spread = (line * WM_GOLDEN_RATIO) >> 32;
    return &level->ways[(first_set + (spread * level->sets >> 32)) * WAYS];
}

/* Moves the line to the front of its set, in place of the oldest if it is absent. */
static inline uint64_t *promote(const wm_cache_level *level, uint64_t first_set, uint64_t line,
                                uint64_t ahead) {
    uint64_t *set = set_of(level, first_set, line);
    const uint64_t tag = (uint64_t)level->generation << LINE_BITS |
                         ((line ^ line >> LINE_BITS) & wm_low_bits(LINE_BITS));
    if (set[0] >> LINE_SHIFT == tag) {
        return set;
    }
    /* The model outgrows the CPU's own caches, and most kernels stream. */
    __builtin_prefetch(set_of(level, first_set, line + ahead), 1);
    uint64_t carried = tag << LINE_SHIFT;
#pragma GCC unroll 8
    for (size_t way = 0; way < WAYS; way++) {
        const uint64_t here = set[way];
        set[way] = carried;
        carried = here;
        if (here >> LINE_SHIFT == tag) {
            set[0] = here;
            break;
        }
    }
    return set;
}

uint32_t wm_cache_load_l1(wm_cache *cache, uint32_t sm, uint64_t line, uint32_t sectors) {
    uint64_t *way = promote(&cache->l1, (uint64_t)sm * cache->l1.sets, line, L1_LINES_AHEAD);
    const uint32_t hits = sectors & (uint32_t)*way;
    *way |= sectors;
    return hits;
}

void wm_cache_touch(wm_cache *cache, uint32_t sm, const wm_footprint *footprint,
                    wm_cache_access access, wm_cache_traffic *traffic) {
    for (uint32_t i = 0; i < footprint->line_count; i++) {
        uint64_t wanted = footprint->sectors[i];
        if (access == WM_CACHE_LOAD) {
            const uint64_t hits =
                wm_cache_load_l1(cache, sm, footprint->lines[i], (uint32_t)wanted);
            traffic->l1_hits += wm_sector_count(hits);
            wanted &= ~hits;
        }
        if (wanted == 0) {
            continue;
        }
        uint64_t *far = promote(&cache->l2, 0, footprint->lines[i], L2_LINES_AHEAD);
        const uint64_t read = access == WM_CACHE_STORE ? 0 : wanted;
        const uint64_t written = access >= WM_CACHE_STORE ? wanted : 0;
        /* A sector is charged its write-back when it turns dirty. */
        const uint64_t moved =
            wm_sector_count(read & ~*far) + wm_sector_count(written & ~(*far >> DIRTY_SHIFT));
        traffic->l2_hits += access == WM_CACHE_ATOMIC ? 0 : wm_sector_count(read & *far);
        traffic->dram += moved;
        *far |= wanted | written << DIRTY_SHIFT;
    }
}
