/* A launch's profile, from a sample of its blocks. */
#include "base/limits.h"
#include "device/estimator/estimator.h"
#include "device/estimator/strata.h"

#include <inttypes.h>

enum {
    /* Warp instructions for a launch, beyond one block of each stratum. */
    REGULAR_STEPS = 1 << 17,
    IRREGULAR_STEPS = 1 << 21, /* where the inputs steer */
    BLOCK_STEPS = 2048,        /* what starting a block is charged */
    FULL_LAUNCHES = 8,         /* later ones share a budget that shrinks */
    WHOLE_GRID = 12,           /* blocks: no sample would be smaller */
    WIDEST_BOX = 9
};

typedef struct {
    wm_estimator *estimator;
    const void *const *arguments;
    wm_shape shape;
    wm_box box;
    wm_error *error;
} sampler;

static wm_status run_block(sampler *state, uint64_t index, double weight) {
    wm_estimator *estimator = state->estimator;
    estimator->profiler.weight = weight;
    estimator->steps += BLOCK_STEPS;
    if (estimator->steps > WM_LIMIT_SAMPLE_INSTRUCTIONS) {
        return WM_FAIL(state->error, WM_SKIPPED,
                       "a sample takes more than the limit of %" PRIu64 " warp instructions",
                       WM_LIMIT_SAMPLE_INSTRUCTIONS);
    }
    WM_TRY(wm_emu_launch_block(estimator->kernel->handle, &state->shape, state->arguments, index,
                               state->error));
    return estimator->out_of_memory ? WM_NO_MEMORY(state->error) : WM_OK;
}

static wm_status run_box(sampler *state, wm_block_box box, double weight) {
    wm_status status = WM_OK;
    state->estimator->box = &state->box;
    for (uint64_t i = 0; i < wm_dim3_volume(box.size) && status == WM_OK; i++) {
        wm_box_start_block(&state->box, wm_dim3_at(box.size, i));
        status = run_block(state, wm_box_block(state->shape.grid, box, i), weight);
    }
    state->estimator->box = NULL;
    return status;
}

static wm_status run_strata(sampler *state) {
    const wm_estimator *estimator = state->estimator;
    const wm_case_settings *settings = &estimator->device->settings;
    const wm_dim3 grid = state->shape.grid;
    WM_TRY(run_block(state, 0, 1));
    const double budget =
        (settings->emulation == WM_SAMPLE_FILLED ? IRREGULAR_STEPS : REGULAR_STEPS) *
        fmin(FULL_LAUNCHES / (double)(estimator->cost_count + 1), 1);
    const double affordable = budget / (double)(estimator->block_steps + BLOCK_STEPS);
    wm_random random = wm_random_start(settings->seed, wm_dim3_volume(grid));
    for (uint32_t number = 1; number < WM_STRATA; number++) {
        const wm_block_box stratum = wm_stratum(grid, number);
        const uint64_t blocks = wm_dim3_volume(stratum.size);
        const uint64_t count = wm_min(
            blocks, (uint64_t)fmax(affordable * (double)blocks / (double)wm_dim3_volume(grid), 1));
        for (uint64_t i = 0; i < count; i++) {
            WM_TRY(run_block(state,
                             wm_box_block(grid, stratum, wm_pick_block(&random, blocks, i, count)),
                             (double)blocks / (double)count));
        }
    }
    return run_box(state, wm_neighbours(grid, affordable > 2 * WIDEST_BOX ? WIDEST_BOX : 2), 0);
}

wm_status wm_estimator_sample(wm_estimator *estimator, const void *const *arguments,
                              wm_error *error) {
    wm_profile *profile = &estimator->profiler.profile;
    wm_arena work = {0};
    sampler state = {estimator, arguments, profile->shape, {.arena = &work}, error};
    const wm_status status = wm_dim3_volume(state.shape.grid) <= WHOLE_GRID
                                 ? run_box(&state, (wm_block_box){.size = state.shape.grid}, 1)
                                 : run_strata(&state);
    if (status == WM_OK) {
        wm_profiler_end(&estimator->profiler);
        profile->dram_bytes = wm_box_dram_bytes(&state.box, profile, &estimator->device->info.card,
                                                &estimator->residue);
    }
    wm_arena_free(&work);
    return status;
}
