/* The scratchpad pass on a user's .cu or .ptx file. */
#ifndef WM_SCRATCHPAD_SOURCE_H
#define WM_SCRATCHPAD_SOURCE_H

#include "scratchpad/insert.h"
#include "scratchpad/rewrite.h"

typedef struct {
    wm_arena *arena;
    wm_error *error;
    const char *path;
    wm_planner planner;
    uint64_t steps;
    uint64_t arch; /* 0: the oldest that takes the file */
    const char **flags;
    bool adds_barriers;

    /* Set by wm_plan_source. */
    wm_ptx_module module;
    wm_barrier_notes barriers;
    wm_kernel_plans kernels;
    const char *rewritten;
} wm_planning;

wm_status wm_plan_source(wm_planning *work);

#endif
