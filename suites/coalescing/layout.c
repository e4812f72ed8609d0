/* coalescing/layout: each particle's squared distance from the origin. */
#include "suites/coalescing/common.h"

enum {
    PARTICLES,
    OUT
};
enum {
    AXES = 3,
    LARGEST_COORDINATE = 2000 /* three squares stay below 2^24 */
};

static wm_status plan(wm_case *problem) {
    const uint64_t count = wm_coalescing_size(problem);
    wm_case_add_buffer(problem, "particles", WM_F32, count * LAYOUT_FIELDS, WM_ROLE_IN);
    wm_case_add_buffer(problem, "out", WM_F32, count, WM_ROLE_OUT);
    wm_coalescing_reserve_array(problem, "soa", LAYOUT_FIELDS);
    problem->bytes = (AXES + 1) * sizeof(float) * (double)count;
    return WM_OK;
}

static wm_status fill(wm_case *problem) {
    wm_coalescing_fill_whole(problem, LARGEST_COORDINATE);
    return WM_OK;
}

static void measure_range(void *context, uint64_t begin, uint64_t end) {
    const wm_buffer *buffers = context;
    for (uint64_t i = begin; i < end; i++) {
        const float *position = (const float *)buffers[PARTICLES].initial + i * LAYOUT_FIELDS;
        float sum = 0;
        for (size_t axis = 0; axis < AXES; axis++) {
            sum += position[axis] * position[axis];
        }
        ((float *)buffers[OUT].expected)[i] = sum;
    }
}

static wm_status reference(wm_case *problem) {
    wm_parallel_for(wm_coalescing_size(problem), LAYOUT_FIELDS, measure_range, problem->buffers);
    return WM_OK;
}

static wm_status run_structs(wm_trial *trial) {
    const uint64_t count = wm_coalescing_size(trial->problem);
    return WM_LAUNCH(trial, "layout_aos", wm_coalescing_threads(count), WM_PTR(trial->buffers[OUT]),
                     WM_PTR(trial->buffers[PARTICLES]), WM_U64(count));
}

static wm_status split(wm_trial *trial) {
    return wm_coalescing_split_fields(trial, trial->buffers[PARTICLES], LAYOUT_FIELDS);
}

static wm_status run_arrays(wm_trial *trial) {
    const wm_coalescing_array *fields = trial->state;
    const uint64_t count = wm_coalescing_size(trial->problem);
    return WM_LAUNCH(trial, "layout_soa", wm_coalescing_threads(count), WM_PTR(trial->buffers[OUT]),
                     WM_PTR(fields->address), WM_U64(count), WM_U64(fields->pitch));
}

static const wm_param_spec params[] = {
    WM_COUNT_PARAM("size", INT64_C(1) << 32, 1 << 24, 1 << 15, "particles")};

static const wm_variant variants[] = {
    {.name = "aos", .idea = "an array of structs", .image = WM_MOVES_IMAGE, .run = run_structs},
    {.name = "soa",
     .idea = "an array for each field, so that unused fields are not fetched",
     .image = WM_MOVES_IMAGE,
     .setup = split,
     .run = run_arrays},
};

const wm_workload wm_coalescing_layout = {
    .name = "coalescing/layout",
    .control = "aos",
    .summary = "reads three of each particle's eight fields",
    WM_TABLES(params, variants),
    .plan = plan,
    .fill = fill,
    .reference = reference,
};
