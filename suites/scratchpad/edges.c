/* scratchpad/edges: Canny's detector. The output is the gradient's magnitude on an edge, and 0
 * elsewhere. After one rounding of the input all is integer, so it must match exactly. */
#include "suites/registry.h"
#include "suites/scratchpad/pipeline.h"
#include "suites/scratchpad/sweep.h"

#include <math.h>
#include <stdlib.h>

enum {
    IN,
    OUT
};
enum {
    FIRST,
    SECOND,
    DIRECTIONS,
    PLANES
};

static const wm_pipeline pipeline = {.name = "edges",
                                     .inputs = {"image"},
                                     .outputs = {"edges"},
                                     .images = 1,
                                     .planes = PLANES,
                                     .reach = EDGES_REACH,
                                     .scaled_peak = EDGES_LEVELS};

typedef struct {
    int16_t dx;
    int16_t dy;
} heading;

static void quantise(const wm_sweep_row *row) {
    const float *image = row->planes.in[0];
    int32_t *levels = row->planes.out[0];
    for (int32_t x = 0; x < row->width; x++) {
        const size_t own = wm_sweep_at(row, x, 0);
        levels[own] = (int32_t)lrintf(image[own] * row->planes.scale);
    }
}

static void smooth(const wm_sweep_row *row) {
    static const int32_t taps[] = {1, 4, 6, 4, 1};
    const int32_t *levels = row->planes.in[0];
    int32_t *smoothed = row->planes.out[0];
    for (int32_t x = 0; x < row->width; x++) {
        int32_t sum = 0;
        for (int32_t j = 0; j < 5; j++) {
            for (int32_t i = 0; i < 5; i++) {
                sum += taps[j] * taps[i] * levels[wm_sweep_at(row, x + i - 2, j - 2)];
            }
        }
        smoothed[wm_sweep_at(row, x, 0)] = sum;
    }
}

/* A component counts if it is more than tan 22.5 degrees of the other. */
static heading heading_of(int64_t across, int64_t down) {
    if (llabs(down) * EDGES_TANGENT_UNIT <= llabs(across) * EDGES_TANGENT) {
        return (heading){1, 0};
    }
    const bool slanted = llabs(across) * EDGES_TANGENT_UNIT > llabs(down) * EDGES_TANGENT;
    return (heading){(int16_t)(!slanted ? 0 : across * down > 0 ? 1 : -1), 1};
}

static void find_gradient(const wm_sweep_row *row) {
    const int32_t *image = row->planes.in[0];
    int32_t *magnitudes = row->planes.out[0];
    heading *headings = row->planes.out[1];
    for (int32_t x = 0; x < row->width; x++) {
        int32_t across = 0;
        int32_t down = 0;
        for (int32_t dy = -1; dy <= 1; dy++) {
            for (int32_t dx = -1; dx <= 1; dx++) {
                const int32_t value = image[wm_sweep_at(row, x + dx, dy)];
                across += dx * (2 - dy * dy) * value;
                down += dy * (2 - dx * dx) * value;
            }
        }
        magnitudes[wm_sweep_at(row, x, 0)] = abs(across) + abs(down);
        headings[wm_sweep_at(row, x, 0)] = heading_of(across, down);
    }
}

static void keep_ridges(const wm_sweep_row *row) {
    const int32_t *magnitudes = row->planes.in[0];
    const heading *headings = row->planes.in[1];
    int32_t *ridges = row->planes.out[0];
    for (int32_t x = 0; x < row->width; x++) {
        const size_t own = wm_sweep_at(row, x, 0);
        const heading way = headings[own];
        const bool beaten = magnitudes[wm_sweep_at(row, x - way.dx, -way.dy)] >= magnitudes[own] ||
                            magnitudes[wm_sweep_at(row, x + way.dx, way.dy)] > magnitudes[own];
        ridges[own] = beaten ? 0 : magnitudes[own];
    }
}

static void keep_edges(const wm_sweep_row *row) {
    const int32_t *ridges = row->planes.in[0];
    float *edges = row->planes.out[0];
    for (int32_t x = 0; x < row->width; x++) {
        const size_t own = wm_sweep_at(row, x, 0);
        bool supported = false;
        for (int32_t dy = -1; dy <= 1 && ridges[own] >= EDGES_WEAK; dy++) {
            for (int32_t dx = -1; dx <= 1; dx++) {
                supported |= ridges[wm_sweep_at(row, x + dx, dy)] >= EDGES_STRONG;
            }
        }
        edges[own] = supported ? (float)ridges[own] : 0;
    }
}

static wm_status reference(wm_case *problem) {
    const wm_pipeline_case *state = problem->state;
    const wm_volume *volume = &state->volume;
    void *const *planes = state->planes;
    wm_sweep_image(
        volume, quantise,
        (wm_sweep_planes){{problem->buffers[IN].initial}, {planes[FIRST]}, state->scale});
    wm_sweep_image(volume, smooth, (wm_sweep_planes){{planes[FIRST]}, {planes[SECOND]}});
    wm_sweep_image(volume, find_gradient,
                   (wm_sweep_planes){{planes[SECOND]}, {planes[FIRST], planes[DIRECTIONS]}});
    wm_sweep_image(volume, keep_ridges,
                   (wm_sweep_planes){{planes[FIRST], planes[DIRECTIONS]}, {planes[SECOND]}});
    wm_sweep_image(volume, keep_edges,
                   (wm_sweep_planes){{planes[SECOND]}, {problem->buffers[OUT].expected}});
    return WM_OK;
}

static wm_status describe(wm_trial *trial, const void *const *outputs) {
    const float *edges = outputs[OUT];
    uint64_t count = 0;
    for (uint64_t i = 0; i < trial->problem->buffers[OUT].count; i++) {
        count += edges[i] > 0;
    }
    return wm_trial_metric(trial, "edge_voxels", (double)count);
}

static wm_status run_unfused(wm_trial *trial) {
    const wm_pipeline_case *state = trial->problem->state;
    const wm_address *planes = trial->state;
    const wm_shape shape = wm_pipeline_unfused_shape(trial);
    const wm_arg first = WM_PTR(planes[FIRST]);
    const wm_arg second = WM_PTR(planes[SECOND]);
    const wm_arg directions = WM_PTR(planes[DIRECTIONS]);
    const wm_arg slice = WM_STRUCT(state->slice);
    WM_TRY(WM_LAUNCH(trial, "edges_rows", shape, first, WM_PTR(trial->buffers[IN]), slice,
                     WM_F32(state->scale)));
    WM_TRY(WM_LAUNCH(trial, "edges_columns", shape, second, first, slice));
    WM_TRY(WM_LAUNCH(trial, "edges_gradient", shape, first, directions, second, slice));
    WM_TRY(WM_LAUNCH(trial, "edges_thin", shape, second, first, directions, slice));
    return WM_LAUNCH(trial, "edges_threshold", shape, WM_PTR(trial->buffers[OUT]), second, slice);
}

static const wm_variant variants[] = {WM_PIPELINE_VARIANTS("edges", run_unfused)};

const wm_workload wm_scratchpad_edges = {
    .name = "scratchpad/edges",
    .control = "separate",
    .summary = "finds the edges in each slice of an image, by Canny's method",
    .fill = wm_pipeline_fill,
    .describe = describe,
    WM_PIPELINE_FIELDS,
};
