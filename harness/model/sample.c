/* A launch's profile, from a sample of its blocks. */
#include "base/limits.h"
#include "model/estimator.h"
#include "model/strata.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Warp instructions for a launch, beyond one block of each stratum. */
    REGULAR_STEPS = 1 << 17,
    IRREGULAR_STEPS = 1 << 21, /* where the inputs steer */
    UNEVEN_STEPS = 1 << 26,    /* where blocks prove to differ */
    PILOT_BLOCKS = 12,         /* that can show it */
    LARGER_SAMPLES = 2,
    BLOCK_STEPS = 2048, /* what starting a block is charged */
    FULL_LAUNCHES = 8
};

#define PRECISION 0.01 /* the standard error that is aimed at, of a launch's instructions */

typedef struct {
    wm_estimator *estimator;
    const void *const *arguments;
    wm_shape shape;
    wm_box box;
    wm_random random;
    wm_error *error;
} sampler;

static wm_status run_block(sampler *state, uint64_t index, double weight) {
    wm_estimator *estimator = state->estimator;
    estimator->weight = weight;
    estimator->steps += BLOCK_STEPS;
    if (estimator->steps > WM_LIMIT_SAMPLE_INSTRUCTIONS) {
        return WM_FAIL(state->error, WM_SKIPPED,
                       "a sample takes more than the limit of %" PRIu64 " warp instructions",
                       WM_LIMIT_SAMPLE_INSTRUCTIONS);
    }
    WM_TRY(wm_emu_launch_block(estimator->kernel->handle, &state->shape, state->arguments, index,
                               state->error));
    wm_coverage_end_block(&estimator->coverage, weight, index == 0,
                          index + 1 == wm_dim3_volume(state->shape.grid));
    return WM_OK;
}

static wm_status run_box(sampler *state, wm_block_box box, double weight) {
    wm_status status = WM_OK;
    state->estimator->box = &state->box;
    wm_box_place(&state->box, state->shape.grid, box);
    for (uint64_t i = 0; i < wm_dim3_volume(box.size) && status == WM_OK; i++) {
        status = run_block(state, wm_box_block(state->shape.grid, box, i), weight);
    }
    state->estimator->box = NULL;
    return status;
}

/* Later launches share budgets that shrink. */
static double affordable_blocks(const wm_estimator *estimator, double budget, double steps) {
    return budget * fmin(FULL_LAUNCHES / (double)(estimator->cost_count + 1), 1) /
           (steps + BLOCK_STEPS);
}

/* Runs about `wanted` blocks, the first block aside, and notes how their lengths differ. */
static wm_status run_strata(sampler *state, double wanted, wm_sample_total *spread) {
    const wm_dim3 grid = state->shape.grid;
    for (uint32_t number = 1; number < WM_STRATA; number++) {
        const wm_block_box stratum = wm_stratum(grid, number);
        const uint64_t blocks = wm_dim3_volume(stratum.size);
        const uint64_t count = wm_min(
            blocks, (uint64_t)fmax(wanted * (double)blocks / (double)wm_dim3_volume(grid), 1));
        for (uint64_t i = 0; i < count; i++) {
            const uint64_t pick = wm_pick_block(&state->random, blocks, i, count);
            const double weight = (double)blocks / (double)count;
            WM_TRY(run_block(state, wm_box_block(grid, stratum, pick), weight));
            wm_sample_total_add(spread, (double)state->estimator->block_steps, weight, i > 0);
        }
    }
    return WM_OK;
}

static wm_status run_first_block(sampler *state, wm_sample_total *spread) {
    WM_TRY(run_block(state, 0, 1));
    *spread = (wm_sample_total){0};
    wm_sample_total_add(spread, (double)state->estimator->block_steps, 1, false);
    return WM_OK;
}

/* A small sample shows whether the blocks are alike. Where they are not, a larger one replaces it.
 */
static wm_status run_sample(sampler *state) {
    wm_estimator *estimator = state->estimator;
    const bool filled = estimator->emulation == WM_SAMPLE_FILLED;
    const double blocks = (double)wm_dim3_volume(state->shape.grid);
    wm_sample_total spread;
    WM_TRY(run_first_block(state, &spread));
    const double usual =
        affordable_blocks(estimator, filled ? IRREGULAR_STEPS : REGULAR_STEPS, spread.total);
    double wanted = fmax(
        usual, fmin(affordable_blocks(estimator, IRREGULAR_STEPS, spread.total), PILOT_BLOCKS));
    WM_TRY(run_strata(state, wanted, &spread));
    for (uint32_t round = 0; round < LARGER_SAMPLES; round++) {
        const double excess = sqrt(spread.variance) / (PRECISION * spread.total);
        const double spare = (double)WM_LIMIT_SAMPLE_INSTRUCTIONS - (double)estimator->steps;
        const double most =
            fmin(affordable_blocks(estimator, fmin(UNEVEN_STEPS, spare / 2), spread.total / blocks),
                 blocks);
        if (!(excess > 1) || most < 2 * wanted) {
            break;
        }
        wanted = fmin(2 * fmax(wanted, 1) * excess * excess, most);
        wm_profiler_restart(&estimator->profiler);
        wm_coverage_end_launch(&estimator->coverage, false);
        memset(estimator->record->latest.sites, 0,
               estimator->record->latest.site_count * sizeof(wm_site_cost));
        WM_TRY(run_first_block(state, &spread));
        WM_TRY(run_strata(state, wanted, &spread));
    }
    return run_box(
        state, wm_neighbours(state->shape.grid, usual > 2 * WM_WIDEST_BOX ? WM_WIDEST_BOX : 2), 0);
}

wm_status wm_estimator_sample(wm_estimator *estimator, const wm_launch *launch, wm_error *error) {
    wm_profile *profile = &estimator->profiler.profile;
    wm_arena work = {0};
    const uint64_t before = estimator->steps;
    sampler state = {estimator,
                     launch->arguments,
                     profile->shape,
                     {.arena = &work},
                     wm_random_start(estimator->seed, wm_dim3_volume(profile->shape.grid)),
                     error};
    const wm_status status = wm_dim3_volume(state.shape.grid) <= WM_WHOLE_GRID
                                 ? run_box(&state, (wm_block_box){.size = state.shape.grid}, 1)
                                 : run_sample(&state);
    if (status == WM_OK) {
        wm_profiler_end(&estimator->profiler);
        wm_estimator_use_box(estimator, &state.box);
        wm_coverage_end_launch(&estimator->coverage, true);
        estimator->record->latest.whole.steps = profile->steps;
        estimator->record->latest.whole.watched_steps =
            fmin((double)(estimator->steps - before), profile->steps);
    }
    wm_arena_free(&work);
    return status;
}
