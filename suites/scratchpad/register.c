/* scratchpad/register: one demons step between an image and a warped copy of it. */
#include "suites/registry.h"
#include "suites/scratchpad/pipeline.h"
#include "suites/scratchpad/sweep.h"

#include <stdlib.h>

enum {
    FIXED,
    MOVING,
    FIELD_X,
    FIELD_Y
};
enum {
    PLANES = 2,
    WAVELENGTH = 64 /* of the warp, in pixels */
};

static const wm_pipeline pipeline = {.name = "register",
                                     .inputs = {"fixed", "moving"},
                                     .outputs = {"field_x", "field_y"},
                                     .images = 2,
                                     .planes = PLANES,
                                     .reach = REGISTER_REACH,
                                     .scaled_peak = 1};

/* A triangular wave from 0 to 1. */
static float wave(int32_t place) {
    return (float)abs(2 * (place % WAVELENGTH) - WAVELENGTH) / WAVELENGTH;
}

/* Samples the image up to a pixel to the right and below. */
static void warp(const wm_sweep_row *row) {
    const float *image = row->planes.in[0];
    float *moved = row->planes.out[0];
    const float right = wave(row->y);
    for (int32_t x = 0; x < row->width; x++) {
        float rows[2];
        for (int32_t dy = 0; dy < 2; dy++) {
            rows[dy] = (1 - right) * image[wm_sweep_at(row, x, dy)] +
                       right * image[wm_sweep_at(row, x + 1, dy)];
        }
        moved[wm_sweep_at(row, x, 0)] = (1 - wave(x)) * rows[0] + wave(x) * rows[1];
    }
}

static wm_status fill(wm_case *problem) {
    const wm_pipeline_case *state = problem->state;
    WM_TRY(wm_pipeline_fill(problem));
    wm_sweep_image(
        &state->volume, warp,
        (wm_sweep_planes){{problem->buffers[FIXED].initial}, {problem->buffers[MOVING].initial}});
    return WM_OK;
}

/* Both planes, by the square filter with these taps along each side. */
static inline void convolve(const wm_sweep_row *row, const double *taps, int32_t reach) {
    for (size_t plane = 0; plane < 2; plane++) {
        const float *in = row->planes.in[plane];
        float *out = row->planes.out[plane];
        for (int32_t x = 0; x < row->width; x++) {
            double sum = 0;
            for (int32_t dy = -reach; dy <= reach; dy++) {
                double line = 0;
                for (int32_t dx = -reach; dx <= reach; dx++) {
                    line += taps[reach + dx] * (double)in[wm_sweep_at(row, x + dx, dy)];
                }
                sum += taps[reach + dy] * line;
            }
            out[wm_sweep_at(row, x, 0)] = (float)(sum * (double)row->planes.scale);
        }
    }
}

static void smooth_images(const wm_sweep_row *row) {
    convolve(row, (const double[]){0.25, 0.5, 0.25}, 1);
}

static void smooth_field(const wm_sweep_row *row) {
    convolve(row, (const double[]){0.0625, 0.25, 0.375, 0.25, 0.0625}, 2);
}

static double mean_at(const wm_sweep_row *row, int32_t x, int32_t dy) {
    const float *fixed = row->planes.in[0];
    const float *moving = row->planes.in[1];
    return ((double)fixed[wm_sweep_at(row, x, dy)] + (double)moving[wm_sweep_at(row, x, dy)]) / 2;
}

static void find_force(const wm_sweep_row *row) {
    const float *fixed = row->planes.in[0];
    const float *moving = row->planes.in[1];
    float *force_x = row->planes.out[0];
    float *force_y = row->planes.out[1];
    for (int32_t x = 0; x < row->width; x++) {
        const size_t own = wm_sweep_at(row, x, 0);
        const double across = (mean_at(row, x + 1, 0) - mean_at(row, x - 1, 0)) / 2;
        const double down = (mean_at(row, x, 1) - mean_at(row, x, -1)) / 2;
        const double gap = (double)fixed[own] - (double)moving[own];
        const double norm = across * across + down * down + gap * gap + (double)REGISTER_DAMPING;
        force_x[own] = (float)(gap * across / norm);
        force_y[own] = (float)(gap * down / norm);
    }
}

static wm_status reference(wm_case *problem) {
    const wm_pipeline_case *state = problem->state;
    wm_buffer *buffers = problem->buffers;
    void *const *planes = state->planes;
    void *const field[] = {buffers[FIELD_X].expected, buffers[FIELD_Y].expected};
    wm_sweep_image(&state->volume, smooth_images,
                   (wm_sweep_planes){{buffers[FIXED].initial, buffers[MOVING].initial},
                                     {field[0], field[1]},
                                     state->scale});
    wm_sweep_image(&state->volume, find_force,
                   (wm_sweep_planes){{field[0], field[1]}, {planes[0], planes[1]}});
    wm_sweep_image(&state->volume, smooth_field,
                   (wm_sweep_planes){{planes[0], planes[1]}, {field[0], field[1]}, 1});
    /* The mismatch and the slopes carry at most 32 roundings of 2^-24 between them. The force
     * changes at most 1 / sqrt(damping) = 32 times as fast as they do; smoothing is a mean. */
    buffers[FIELD_X].atol = buffers[FIELD_Y].atol = 32 * 0x1p-24 * 32;
    return WM_OK;
}

/* The stages write to the scratch planes and to the outputs in turn. */
static wm_status run_unfused(wm_trial *trial) {
    static const char *const kernels[] = {"register_soften", "register_force", "register_rows",
                                          "register_columns"};
    const wm_pipeline_case *state = trial->problem->state;
    const wm_address *from = &trial->buffers[FIXED];
    for (size_t i = 0; i < WM_COUNT(kernels); i++) {
        const wm_address *to = i % 2 == 0 ? trial->state : &trial->buffers[FIELD_X];
        WM_TRY(WM_LAUNCH(trial, kernels[i], wm_pipeline_unfused_shape(trial), WM_PTR(to[0]),
                         WM_PTR(to[1]), WM_PTR(from[0]), WM_PTR(from[1]), WM_STRUCT(state->slice),
                         WM_F32(state->scale)));
        from = to;
    }
    return WM_OK;
}

static const wm_variant variants[] = {WM_PIPELINE_VARIANTS("register", run_unfused)};

const wm_workload wm_scratchpad_register = {
    .name = "scratchpad/register",
    .control = "separate",
    .summary = "takes one step of demons registration on each slice of an image",
    .fill = fill,
    WM_PIPELINE_FIELDS,
};
