#include "model/misses.h"

#include "card/occupancy.h"

#include <math.h>

/* The reused sectors that are gone from a cache in which each warp has so many lines. Warps advance
 * together, so a line is evicted once a warp has loaded that many others. */
static double evicted_sectors(const wm_profile *profile, double lines) {
    double loads = 0;
    for (size_t bin = 0; bin < WM_REUSE_BINS; bin++) {
        loads += profile->reused_lines[bin];
    }
    double farther = loads - profile->reused_lines[0];
    double held = 0;
    double evicted = 0;
    for (int bin = 1; bin + 1 < WM_REUSE_BINS && loads > 0; bin++) {
        const double growth = ldexp(farther - profile->reused_lines[bin] / 2, bin - 1) / loads;
        const double lost = growth > 0 ? (held + growth - lines) / growth : 0;
        evicted += profile->reused_sectors[bin] * fmin(fmax(lost, 0), 1);
        held += growth;
        farther -= profile->reused_lines[bin];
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
    const double dram_bytes =
        profile->dram_bytes +
        WM_SECTOR_BYTES * evicted_sectors(profile, l2 / WM_LINE_BYTES / on_card);
    const double read = total->read_sectors + total->atomic_sectors + from_l2;
    const double dram_read = dram_bytes / WM_SECTOR_BYTES -
                             fmin(total->written_sectors, dram_bytes / WM_SECTOR_BYTES / 2);
    return (wm_misses){.reused = from_l2 / fmax(total->reused_sectors, 1),
                       .local = overflow(frame * on_sm, l1),
                       .local_dram = overflow(frame * on_card, l2),
                       .dram_bytes = dram_bytes,
                       .dram_loads = fmin(dram_read / fmax(read, 1), 1)};
}
