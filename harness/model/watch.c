/* A launch whose blocks all run, and of which a sample is watched in place. Counts of instructions
 * decide what is watched, and never a clock, so every machine gives the same. */
#include "base/limits.h"
#include "model/estimator.h"
#include "model/strata.h"

#include <math.h>
#include <stdlib.h>

/* A sample is this share of its launch, within these bounds in warp instructions. A kernel's first
 * launches, on which most of the estimate may rest, get more. */
#define SAMPLED_SHARE (1.0 / 512)
#define LEAST_STEPS 0x1p14
#define LEAST_FIRST_STEPS 0x1p18
#define MOST_STEPS 0x1p21

/* Where even the smallest sample is more than this share of a launch, whole launches go unwatched,
 * once so many steps have been watched. Those in a row are at most a part of all before them, so
 * that work which drifts is followed. */
#define WATCHED_SHARE (1.0 / 512)
#define FREE_STEPS 0x1p18
#define LONGEST_GAP 0.25

enum {
    FIRST_LAUNCHES = 2, /* the second finds what the first has left in L2 */
    MOST_KEPT_TOUCHES = 256,
    BLOCKS_PER_COLUMN = 1024 /* of a box */
};

typedef struct {
    wm_estimator *estimator;
    wm_dim3 grid;
    wm_box box;
    wm_emu_picks picks;
    bool sampled;
} chooser;

static uint64_t budget_of(const wm_estimator *estimator) {
    const uint64_t whole =
        estimator->watching == WM_WATCH_FIRST ? WM_LIMIT_WATCHED_INSTRUCTIONS : 0;
    return whole - wm_min(estimator->record->watched_steps, whole);
}

/* How many of a box's blocks come before this one of the grid. */
static uint64_t blocks_before(wm_dim3 grid, wm_block_box box, uint64_t block) {
    uint64_t low = 0;
    for (uint64_t high = wm_dim3_volume(box.size); low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        *(wm_box_block(grid, box, middle) < block ? &low : &high) =
            middle + (wm_box_block(grid, box, middle) < block);
    }
    return low;
}

static int by_block_then_weight(const void *left, const void *right) {
    const wm_emu_pick *a = left;
    const wm_emu_pick *b = right;
    return a->block != b->block ? (a->block > b->block) - (a->block < b->block)
                                : (a->weight < b->weight) - (a->weight > b->weight);
}

static void pick(chooser *state, uint64_t block, double weight) {
    WM_PUSH(state->box.arena, state->picks.items, state->picks.count, (wm_emu_pick){block, weight});
}

static void pick_from_strata(chooser *state, uint64_t first, double share) {
    const wm_estimator *estimator = state->estimator;
    wm_random random = wm_random_start(estimator->seed, estimator->record->launches);
    for (uint32_t number = 0; number < WM_STRATA; number++) {
        const wm_block_box stratum = wm_stratum(state->grid, number);
        const uint64_t past = blocks_before(state->grid, stratum, first);
        const uint64_t blocks = wm_dim3_volume(stratum.size) - past;
        const uint64_t count = wm_min(blocks, (uint64_t)fmax(share * (double)blocks, 1));
        for (uint64_t i = 0; i < count; i++) {
            pick(
                state,
                wm_box_block(state->grid, stratum, past + wm_pick_block(&random, blocks, i, count)),
                (double)blocks / (double)count);
        }
    }
}

/* A launch that has come as far as its box is watched to its end. */
static bool choose(void *context, uint64_t first, double steps_per_block, wm_emu_picks *picks) {
    chooser *state = context;
    const wm_block_box neighbours = state->box.blocks_heard;
    const double steps = steps_per_block * (double)(wm_dim3_volume(state->grid) - first);
    const double least =
        state->estimator->record->launches < FIRST_LAUNCHES ? LEAST_FIRST_STEPS : LEAST_STEPS;
    const double share = fmin(fmax(SAMPLED_SHARE * steps, least), MOST_STEPS) / steps;
    if (share >= 1 || blocks_before(state->grid, neighbours, first) > 0) {
        return false;
    }
    pick_from_strata(state, first, share);
    for (uint64_t i = 0; i < wm_dim3_volume(neighbours.size); i++) {
        pick(state, wm_box_block(state->grid, neighbours, i), 0);
    }
    qsort(state->picks.items, state->picks.count, sizeof(wm_emu_pick), by_block_then_weight);
    *picks = (wm_emu_picks){state->picks.items};
    for (size_t i = 0; i < state->picks.count; i++) {
        if (i == 0 || picks->items[i].block != picks->items[picks->count - 1].block) {
            picks->items[picks->count++] = picks->items[i];
        }
    }
    return state->sampled = true;
}

