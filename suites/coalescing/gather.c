/* coalescing/gather: out[i] = table[indices[i]], for a random half of the table. */
#include "base/random.h"
#include "suites/coalescing/common.h"

/* indices[i] is sorted[ranks[i]]. */
enum {
    TABLE,
    INDICES,
    SORTED,
    RANKS,
    OUT
};
enum {
    SPREAD = 2 /* entries of the table for each that is read */
};

static wm_status plan(wm_case *problem) {
    const uint64_t count = wm_coalescing_size(problem);
    wm_case_add_buffer(problem, "table", WM_F32, count * SPREAD, WM_ROLE_IN);
    wm_case_add_buffer(problem, "indices", WM_U32, count, WM_ROLE_IN);
    wm_case_add_buffer(problem, "sorted", WM_U32, count, WM_ROLE_IN);
    wm_case_add_buffer(problem, "ranks", WM_U32, count, WM_ROLE_IN);
    wm_case_add_buffer(problem, "out", WM_F32, count, WM_ROLE_OUT);
    wm_coalescing_reserve_array(problem, "sorted", 1);
    problem->bytes = 3.0 * sizeof(float) * (double)count;
    return WM_OK;
}

static wm_status fill(wm_case *problem) {
    const uint64_t count = wm_coalescing_size(problem);
    uint32_t *indices = problem->buffers[INDICES].initial;
    uint32_t *sorted = problem->buffers[SORTED].initial;
    uint32_t *ranks = problem->buffers[RANKS].initial;
    wm_random random = wm_random_start(problem->seed, INDICES);
    wm_case_fill_random(problem, TABLE, -1, 1);
    wm_random_permutation(&random, ranks, count);
    for (uint64_t i = 0; i < count; i++) {
        sorted[i] = (uint32_t)(i * SPREAD + wm_random_below(&random, SPREAD));
    }
    for (uint64_t i = 0; i < count; i++) {
        indices[i] = sorted[ranks[i]];
    }
    return WM_OK;
}

static void look_up_range(void *context, uint64_t begin, uint64_t end) {
    const wm_buffer *buffers = context;
    const float *table = buffers[TABLE].initial;
    const uint32_t *indices = buffers[INDICES].initial;
    for (uint64_t i = begin; i < end; i++) {
        ((float *)buffers[OUT].expected)[i] = table[indices[i]];
    }
}

static wm_status reference(wm_case *problem) {
    wm_parallel_for(wm_coalescing_size(problem), 4, look_up_range, problem->buffers);
    return WM_OK;
}

static wm_status gather(wm_trial *trial, wm_address to, wm_address table, size_t indices) {
    const uint64_t count = wm_coalescing_size(trial->problem);
    return WM_LAUNCH_FROM(trial, WM_MOVES_IMAGE, "gather", wm_coalescing_threads(count), WM_PTR(to),
                          WM_PTR(table), WM_PTR(trial->buffers[indices]), WM_U64(count));
}

static wm_status run_random(wm_trial *trial) {
    return gather(trial, trial->buffers[OUT], trial->buffers[TABLE], INDICES);
}

static wm_status set_up_sorted(wm_trial *trial) {
    return wm_coalescing_make_array(trial, "sorted_out", 1);
}

static wm_status run_sorted(wm_trial *trial) {
    const wm_coalescing_array *values = trial->state;
    return gather(trial, values->address, trial->buffers[TABLE], SORTED);
}

static wm_status restore_order(wm_trial *trial) {
    const wm_coalescing_array *values = trial->state;
    return gather(trial, trial->buffers[OUT], values->address, RANKS);
}

static const wm_param_spec params[] = {
    WM_COUNT_PARAM("size", 1 << 30, 1 << 24, 1 << 16, "indices; the table is twice as long")};

static const wm_variant variants[] = {
    {.name = "random", .idea = "take the indices as they come", .run = run_random},
    {.name = "sorted",
     .idea = "keep the indices, and so the results, in rising order",
     .setup = set_up_sorted,
     .run = run_sorted,
     .finish = restore_order},
};

const wm_workload wm_coalescing_gather = {
    .name = "coalescing/gather",
    .control = "random",
    .summary = "looks indices up in a table",
    WM_TABLES(params, variants),
    .plan = plan,
    .fill = fill,
    .reference = reference,
};
