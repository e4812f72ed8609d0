/* Whether a run's stores would fill a buffer, from a sample of its blocks. It judges only where
 * every block of the sample stores about as much, since then the rest do too. */
#ifndef WM_MODEL_COVERAGE_H
#define WM_MODEL_COVERAGE_H

#include "emu/emu.h"

/* Starts as {0}, with an arena. */
typedef struct {
    wm_arena *arena;
    struct wm_stores *buffers;
    size_t count;
    uint64_t blocks; /* of the launch's sample so far */
} wm_coverage;

/* A store or an atomic of the block that runs. */
void wm_coverage_hear(wm_coverage *coverage, const wm_emu_request *request);

/* That block stands for `weight`, and may be the grid's first or last. */
void wm_coverage_end_block(wm_coverage *coverage, double weight, bool first, bool last);

/* Unless it is `kept`, the sample is forgotten. */
void wm_coverage_end_launch(wm_coverage *coverage, bool kept);

/* Something else writes to the buffer. */
void wm_coverage_excuse(wm_coverage *coverage, uint32_t buffer);

/* WM_WRONG says how much is missing. */
wm_status wm_coverage_check(const wm_coverage *coverage, uint32_t buffer, const char *name,
                            uint64_t bytes, wm_error *error);

#endif
