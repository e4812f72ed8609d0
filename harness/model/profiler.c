#include "model/profiler.h"

#include "base/random.h"
#include "base/sizes.h"

#include <string.h>

enum {
    HELD_LINES = 1 << 15,
    HOT_SECTORS = 1 << 12,
    SECTORS_PER_LINE = WM_LINE_BYTES / WM_SECTOR_BYTES,
    TAGS_A_CYCLE = 4
};

#define TAG_OVERHEAD 0.8 /* cycles, once the tags take more than one */

/* A line that a block has loaded. The times are those of the warps' own clocks. */
typedef struct wm_held_line {
    uint32_t tag;
    uint32_t first;
    uint32_t last;
    uint16_t block;
    uint8_t sectors;
    uint8_t warp; /* the last to load it */
} held_line;

typedef struct wm_hot_sector {
    uint64_t sector;
    uint32_t launch;
    uint32_t block; /* the first to use it */
    double passes;
    double weighted;
} hot_sector;

wm_status wm_profiler_begin(wm_profiler *profiler, wm_arena *arena, const wm_code *code,
                            wm_profile profile, wm_error *error) {
    if (profiler->held == NULL) {
        WM_NEW(arena, profiler->hot, HOT_SECTORS, error);
        WM_NEW(arena, profiler->held, HELD_LINES, error);
    }
    profiler->profile = profile;
    profiler->code = code;
    wm_profiler_restart(profiler);
    return WM_OK;
}

void wm_profiler_restart(wm_profiler *profiler) {
    const wm_profile old = profiler->profile;
    memset(old.lines, 0, profiler->code->line_count * sizeof *old.lines);
    profiler->profile = (wm_profile){.shape = old.shape,
                                     .blocks_per_sm = old.blocks_per_sm,
                                     .shared_bytes = old.shared_bytes,
                                     .stack_bytes = old.stack_bytes,
                                     .lines = old.lines};
    profiler->weight = 1;
    profiler->launch++;
}

static uint32_t wavefronts_of(const wm_emu_request *request, uint32_t width) {
    if (width == 4 && request->bytes == 4) {
        return request->footprint->busiest_bank;
    }
    uint32_t offsets[WM_WARP_SIZE];
    WM_EACH_LANE (lane, request->mask) {
        offsets[lane] = (uint32_t)request->addresses[lane] & ~(width - 1);
    }
    return wm_traffic_shared(offsets, request->mask, width, false).wavefronts;
}

/* L1 has the banks of shared memory, and looks up four tags a cycle. */
static double passes_of(const wm_emu_request *request, uint32_t width) {
    const uint32_t lines = request->footprint->line_count;
    if (request->addresses == NULL) {
        return (uint32_t)wm_max(wm_divide_up(request->footprint->bytes, WM_LINE_BYTES),
                                wm_divide_up(width, 4));
    }
    return fmax(wavefronts_of(request, width),
                lines > 2 ? (double)lines / TAGS_A_CYCLE + TAG_OVERHEAD : 1);
}

/* A pair of places holds each line; one of an earlier block gives way first. */
static held_line *find_line(wm_profiler *profiler, const wm_emu_request *request, uint64_t line) {
    const uint64_t hash = wm_mix(line + ((uint64_t)request->block << 40));
    held_line *pair = &profiler->held[hash % HELD_LINES & ~(uint64_t)1];
    const uint32_t tag = (uint32_t)(hash >> 32) | 1;
    if (pair[0].tag == tag || pair[1].tag == tag) {
        return pair + (pair[1].tag == tag);
    }
    const uint16_t block = (uint16_t)request->block;
    held_line *place =
        pair + (pair[0].block == block && (pair[1].block != block || pair[1].last < pair[0].last));
    *place = (held_line){tag, request->clock, request->clock, block, 0, (uint8_t)request->warp};
    return place;
}

