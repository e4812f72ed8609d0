#include "suites/scratchpad/sweep.h"

#include "base/parallel.h"

enum {
    VOXEL_COST = 16
};

typedef struct {
    const wm_volume *volume;
    void (*stage)(const wm_sweep_row *row);
    wm_sweep_planes planes;
} job;

static void sweep_rows(void *context, uint64_t begin, uint64_t end) {
    const job *work = context;
    const int32_t height = (int32_t)work->volume->height;
    wm_sweep_row row = {.planes = work->planes, .width = (int32_t)work->volume->width};
    for (uint64_t line = begin; line < end; line++) {
        row.y = (int32_t)(line % work->volume->height);
        for (int32_t dy = -WM_SWEEP_REACH; dy <= WM_SWEEP_REACH; dy++) {
            const int32_t y = row.y + dy;
            const int32_t nearest = y < 0 ? 0 : y < height ? y : height - 1;
            row.starts[WM_SWEEP_REACH + dy] =
                (line - (uint64_t)row.y + (uint64_t)nearest) * work->volume->width;
        }
        work->stage(&row);
    }
}

void wm_sweep_image(const wm_volume *volume, void (*stage)(const wm_sweep_row *row),
                    wm_sweep_planes planes) {
    job work = {volume, stage, planes};
    wm_parallel_for((uint64_t)volume->height * volume->depth, (uint64_t)volume->width * VOXEL_COST,
                    sweep_rows, &work);
}
