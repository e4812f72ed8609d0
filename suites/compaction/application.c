#include "suites/compaction/application.h"

/* The heap at the start and after each step, over all types. */
typedef struct {
    double *fragmentation;
    double *blocks;
    size_t count;
} history;

static const wm_application *application_of(const wm_trial *trial) {
    return trial->problem->workload->config;
}

wm_status wm_application_reset(wm_trial *trial) {
    WM_TRY(wm_heap_clear(trial, trial->state));
    return application_of(trial)->populate(trial, trial->state);
}

static wm_status compact_if_due(wm_trial *trial, wm_heap *heap, uint32_t steps_done) {
    const int64_t every = wm_case_integer(trial->problem, "every");
    const int64_t k2 = wm_case_integer(trial->problem, "k2");
    if (every != 0 && steps_done % every == 0) {
        return wm_heap_compact_all(trial, heap, 0);
    }
    return k2 == 0 ? WM_OK : wm_heap_compact_all(trial, heap, (uint32_t)k2);
}

static wm_status observe(wm_trial *trial, const wm_heap *heap, history *seen) {
    double blocks = 0;
    double gaps = 0;
    for (uint32_t type = 0; type < heap->layout.type_count; type++) {
        heap_census census;
        WM_TRY(wm_heap_census(trial, heap, type, &census));
        blocks += census.blocks;
        gaps += census.blocks * wm_heap_fragmentation(heap, type, census);
    }
    seen->fragmentation[seen->count] = blocks == 0 ? 0 : gaps / blocks;
    seen->blocks[seen->count++] = blocks;
    return WM_OK;
}

/* `seen` may be NULL. */
static wm_status simulate(wm_trial *trial, history *seen) {
    wm_heap *heap = trial->state;
    const int64_t steps = wm_case_integer(trial->problem, "steps");
    for (uint32_t step = 0; step < steps; step++) {
        WM_TRY(application_of(trial)->step(trial, heap, step));
        WM_TRY(compact_if_due(trial, heap, step + 1));
        if (seen != NULL) {
            WM_TRY(observe(trial, heap, seen));
        }
    }
    return WM_OK;
}

wm_status wm_application_run(wm_trial *trial) {
    return simulate(trial, NULL);
}

static double mean(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

/* Observing takes launches and read-backs, so it gets a run of its own. */
wm_status wm_application_setup(wm_trial *trial) {
    const uint64_t moments = (uint64_t)wm_case_integer(trial->problem, "steps") + 1;
    wm_heap *heap = NULL;
    history seen = {0};
    WM_NEW(trial->arena, heap, 1, trial->error);
    WM_NEW(trial->arena, seen.fragmentation, moments, trial->error);
    WM_NEW(trial->arena, seen.blocks, moments, trial->error);
    trial->state = heap;
    WM_TRY(wm_heap_create(trial, heap, application_of(trial)->shape(trial->problem)));
    if (trial->problem->sampled) {
        return WM_OK;
    }
    WM_TRY(wm_application_reset(trial));
    WM_TRY(observe(trial, heap, &seen));
    WM_TRY(simulate(trial, &seen));
    WM_TRY(wm_heap_check_room(trial, heap));
    WM_TRY(wm_trial_series(trial, "fragmentation", seen.fragmentation, seen.count));
    WM_TRY(wm_trial_series(trial, "blocks", seen.blocks, seen.count));
    WM_TRY(wm_trial_metric(trial, "fragmentation_mean", mean(seen.fragmentation, seen.count)));
    return wm_trial_metric(trial, "blocks_mean", mean(seen.blocks, seen.count));
}

wm_status wm_application_finish(wm_trial *trial) {
    WM_TRY(wm_heap_check_room(trial, trial->state));
    WM_TRY(wm_heap_add_effort(trial, trial->state));
    return application_of(trial)->export_outputs(trial, trial->state);
}

void wm_application_reserve(wm_case *problem) {
    const wm_application *application = problem->workload->config;
    wm_heap_reserve(problem, application->shape(problem));
}