static uint32_t apart(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

static int lone_in(uint32_t sectors) {
    return (int)wm_sector_count(wm_with_partners(sectors) ^ sectors);
}

static void hear_load(wm_profiler *profiler, const wm_emu_request *request, wm_line_profile *site) {
    const wm_footprint *footprint = request->footprint;
    const double weight = profiler->weight;
    bool waits = false;
    for (uint32_t i = 0; i < footprint->line_count; i++) {
        held_line *held = find_line(profiler, request, footprint->lines[i]);
        const bool own = held->warp == request->warp;
        const uint32_t since_first = apart(request->clock, held->first);
        const uint32_t distance =
            (uint32_t)wm_min(apart(request->clock, held->last), own ? UINT32_MAX : since_first);
        const int bin =
            held->sectors == 0
                ? WM_REUSE_BINS - 1
                : (int)wm_min(distance == 0 ? 0 : 32 - (uint64_t)__builtin_clz(distance),
                              WM_REUSE_BINS - 2);
        const double reused = weight * wm_sector_count(footprint->sectors[i] & held->sectors);
        const uint32_t fresh = wm_sector_count(footprint->sectors[i] & (uint32_t)~held->sectors);
        profiler->profile.reuse[bin].lines += weight;
        profiler->profile.reuse[bin].distances += weight * distance;
        profiler->profile.reuse[bin].sectors += reused;
        site->reused_sectors += reused;
        site->read_sectors += weight * fresh;
        /* A warp that would have come much earlier takes the place of the one that has waited. */
        waits |= fresh > 0 || (!own && since_first <= footprint->line_count);
        held->first = request->clock < held->first ? request->clock : held->first;
        profiler->profile.lone_sectors +=
            weight * (lone_in(held->sectors | footprint->sectors[i]) - lone_in(held->sectors));
        held->sectors |= footprint->sectors[i];
        held->last = request->clock;
        held->warp = (uint8_t)request->warp;
    }
    site->first_requests += waits ? weight : 0;
}

/* A sector that only one block of a sample uses is that block's own, and is not scaled up.
 * Returns its passes so far. */
static double heat(wm_profiler *profiler, uint32_t block, uint64_t sector, double passes) {
    hot_sector *hot = &profiler->hot[wm_mix(sector) % HOT_SECTORS];
    if (hot->launch == profiler->launch && hot->sector != sector && hot->passes > passes) {
        hot->passes -= passes;
        return 0;
    }
    if (hot->launch != profiler->launch || hot->sector != sector) {
        *hot = (hot_sector){.sector = sector, .launch = profiler->launch, .block = block};
    }
    hot->passes += passes;
    hot->weighted += passes * profiler->weight;
    return hot->block == block ? hot->passes : hot->weighted;
}

/* By line and sector: the most lanes that repeat one of its addresses. */
static void count_repeats(const wm_emu_request *request, uint8_t most[][SECTORS_PER_LINE]) {
    const wm_footprint *footprint = request->footprint;
    for (uint32_t left = footprint->repeats; left != 0;) {
        const uint64_t address = request->addresses[__builtin_ctz(left)];
        uint8_t count = 0;
        WM_EACH_LANE (lane, left) {
            const uint32_t same = request->addresses[lane] == address;
            count = (uint8_t)(count + same);
            left ^= same << lane;
        }
        size_t line = 0;
        for (size_t i = 0; i < footprint->line_count; i++) {
            line = footprint->lines[i] == address / WM_LINE_BYTES ? i : line;
        }
        uint8_t *own = &most[line][address / WM_SECTOR_BYTES % SECTORS_PER_LINE];
        *own = count > *own ? count : *own;
    }
}

/* A sector takes a pass for each of the most lanes on one of its addresses. */
static void hear_atomic(wm_profiler *profiler, const wm_emu_request *request, bool merged,
                        wm_line_profile *site) {
    const wm_footprint *footprint = request->footprint;
    uint8_t repeats[WM_COUNT(footprint->lines)][SECTORS_PER_LINE] = {{0}};
    site->atomic_sectors += profiler->weight * footprint->sector_count;
    if (request->addresses != NULL && !merged) {
        count_repeats(request, repeats);
    }
    const bool together = !merged && footprint->bytes == request->bytes;
    /* A list first, because a loop over each line's sectors would end unpredictably. */
    uint8_t places[sizeof repeats];
    size_t count = 0;
    for (size_t i = 0; i < (size_t)footprint->line_count * SECTORS_PER_LINE; i++) {
        places[count] = (uint8_t)i;
        count += (footprint->sectors[i / SECTORS_PER_LINE] >> i % SECTORS_PER_LINE) & 1;
    }
    uint32_t total = 0;
    double hottest = profiler->profile.hottest_passes;
    for (size_t i = 0; i < count; i++) {
        const size_t line = places[i] / SECTORS_PER_LINE;
        const size_t part = places[i] % SECTORS_PER_LINE;
        const uint32_t passes =
            together ? (uint32_t)__builtin_popcount(request->mask) : 1U + repeats[line][part];
        const double whole = heat(profiler, request->block,
                                  footprint->lines[line] * SECTORS_PER_LINE + part, passes);
        hottest = whole > hottest ? whole : hottest;
        total += passes;
    }
    profiler->profile.hottest_passes = hottest;
    site->atomic_passes += profiler->weight * total;
}

void wm_profiler_hear_request(wm_profiler *profiler, const wm_emu_request *request) {
    const uint32_t index = wm_code_line_of(profiler->code, request->instruction->ptx_line);
    const wm_code_line *line = &profiler->code->lines[index];
    wm_line_profile *site = &profiler->profile.lines[index];
    const double sectors = profiler->weight * request->footprint->sector_count;
    if (profiler->weight == 0) {
        return;
    }
    site->passes += profiler->weight * passes_of(request, line->width == 0 ? 4 : line->width);
    if (request->kind == WM_ACCESS_ATOMIC) {
        hear_atomic(profiler, request, line->merged, site);
    } else if (request->kind == WM_ACCESS_STORE) {
        site->written_sectors += sectors;
    } else if (request->instruction->passes_l1) {
        site->read_sectors += sectors;
        site->first_requests += profiler->weight;
    } else {
        hear_load(profiler, request, site);
    }
}

void wm_profiler_hear_block(wm_profiler *profiler, uint64_t steps, uint64_t longest) {
    wm_profile *profile = &profiler->profile;
    profile->steps += profiler->weight * (double)steps;
    profile->longest_warps += profiler->weight * (double)longest;
    profile->longest_warp = fmax(profile->longest_warp, (double)longest);
    profile->heaviest_block = fmax(profile->heaviest_block, (double)steps);
}

void wm_profiler_hear_site(wm_profiler *profiler, const wm_site *site) {
    const uint32_t index = wm_code_line_of(profiler->code, site->instruction->ptx_line);
    wm_line_profile *line = &profiler->profile.lines[index];
    /* A line may hold several instructions, and runs once for all of them. */
    if (index != 0 && profiler->code->lines[index].leader == site->instruction->span.offset) {
        line->runs += profiler->weight * (double)site->counts.of[WM_COUNT_WARP_INSTRUCTIONS];
    }
    line->entries += profiler->weight * (double)site->loop_entries;
    line->wavefronts += profiler->weight * (double)site->wavefronts;
    line->conflicts += profiler->weight * (double)site->conflicts;
}

void wm_profiler_correct(wm_profiler *profiler, const wm_emu_totals *totals) {
    wm_profile *profile = &profiler->profile;
    const double factor = totals->correction;
    for (wm_line_profile *line = profile->lines; line < profile->lines + profiler->code->line_count;
         line++) {
        double *const figures[] = {&line->passes,          &line->first_requests,
                                   &line->reused_sectors,  &line->read_sectors,
                                   &line->written_sectors, &line->atomic_sectors,
                                   &line->atomic_passes};
        for (size_t i = 0; i < WM_COUNT(figures); i++) {
            *figures[i] *= factor;
        }
    }
    for (wm_reuse_bin *bin = profile->reuse; bin < profile->reuse + WM_REUSE_BINS; bin++) {
        *bin = (wm_reuse_bin){factor * bin->lines, factor * bin->distances, factor * bin->sectors};
    }
    profile->lone_sectors *= factor;
    profile->hottest_passes *= factor;
    profile->longest_warps *= factor;
    profile->steps = (double)totals->steps;
    profile->longest_warp = (double)totals->longest_warp;
    profile->heaviest_block = (double)totals->heaviest_block;
}

void wm_profiler_end(wm_profiler *profiler) {
    wm_line_profile *total = &profiler->profile.total;
    for (uint32_t i = 0; i < profiler->code->line_count; i++) {
        const wm_line_profile *line = &profiler->profile.lines[i];
        total->reused_sectors += line->reused_sectors;
        total->read_sectors += line->read_sectors;
        total->written_sectors += line->written_sectors;
        total->atomic_sectors += line->atomic_sectors;
        total->atomic_passes += line->atomic_passes;
    }
}
