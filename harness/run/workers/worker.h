/* A worker process: opens one device and runs the cases that its parent sends. */
#ifndef WM_RUN_WORKERS_WORKER_H
#define WM_RUN_WORKERS_WORKER_H

#include "run/config/config.h"

#include <stdatomic.h>

/* In memory that both share, so that the parent knows whom to blame for a crash or a hang. */
typedef struct {
    atomic_int_least32_t row; /* or WM_NO_VARIANT */
    atomic_uint_least64_t steps;
    /* How far the step has come. The worker writes the text that is not `current`; both always end.
     */
    char progress[2][160];
    atomic_uint current;
} wm_heartbeat;

typedef struct {
    uint32_t job;
    uint32_t row_count;
    bool unsampled;
    wm_exclusion exclusions[WM_LIMIT_VARIANTS]; /* only those of its rows are sent */
} wm_request;

static inline size_t wm_request_bytes(size_t row_count) {
    return offsetof(wm_request, exclusions) + row_count * sizeof(wm_exclusion);
}

/* With WM_OK, a second message follows: the rows, a line of JSON each. Otherwise the worker ends.
 */
typedef struct {
    wm_status status;
    bool opened;
    wm_error error;
    wm_device_info device; /* with what was measured on opening it */
} wm_reply;

typedef struct {
    const wm_device_info *device;
    const wm_jobs *jobs;
    wm_case_options options;
    wm_heartbeat *heartbeat;
} wm_worker;

/* The body of the process; `context` is a wm_worker. */
void wm_worker_serve(void *context, int channel);

/* The rows as lines of JSON, in the arena. */
wm_status wm_rows_to_lines(wm_arena *arena, const wm_case_rows *rows, char **lines,
                           wm_error *error);

#endif
