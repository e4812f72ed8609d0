/* What the estimator is asked for, and what it gives. */
#ifndef WM_MODEL_COST_H
#define WM_MODEL_COST_H

#include "model/coverage.h"
#include "model/demand.h"

typedef enum {
    WM_COUNT_ONLY,
    WM_ESTIMATE, /* each launch that is measured */
    /* These run a sample of each such launch's blocks, and no other launch, so outputs are wrong.
     */
    WM_SAMPLE_BLANK, /* all memory stays zero, whatever the host writes */
    WM_SAMPLE_FILLED
} wm_emulation;

/* Which blocks are watched, where all of them run. */
typedef enum {
    WM_WATCH_FIRST, /* all of each kernel's first WM_LIMIT_WATCHED_INSTRUCTIONS, and then a sample
                     */
    WM_WATCH_ALL,
    WM_WATCH_SAMPLE,
    WM_WATCH_NONE /* so there are only outputs */
} wm_watching;

/* Seconds on a timed device, and NaN on emu; the rest on emu, and zeros elsewhere. */
typedef struct {
    double seconds;
    wm_counts counts;
    wm_machine_counts machine; /* these two hold unless something is `unestimated` */
    wm_prediction predicted;
    double steps; /* warp instructions */
    double watched_steps;
} wm_cost;

/* An instruction's part in a cost. */
typedef struct {
    const wm_ptx_instruction *instruction; /* NULL if it did not run */
    wm_counts counts;
    double seconds;     /* of the estimate */
    const char *kernel; /* in a device's trace: that first ran it */
} wm_site_cost;

typedef struct {
    wm_cost whole;
    wm_site_cost *sites;
    size_t site_count;
    bool repeatable; /* these two as in wm_emu_totals */
    wm_touches touches;
} wm_launch_cost;

/* Hears all that a launch's estimate is made from, which lasts only for the call. */
typedef struct {
    void (*hear)(void *context, const wm_code *code, const wm_profile *profile); /* may be NULL */
    void *context;
} wm_profile_listener;

/* What decides the addresses and branches of the work that is measured, besides its arguments. */
typedef enum {
    WM_ON_NOTHING,
    WM_ON_INPUTS,
    WM_ON_RESULTS
} wm_dependence;

typedef struct {
    wm_dependence dependence;    /* of the case, as far as it has been estimated */
    bool steers_itself;          /* a launch is steered by memory that it also writes */
    wm_error dependent;          /* how it depends on results */
    const char *unestimated;     /* why some launch that was to be estimated was not */
    wm_demand demand;            /* of the latest one that was */
    wm_workings workings;        /* of the work that was last measured */
    const wm_coverage *coverage; /* the same */
} wm_estimate_notes;

#endif
