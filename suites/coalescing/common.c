#include "suites/coalescing/common.h"

#include "base/random.h"
#include "locality/figures.h"

wm_status wm_coalescing_describe(wm_trial *trial, const void *const *outputs) {
    const wm_case *problem = trial->problem;
    wm_job job = {.workload = problem->workload, .params = *problem->params};
    wm_locality_case profile;
    (void)outputs;
    if (!wm_device_can(&trial->device->info, WM_CAN_COUNT)) {
        return WM_OK;
    }
    wm_variant_set_add(&job.variants, (size_t)(trial->variant - problem->workload->variants));
    wm_status status = wm_locality_profile(&job, &trial->device->info, problem->seed,
                                           WM_LOCALITY_BUDGET, NULL, &profile, trial->error);
    if (status == WM_OK && profile.rows[0].status == WM_OK) {
        const double rate =
            wm_locality_summarise(profile.rows[0].kernels, profile.rows[0].kernel_count)
                .all.l1_hit_rate;
        status = isnan(rate) ? WM_OK : wm_trial_metric(trial, WM_STATIC_L1_METRIC, rate);
    }
    wm_locality_free(&profile);
    return status;
}

static bool is_read(const wm_buffer *buffer) {
    return buffer->role == WM_ROLE_IN || buffer->role == WM_ROLE_INOUT;
}

void wm_coalescing_count_bytes(wm_case *problem) {
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        const int passes = (buffer->role != WM_ROLE_SCRATCH) + (buffer->role == WM_ROLE_INOUT);
        problem->bytes += passes * (double)wm_buffer_bytes(buffer);
    }
}

typedef struct {
    float *values;
    uint64_t stream;
    uint32_t limit;
} whole_fill;

static void fill_range(void *context, uint64_t begin, uint64_t end) {
    const whole_fill *fill = context;
    for (uint64_t i = begin; i < end; i++) {
        wm_random random = {wm_mix(fill->stream + i)};
        fill->values[i] =
            (float)wm_random_below(&random, 2 * (uint64_t)fill->limit + 1) - (float)fill->limit;
    }
}

void wm_coalescing_fill_whole(const wm_case *problem, uint32_t limit) {
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        if (buffer->type == WM_F32 && is_read(buffer)) {
            whole_fill fill = {buffer->initial, wm_random_start(problem->seed, i).state, limit};
            wm_parallel_for(buffer->count, 16, fill_range, &fill);
        }
    }
}

wm_shape wm_coalescing_threads(uint64_t items) {
    return wm_shape_linear(items, COALESCING_THREADS, COALESCING_THREADS);
}

wm_shape wm_coalescing_warps(uint64_t items) {
    return wm_shape_tiled(items, 1, COALESCING_WARPS, 1, COALESCING_WARP, COALESCING_WARPS);
}

wm_shape wm_coalescing_square(uint64_t side) {
    return wm_shape_tiled(side, side, COALESCING_WARP, COALESCING_WARPS, COALESCING_WARP,
                          COALESCING_WARPS);
}

wm_status wm_coalescing_pick(wm_trial *trial, wm_address to, wm_address from, uint64_t stride,
                             uint64_t offset) {
    const uint64_t count = wm_coalescing_size(trial->problem);
    return WM_LAUNCH_FROM(trial, WM_MOVES_IMAGE, "pick", wm_coalescing_threads(count), WM_PTR(to),
                          WM_PTR(from), WM_U64(count), WM_U32(stride), WM_U32(offset));
}

void wm_coalescing_reserve_array(wm_case *problem, const char *variant, uint64_t rows) {
    wm_case_reserve(problem, variant,
                    rows * wm_round_up(wm_coalescing_size(problem), COALESCING_WARP) *
                        sizeof(float));
}

wm_status wm_coalescing_make_array(wm_trial *trial, const char *name, uint64_t rows) {
    wm_coalescing_array *array = NULL;
    WM_NEW(trial->arena, array, 1, trial->error);
    array->pitch = wm_round_up(wm_coalescing_size(trial->problem), COALESCING_WARP);
    trial->state = array;
    return wm_trial_allocate(trial, name, rows * array->pitch * sizeof(float), &array->address);
}

wm_status wm_coalescing_split_fields(wm_trial *trial, wm_address records, uint64_t fields) {
    WM_TRY(wm_coalescing_make_array(trial, "fields", fields));
    const wm_coalescing_array *array = trial->state;
    for (uint64_t field = 0; field < fields; field++) {
        WM_TRY(wm_coalescing_pick(trial, array->address + field * array->pitch * sizeof(float),
                                  records, fields, field));
    }
    return WM_OK;
}
