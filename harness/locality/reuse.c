#include "locality/reuse.h"

typedef struct wm_reuse_line {
    uint32_t owners[WM_REUSE_LEVELS];
    uint8_t seen[WM_REUSE_LEVELS]; /* sectors that each of its owners has loaded */
} line;

static line *find_line(wm_reuse *reuse, uint64_t number) {
    uint64_t *place = wm_map_insert_number(&reuse->places, &reuse->arena, number);
    if (*place == 0) {
        WM_PUSH(&reuse->arena, reuse->lines, reuse->count, (line){.owners = {0}});
        *place = reuse->count;
    }
    return &reuse->lines[*place - 1];
}

static void enter_sm(wm_reuse *reuse) {
    const bool first = reuse->cache.sms == 0;
    const wm_card card = {.sms = 1, .l1_bytes = (uint32_t)reuse->l1_bytes};
    if (first) {
        wm_cache_create(&reuse->arena, &card, &reuse->cache);
    }
    if (first || reuse->cached_sm != reuse->sm) {
        wm_cache_start_launch(&reuse->cache, reuse->l1_bytes);
        reuse->cached_sm = reuse->sm;
    }
}

void wm_reuse_load(wm_reuse *reuse, const wm_footprint *footprint, bool cached, double weight,
                   wm_reuse_sums *sums) {
    enter_sm(reuse);
    sums->sectors += weight * footprint->sector_count;
    for (uint32_t i = 0; i < footprint->line_count; i++) {
        line *found = find_line(reuse, footprint->lines[i]);
        const uint32_t sectors = footprint->sectors[i];
        uint32_t fresh = sectors;
        for (size_t level = 0; level < WM_REUSE_LEVELS; level++) {
            const uint32_t seen =
                found->owners[level] == reuse->owners[level] ? found->seen[level] : 0;
            sums->reused[level] += weight * __builtin_popcount(fresh & seen);
            fresh &= ~seen;
            found->owners[level] = reuse->owners[level];
            found->seen[level] = (uint8_t)(seen | sectors);
        }
        if (cached) {
            sums->l1_hits += weight * __builtin_popcount(wm_cache_load_l1(
                                          &reuse->cache, 0, footprint->lines[i], sectors));
        }
    }
}

void wm_reuse_free(wm_reuse *reuse) {
    wm_arena_free(&reuse->arena);
    *reuse = (wm_reuse){0};
}
