#include "model/misses.h"

#include "card/occupancy.h"

#include <math.h>

/* Sets fill unevenly and warps drift apart, so misses begin below the capacity, and take as much
 * again to become the rule. */
#define FIRST_EVICTION 0.75

/* The reused sectors that are gone from a cache in which each warp has so many lines. Warps advance
 * together, so a line is evicted once a warp has loaded about that many different ones. */
static double evicted_sectors(const wm_profile *profile, double lines) {
    double loads = 0;
    for (size_t bin = 0; bin < WM_REUSE_BINS; bin++) {
        loads += profile->reuse[bin].lines;
    }
    /* Its warps may share lines, but cannot hold more than their block reads in all. */
    const double most = profile->reuse[WM_REUSE_BINS - 1].lines / wm_profile_warps(profile);
    double nearer = 0; /* the distances of the bins so far */
    double farther = loads;
    double evicted = 0;
    for (const wm_reuse_bin *bin = profile->reuse; bin + 1 < profile->reuse + WM_REUSE_BINS;
         bin++) {
        if (bin->lines > 0) {
            const double different =
                fmin((nearer + farther * bin->distances / bin->lines) / loads, most);
            evicted += bin->sectors * fmin(fmax(different / lines - FIRST_EVICTION, 0), 1);
        }
        nearer += bin->distances;
        farther -= bin->lines;
    }
    return evicted;
}

static double overflow(double wanted, double room) {
    return wanted > room ? 1 - room / wanted : 0;
}

wm_misses wm_misses_of(const wm_profile *profile, const wm_card *card) {
    const double blocks = (double)wm_dim3_volume(profile->shape.grid);
    const double warps = ceil((double)wm_dim3_volume(profile->shape.block) / WM_WARP_SIZE);
    const double on_sm = fmin(profile->blocks_per_sm, ceil(blocks / card->sms)) * warps;
    const double on_card = fmin(profile->blocks_per_sm * card->sms, blocks) * warps;
    const double l1 = (double)wm_occupancy_l1_bytes(card, (uint64_t)profile->blocks_per_sm,
                                                    (uint64_t)profile->shared_bytes);
    const double l2 = WM_L2_USE * (double)card->l2_bytes;
    const double frame = profile->stack_bytes * WM_WARP_SIZE;
    const wm_line_profile *total = &profile->total;
    const double from_l2 = evicted_sectors(profile, l1 / WM_LINE_BYTES / on_sm);
    /* What several blocks read, L2 holds once. */
    const double asked =
        WM_SECTOR_BYTES * (total->read_sectors + total->written_sectors + total->atomic_sectors);
    const double distinct = fmin(fmax(profile->dram_bytes, 1) / asked, 1);
    const double dram_bytes =
        profile->dram_bytes +
        (profile->dram_bytes <= l2
             ? 0
             : WM_SECTOR_BYTES * distinct *
                   evicted_sectors(profile,
                                   (double)card->l2_bytes / WM_LINE_BYTES / on_card / distinct));
    const double read = total->read_sectors + total->atomic_sectors + from_l2;
    const double dram_read = dram_bytes / WM_SECTOR_BYTES -
                             fmin(total->written_sectors, dram_bytes / WM_SECTOR_BYTES / 2);
    return (wm_misses){.reused = from_l2 / fmax(total->reused_sectors, 1),
                       .local = overflow(frame * on_sm, l1),
                       .local_dram = overflow(frame * on_card, l2),
                       .dram_bytes = dram_bytes,
                       .dram_loads = fmin(dram_read / fmax(read, 1), 1)};
}
