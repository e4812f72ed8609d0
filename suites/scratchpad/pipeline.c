#include "suites/scratchpad/pipeline.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    MARCHING_WARPS = 48, /* for each SM: three or four waves, so that a partial one costs little */
    SHORTEST_WALK = 48   /* rows */
};

#define AS_ELEMENT(tile) tile,
#define AS_TEXT(tile) " " #tile

const wm_param_spec wm_pipeline_params[WM_PIPELINE_PARAMS] = {
    WM_IMAGE_PARAMS(6144, 288),
    {.name = "tile",
     .least = 1,
     .most = WM_VOLUME_LARGEST_SIDE,
     .gpu_default = PIPELINE_DEFAULT_TILE,
     .cpu_default = PIPELINE_DEFAULT_TILE,
     .help = "the side of a fused kernel's tile, one of" PIPELINE_TILES(AS_TEXT)},
};

static wm_status check_tile(const wm_case *problem) {
    static const int64_t tiles[] = {PIPELINE_TILES(AS_ELEMENT)};
    const int64_t tile = wm_case_integer(problem, "tile");
    for (size_t i = 0; i < WM_COUNT(tiles); i++) {
        if (tile == tiles[i]) {
            return WM_OK;
        }
    }
    return WM_FAIL(problem->error, WM_BAD_INPUT,
                   "tile is %" PRId64 ", and must be one of" PIPELINE_TILES(AS_TEXT), tile);
}

wm_status wm_pipeline_plan(wm_case *problem) {
    const wm_pipeline *pipeline = problem->workload->config;
    wm_pipeline_case *state = NULL;
    WM_TRY(check_tile(problem));
    WM_NEW(problem->arena, state, 1, problem->error);
    WM_TRY(wm_image_case_plan(problem, &state->volume));
    state->slice = (wm_slice){(int32_t)state->volume.width, (int32_t)state->volume.height};
    state->scale = fminf(pipeline->scaled_peak / state->volume.peak, FLT_MAX);
    const uint64_t voxels = wm_volume_voxels(&state->volume);
    for (uint32_t i = 0; i < pipeline->images; i++) {
        wm_case_add_buffer(problem, pipeline->inputs[i], WM_F32, voxels, WM_ROLE_IN);
    }
    for (uint32_t i = 0; i < pipeline->images; i++) {
        wm_case_add_buffer(problem, pipeline->outputs[i], WM_F32, voxels, WM_ROLE_OUT);
    }
    problem->state = state;
    problem->host_bytes = voxels * sizeof(float) * pipeline->planes;
    wm_case_reserve(problem, "unfused", problem->host_bytes);
    problem->bytes = 2.0 * pipeline->images * sizeof(float) * (double)voxels;
    problem->work = (double)voxels;
    problem->work_name = "voxels";
    return WM_OK;
}

wm_status wm_pipeline_fill(wm_case *problem) {
    const wm_pipeline *pipeline = problem->workload->config;
    wm_pipeline_case *state = problem->state;
    for (uint32_t i = 0; i < pipeline->planes; i++) {
        state->planes[i] = wm_arena_take(problem->arena, problem->buffers[0].count, sizeof(float));
        WM_NEED(state->planes[i], problem->error);
    }
    wm_image_case_fill(problem, &state->volume, problem->buffers[0].initial);
    return WM_OK;
}

wm_status wm_pipeline_dump(const wm_case *problem, size_t buffer, const void *data,
                           const char *stem) {
    (void)buffer;
    const wm_pipeline_case *state = problem->state;
    return wm_image_case_dump(problem, &state->volume, data, stem);
}

wm_status wm_pipeline_setup_unfused(wm_trial *trial) {
    const wm_pipeline *pipeline = trial->problem->workload->config;
    wm_address *planes = NULL;
    WM_NEW(trial->arena, planes, pipeline->planes, trial->error);
    for (uint32_t i = 0; i < pipeline->planes; i++) {
        WM_TRY(wm_trial_allocate(trial, "plane", wm_buffer_bytes(&trial->problem->buffers[0]),
                                 &planes[i]));
    }
    trial->state = planes;
    return WM_OK;
}

static wm_shape shape_of(const wm_trial *trial, uint32_t tile_width, uint32_t tile_height,
                         uint32_t block_x, uint32_t block_y) {
    const wm_volume *volume = &((const wm_pipeline_case *)trial->problem->state)->volume;
    wm_shape shape =
        wm_shape_tiled(volume->width, volume->height, tile_width, tile_height, block_x, block_y);
    shape.grid.z = volume->depth;
    return shape;
}

wm_shape wm_pipeline_unfused_shape(const wm_trial *trial) {
    const uint32_t rows = PIPELINE_UNFUSED_THREADS / PIPELINE_ROW;
    return shape_of(trial, PIPELINE_ROW, rows, PIPELINE_ROW, rows);
}

wm_status wm_pipeline_setup_fused(wm_trial *trial) {
    const wm_pipeline *pipeline = trial->problem->workload->config;
    char *kernel = wm_arena_format(trial->arena, "%s_%" PRId64, pipeline->name,
                                   wm_case_integer(trial->problem, "tile"));
    trial->state = kernel;
    uint64_t bytes = 0;
    WM_TRY(wm_layout_read(trial, kernel, &bytes));
    if (bytes > WM_STATIC_SHARED_BYTES) {
        return WM_FAIL(trial->error, WM_SKIPPED,
                       "needs %" PRIu64 " bytes of static shared memory, and the limit is 48 KiB",
                       bytes);
    }
    return WM_OK;
}

/* `walk` is 0 for a kernel that takes none. */
static wm_status launch(wm_trial *trial, const char *kernel, wm_shape shape, uint32_t walk) {
    const wm_pipeline *pipeline = trial->problem->workload->config;
    const wm_pipeline_case *state = trial->problem->state;
    wm_arg arguments[2 * WM_COUNT(pipeline->inputs) + 3];
    size_t count = 0;
    for (; count < 2 * (size_t)pipeline->images; count++) {
        arguments[count] =
            WM_STRUCT(trial->buffers[(count + pipeline->images) % (2 * (size_t)pipeline->images)]);
    }
    arguments[count++] = WM_STRUCT(state->slice);
    arguments[count++] = WM_STRUCT(state->scale);
    arguments[count] = WM_STRUCT(walk);
    return wm_trial_launch(trial, NULL, kernel, shape, arguments, count + (walk != 0));
}

wm_status wm_pipeline_run_fused(wm_trial *trial) {
    const uint32_t tile = (uint32_t)wm_case_integer(trial->problem, "tile");
    return launch(trial, trial->state, shape_of(trial, tile, tile, PIPELINE_THREADS, 1), 0);
}

/* A walk starts with rows that it does not store, so it is as long as a full card allows. */
wm_status wm_pipeline_run_marching(wm_trial *trial) {
    const wm_pipeline *pipeline = trial->problem->workload->config;
    const wm_volume *volume = &((const wm_pipeline_case *)trial->problem->state)->volume;
    const uint32_t width = MARCHING_WIDTH(pipeline->reach);
    const uint64_t strips = wm_divide_up(volume->width, width) * volume->depth;
    const uint64_t walks = wm_max(trial->card->sms * (uint64_t)MARCHING_WARPS / strips, 1);
    const uint32_t walk = (uint32_t)wm_max(wm_divide_up(volume->height, walks), SHORTEST_WALK);
    char kernel[32];
    snprintf(kernel, sizeof kernel, "%s_marching", pipeline->name);
    return launch(trial, kernel, shape_of(trial, width, walk, MARCHING_LANES, 1), walk);
}
