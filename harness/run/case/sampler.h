/* Sampling in rounds: each runs every candidate, in a seeded random order, a few samples each. */
#ifndef WM_RUN_CASE_SAMPLER_H
#define WM_RUN_CASE_SAMPLER_H

#include "result/row.h"
#include "workload/timing.h"

typedef struct {
    /* Takes one sample: the mean time of `repeats` runs of a candidate. */
    wm_status (*take)(void *context, size_t candidate, uint32_t repeats, double *seconds,
                      wm_error *error);
    void (*telemetry)(void *context, wm_telemetry *telemetry); /* may be NULL */
    double (*now)(void *context);                              /* in seconds */
    void *context;
    wm_timing timing;
    uint64_t seed;
    size_t count;                        /* of candidates; the first is the baseline */
    wm_row *rows[WM_LIMIT_VARIANTS];     /* get their time, speed-up and flags */
    bool unbatchable[WM_LIMIT_VARIANTS]; /* it needs restoring before every run */
} wm_sampler;

wm_status wm_sample_rounds(const wm_sampler *sampler, wm_arena *arena, wm_error *error);

#endif