static double dram_weight(const wm_counts *counts) {
    return wm_count(counts, WM_COUNT_DRAM_BYTES) + 1e-3 * wm_counts_global_sectors(counts);
}

/* Blocks that are far apart find nothing of each other's in the modelled L2. */
void wm_estimator_use_box(wm_estimator *estimator, const wm_box *box) {
    wm_profile *profile = &estimator->profiler.profile;
    const wm_launch_cost *cost = &estimator->record->latest;
    const double written = wm_box_written_share(box, profile->shape.grid);
    double weights[2] = {0, 0};
    profile->dram_bytes = wm_box_dram_bytes(box, profile, estimator->card, &estimator->in_l2);
    for (const wm_site_cost *site = cost->sites; site < cost->sites + cost->site_count; site++) {
        weights[site->counts.of[WM_COUNT_GLOBAL_LOAD_SECTORS] > 0] += dram_weight(&site->counts);
    }
    for (wm_site_cost *site = cost->sites; site < cost->sites + cost->site_count; site++) {
        uint64_t *of = site->counts.of;
        const bool loads = of[WM_COUNT_GLOBAL_LOAD_SECTORS] > 0;
        const uint64_t asked =
            of[WM_COUNT_GLOBAL_LOAD_SECTORS] -
            wm_min(of[WM_COUNT_L1_HIT_SECTORS], of[WM_COUNT_GLOBAL_LOAD_SECTORS]);
        if (weights[loads] > 0) {
            const double bytes = profile->dram_bytes * (loads ? 1 - written : written) *
                                 dram_weight(&site->counts) / weights[loads];
            of[WM_COUNT_DRAM_BYTES] = (uint64_t)llround(bytes);
            of[WM_COUNT_L2_HIT_SECTORS] =
                asked - wm_min(of[WM_COUNT_DRAM_BYTES] / WM_SECTOR_BYTES, asked);
        }
    }
}

static void end_profile(const chooser *state, const wm_emu_totals *totals,
                        const wm_counts *counts) {
    wm_estimator *estimator = state->estimator;
    wm_profile *profile = &estimator->profiler.profile;
    wm_profiler_correct(&estimator->profiler, totals);
    wm_profiler_end(&estimator->profiler);
    if (state->sampled) {
        wm_estimator_use_box(estimator, &state->box);
        return;
    }
    /* A later sample may find this launch's data in L2. */
    wm_box_dram_bytes(&state->box, profile, estimator->card, &estimator->in_l2);
    profile->dram_bytes = wm_counted_dram_bytes(profile, counts);
}

static void settle(wm_estimator *estimator, const wm_emu_totals *totals, wm_launch_cost *cost) {
    wm_kernel_record *record = estimator->record;
    /* By chance a little more or less, so that no pattern of launches hides between those watched.
     */
    wm_random random = wm_random_start(estimator->seed, record->launches++);
    const double price =
        budget_of(estimator) > 0 ? 0 : (0.5 + wm_random_unit(&random)) / WATCHED_SHARE;
    record->debt =
        fmax(record->debt + price * (double)totals->watched_steps - (double)totals->steps, 0);
    record->watched_steps += totals->watched_steps;
    record->gap = totals->watched_steps > 0 ? 0 : record->gap + 1;
    cost->whole.steps = (double)totals->steps;
    cost->whole.watched_steps = (double)totals->watched_steps;
    cost->repeatable = totals->repeatable;
    cost->touches = totals->touches;
}

/* An equal launch may go wholly unwatched, and is then taken to use the same bytes. */
static void keep_touches(wm_estimator *estimator, const wm_launch *launch,
                         const wm_touches *touches) {
    if (touches->span_count > 0 && budget_of(estimator) == 0 &&
        estimator->touches_count < MOST_KEPT_TOUCHES &&
        wm_map_find_number(&estimator->touches_of, wm_launch_hash(launch)) == NULL) {
        WM_PUSH(estimator->arena, estimator->touches, estimator->touches_count,
                wm_touches_copy(estimator->arena, touches));
        *wm_map_insert_number(&estimator->touches_of, estimator->arena, wm_launch_hash(launch)) =
            estimator->touches_count;
    }
}

