/* scratchpad/denoise: anisotropic diffusion, which smooths noise and keeps edges. */
#include "suites/registry.h"
#include "suites/scratchpad/pipeline.h"
#include "suites/scratchpad/sweep.h"

enum {
    IN,
    OUT
};
enum {
    EASE,
    SPARE,
    PLANES
};

static const wm_pipeline pipeline = {.name = "denoise",
                                     .inputs = {"image"},
                                     .outputs = {"denoised"},
                                     .images = 1,
                                     .planes = PLANES,
                                     .reach = DENOISE_REACH,
                                     .scaled_peak = 0.5F / DENOISE_CONTRAST};

static void find_conductance(const wm_sweep_row *row) {
    const float *image = row->planes.in[0];
    float *ease = row->planes.out[0];
    const double scale = (double)row->planes.scale;
    for (int32_t x = 0; x < row->width; x++) {
        const double across =
            (double)image[wm_sweep_at(row, x + 1, 0)] - (double)image[wm_sweep_at(row, x - 1, 0)];
        const double down =
            (double)image[wm_sweep_at(row, x, 1)] - (double)image[wm_sweep_at(row, x, -1)];
        ease[wm_sweep_at(row, x, 0)] =
            (float)(1 / (1 + scale * scale * (across * across + down * down)));
    }
}

/* A step is a weighted mean of a pixel and its four neighbours. */
static void take_step(const wm_sweep_row *row) {
    const float *image = row->planes.in[0];
    const float *ease = row->planes.in[1];
    float *next = row->planes.out[0];
    for (int32_t x = 0; x < row->width; x++) {
        const size_t own = wm_sweep_at(row, x, 0);
        const size_t others[] = {wm_sweep_at(row, x - 1, 0), wm_sweep_at(row, x + 1, 0),
                                 wm_sweep_at(row, x, -1), wm_sweep_at(row, x, 1)};
        double kept = 1;
        double sum = 0;
        for (size_t i = 0; i < WM_COUNT(others); i++) {
            const double weight =
                (double)DENOISE_RATE * ((double)ease[own] + (double)ease[others[i]]) / 2;
            kept -= weight;
            sum += weight * (double)image[others[i]];
        }
        next[own] = (float)(sum + kept * (double)image[own]);
    }
}

static wm_status reference(wm_case *problem) {
    const wm_pipeline_case *state = problem->state;
    const void *from = problem->buffers[IN].initial;
    for (int left = DENOISE_STEPS; left > 0; left--) {
        void *to = left % 2 == 1 ? problem->buffers[OUT].expected : state->planes[SPARE];
        wm_sweep_image(&state->volume, find_conductance,
                       (wm_sweep_planes){{from}, {state->planes[EASE]}, state->scale});
        wm_sweep_image(&state->volume, take_step,
                       (wm_sweep_planes){{from, state->planes[EASE]}, {to}});
        from = to;
    }
    /* A step adds at most 8 roundings of the peak, 2^-24 each, and through the conductance it may
     * multiply an earlier error by 16. */
    problem->buffers[OUT].atol = 8 * 0x1p-24 * (1 + 16 + 16 * 16) * (double)state->volume.peak;
    return WM_OK;
}

static wm_status run_unfused(wm_trial *trial) {
    const wm_pipeline_case *state = trial->problem->state;
    const wm_address *planes = trial->state;
    const wm_shape shape = wm_pipeline_unfused_shape(trial);
    wm_address from = trial->buffers[IN];
    for (int left = DENOISE_STEPS; left > 0; left--) {
        const wm_address to = left % 2 == 1 ? trial->buffers[OUT] : planes[SPARE];
        WM_TRY(WM_LAUNCH(trial, "denoise_conductance", shape, WM_PTR(planes[EASE]), WM_PTR(from),
                         WM_STRUCT(state->slice), WM_F32(state->scale)));
        WM_TRY(WM_LAUNCH(trial, "denoise_diffuse", shape, WM_PTR(to), WM_PTR(from),
                         WM_PTR(planes[EASE]), WM_STRUCT(state->slice)));
        from = to;
    }
    return WM_OK;
}

static const wm_variant variants[] = {WM_PIPELINE_VARIANTS("denoise", run_unfused)};

const wm_workload wm_scratchpad_denoise = {
    .name = "scratchpad/denoise",
    .control = "separate",
    .summary = "denoises each slice of an image by anisotropic diffusion",
    .fill = wm_pipeline_fill,
    WM_PIPELINE_FIELDS,
};
