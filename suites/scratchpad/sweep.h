/* For the references: one stage over a whole image, a row at a time and in parallel. */
#ifndef WM_SUITES_SCRATCHPAD_SWEEP_H
#define WM_SUITES_SCRATCHPAD_SWEEP_H

#include "input/volume.h"

enum {
    WM_SWEEP_REACH = 2
};

typedef struct {
    const void *in[2];
    void *out[2];
    float scale;
} wm_sweep_planes;

typedef struct {
    wm_sweep_planes planes;
    int32_t width;
    int32_t y;
    size_t starts[2 * WM_SWEEP_REACH + 1]; /* of the rows round this one, within its slice */
} wm_sweep_row;

/* The index of the voxel nearest to column x, dy rows below this one. */
static inline size_t wm_sweep_at(const wm_sweep_row *row, int32_t x, int32_t dy) {
    const int32_t column = x < 0 ? 0 : x < row->width ? x : row->width - 1;
    return row->starts[WM_SWEEP_REACH + dy] + (size_t)column;
}

void wm_sweep_image(const wm_volume *volume, void (*stage)(const wm_sweep_row *row),
                    wm_sweep_planes planes);

#endif
