/* The counting rules: what one warp's request costs in global and in shared memory. */
#ifndef WM_CARD_TRAFFIC_H
#define WM_CARD_TRAFFIC_H

#include "card/card.h"

#include <stdbool.h>

/* Runs the statement that follows for each set bit of `mask`, lowest first. */
#define WM_EACH_LANE(lane, mask)                                                                   \
    for (uint32_t rest_ = (mask), lane = 0;                                                        \
         rest_ != 0 && ((lane = (uint32_t)__builtin_ctz(rest_)), true); rest_ &= rest_ - 1)

/* A copy may end after the last of its lines. */
typedef struct {
    uint32_t line_count;
    uint32_t sector_count;
    uint32_t bytes;        /* distinct ones that the lanes asked for */
    uint32_t repeats;      /* lanes whose address an earlier lane has; 0 for a run */
    uint32_t busiest_bank; /* in wavefronts, where lanes have a word each; only wm_traffic_recall
                              sets it */
    uint8_t sectors[WM_WARP_SIZE + 1]; /* a bit for each of the line's four */
    uint64_t lines[WM_WARP_SIZE + 1];  /* addresses divided by WM_LINE_BYTES */
} wm_footprint;

/* Each lane in `mask` accesses `bytes`, a power of two up to 32, at an address aligned to that. */
void wm_traffic_global(const uint64_t addresses[WM_WARP_SIZE], uint32_t mask, uint32_t bytes,
                       wm_footprint *footprint);

/* Lanes that lie alike within their lines have the same footprint, but for its place. */
typedef struct {
    uint64_t offsets[WM_WARP_SIZE]; /* from the first active lane's line */
    uint64_t line;
    uint32_t mask;
    uint32_t bytes;
    wm_footprint footprint;
} wm_footprint_memo;

/* The same, and at once if they lie as those before did. */
const wm_footprint *wm_traffic_recall(wm_footprint_memo *memo,
                                      const uint64_t addresses[WM_WARP_SIZE], uint32_t mask,
                                      uint32_t bytes);

/* The same for one run of 1 to 4096 bytes. */
void wm_traffic_run(uint64_t address, uint32_t bytes, wm_footprint *footprint);

typedef struct {
    uint32_t wavefronts;
    uint32_t conflicts;
} wm_bank_cost;

wm_bank_cost wm_traffic_shared(const uint32_t offsets[WM_WARP_SIZE], uint32_t mask, uint32_t bytes,
                               bool load);

/* How many different ones the lanes have. */
uint32_t wm_traffic_addresses(const uint32_t offsets[WM_WARP_SIZE], uint32_t mask);

/* Of the four bits that stand for a line's sectors. */
static inline uint32_t wm_sector_count(uint64_t sectors) {
    return (UINT64_C(0x4332322132212110) >> (4 * (sectors & 0xf))) & 0xf;
}

#endif