wm_status wm_estimator_watch(wm_estimator *estimator, const wm_launch *launch, wm_error *error) {
    const wm_dim3 grid = launch->shape.grid;
    const uint64_t blocks = wm_dim3_volume(grid);
    const bool whole = estimator->watching == WM_WATCH_ALL || blocks <= WM_WHOLE_GRID;
    wm_arena work = {0};
    chooser state = {estimator, grid, {&work}};
    const wm_emu_watch watch = {budget_of(estimator), choose, &state};
    wm_emu_totals totals;
    wm_counts counts = {{0}};
    wm_box_place(
        &state.box, grid,
        wm_neighbours(grid, (uint32_t)wm_min(2 + blocks / BLOCKS_PER_COLUMN, WM_WIDEST_BOX)));
    estimator->box = whole ? NULL : &state.box;
    const wm_status status =
        wm_emu_launch_watching(launch->kernel->handle, &launch->shape, launch->arguments,
                               whole ? NULL : &watch, &counts, &totals, error);
    estimator->box = NULL;
    if (status == WM_OK && estimator->analysis != NULL) {
        end_profile(&state, &totals, &counts);
    }
    if (status == WM_OK) {
        settle(estimator, &totals, &estimator->record->latest);
        keep_touches(estimator, launch, &totals.touches);
    }
    wm_arena_free(&work);
    return status;
}

bool wm_estimator_looks_away(const wm_estimator *estimator, const wm_launch *launch,
                             bool estimated) {
    const wm_kernel_record *record = estimator->record;
    return estimator->watching == WM_WATCH_NONE ||
           (estimator->watching != WM_WATCH_ALL &&
            (double)record->gap + 1 <= LONGEST_GAP * (double)record->launches &&
            record->debt > FREE_STEPS / WATCHED_SHARE && record->estimated >= estimated &&
            wm_shape_hash(0, &record->shape) == wm_shape_hash(0, &launch->shape));
}

static wm_counts scale_counts(const wm_counts *counts, double ratio) {
    wm_counts scaled = *counts;
    for (size_t i = 0; i < WM_COUNTER_COUNT; i++) {
        scaled.of[i] = i == WM_COUNT_LAUNCHES ? counts->of[i]
                                              : (uint64_t)llround(ratio * (double)counts->of[i]);
    }
    return scaled;
}

static void scale_cost(const wm_launch_cost *from, double ratio, wm_launch_cost *to) {
    wm_prediction *predicted = &to->whole.predicted;
    to->whole = from->whole;
    to->whole.counts = scale_counts(&from->whole.counts, ratio);
    for (size_t i = 0; i < WM_MACHINE_COUNT; i++) {
        to->whole.machine.of[i] *= i == WM_MACHINE_STACK_BYTES ? 1 : ratio;
    }
    for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
        predicted->limits[i] *= i == WM_BOUND_LAUNCH ? 1 : ratio;
    }
    for (size_t i = 0; i < from->site_count; i++) {
        const wm_site_cost *site = &from->sites[i];
        to->sites[i] = (wm_site_cost){site->instruction, scale_counts(&site->counts, ratio),
                                      ratio * site->seconds};
        predicted->seconds += (ratio - 1) * site->seconds;
    }
    predicted->unsure = predicted->unsure > 0 ? predicted->seconds : 0;
}

wm_status wm_estimator_run_unwatched(wm_estimator *estimator, const wm_launch *launch,
                                     wm_error *error) {
    wm_kernel_record *record = estimator->record;
    wm_emu_totals totals;
    WM_TRY(wm_emu_launch_watching(launch->kernel->handle, &launch->shape, launch->arguments,
                                  &(wm_emu_watch){0}, &(wm_counts){{0}}, &totals, error));
    scale_cost(&record->latest, (double)totals.steps / fmax(record->latest.whole.steps, 1),
               &record->scaled);
    const uint64_t *known = wm_map_find_number(&estimator->touches_of, wm_launch_hash(launch));
    totals.touches = known == NULL ? totals.touches : estimator->touches[*known - 1];
    settle(estimator, &totals, &record->scaled);
    return WM_OK;
}
