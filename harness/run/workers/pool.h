/* The parent's side of the workers of one device. A crash, a hang or a lost device costs one row:
 * the case goes to a new worker without the variant that was to blame. */
#ifndef WM_RUN_WORKERS_POOL_H
#define WM_RUN_WORKERS_POOL_H

#include "run/config/config.h"

typedef struct {
    wm_device_info *device; /* gets what the workers measure on opening it */
    const wm_jobs *jobs;
    const bool *finished; /* by job: those that need not run */
    wm_case_options options;
    uint32_t workers;
    double timeout; /* seconds that one step of a row may take */
    int signals;    /* a signalfd, which ends the pool when it can be read */
    void *context;
    void (*started)(void *context, const wm_job *job);
    void (*going)(void *context, const wm_job *job,
                  const char *progress); /* at most once a second */
    /* `lines` holds a line of JSON for each row. A failure ends the pool. */
    wm_status (*completed)(void *context, const wm_job *job, const char *lines, wm_error *error);
} wm_pool;

/* Returns when every job has its rows, or a signal is pending. */
wm_status wm_pool_run(const wm_pool *pool, wm_error *error);

#endif
