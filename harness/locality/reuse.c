#include "locality/reuse.h"

#include "base/random.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 1024
};

typedef struct wm_reuse_line {
    uint64_t key; /* the line plus one; 0 for a free place */
    uint32_t owners[WM_REUSE_LEVELS];
    uint32_t sm;
    uint32_t fills;                /* at its last use */
    uint8_t seen[WM_REUSE_LEVELS]; /* sectors that each of its owners has loaded */
    uint8_t held;                  /* sectors in the L1 of `sm` */
} line;

static line *place_of(line *lines, uint64_t capacity, uint64_t key) {
    uint64_t index = wm_mix(key) & (capacity - 1);
    while (lines[index].key != 0 && lines[index].key != key) {
        index = (index + 1) & (capacity - 1);
    }
    return &lines[index];
}

static bool grow(wm_reuse *reuse) {
    const uint64_t capacity = wm_max(2 * reuse->capacity, FIRST_CAPACITY);
    line *lines = calloc(capacity, sizeof *lines);
    if (lines == NULL) {
        return false;
    }
    for (uint64_t i = 0; i < reuse->capacity; i++) {
        if (reuse->lines[i].key != 0) {
            *place_of(lines, capacity, reuse->lines[i].key) = reuse->lines[i];
        }
    }
    free(reuse->lines);
    reuse->lines = lines;
    reuse->capacity = capacity;
    return true;
}

/* A line is taken to stay until as many others have come in after its last use as L1 holds. */
static uint32_t find_hits(wm_reuse *reuse, line *found, uint32_t sectors) {
    const bool present =
        found->held != 0 && found->sm == reuse->sm && reuse->fills - found->fills < reuse->l1_lines;
    const uint32_t held = present ? found->held : 0;
    reuse->fills += !present;
    found->fills = reuse->fills;
    found->sm = reuse->sm;
    found->held = (uint8_t)(held | sectors);
    return held & sectors;
}

bool wm_reuse_load(wm_reuse *reuse, const wm_footprint *footprint, bool cached, double weight,
                   wm_reuse_sums *sums) {
    if (2 * (reuse->count + footprint->line_count) >= reuse->capacity && !grow(reuse)) {
        return false;
    }
    sums->sectors += weight * footprint->sector_count;
    for (uint32_t i = 0; i < footprint->line_count; i++) {
        line *found = place_of(reuse->lines, reuse->capacity, footprint->lines[i] + 1);
        const uint32_t sectors = footprint->sectors[i];
        uint32_t fresh = sectors;
        reuse->count += found->key == 0;
        found->key = footprint->lines[i] + 1;
        for (size_t level = 0; level < WM_REUSE_LEVELS; level++) {
            const uint32_t seen =
                found->owners[level] == reuse->owners[level] ? found->seen[level] : 0;
            sums->reused[level] += weight * __builtin_popcount(fresh & seen);
            fresh &= ~seen;
            found->owners[level] = reuse->owners[level];
            found->seen[level] = (uint8_t)(seen | sectors);
        }
        sums->l1_hits += cached ? weight * __builtin_popcount(find_hits(reuse, found, sectors)) : 0;
    }
    return true;
}

void wm_reuse_free(wm_reuse *reuse) {
    free(reuse->lines);
    *reuse = (wm_reuse){0};
}
