/* The plan for one kernel's static shared arrays. */
#ifndef WM_SCRATCHPAD_KERNEL_H
#define WM_SCRATCHPAD_KERNEL_H

#include "scratchpad/flow.h"

typedef struct {
    wm_flow flow;
    /* All the static arrays. The first flow.array_count share an arena; the rest keep their own
     * declarations, and are listed after it. */
    wm_plan plan;
    uint32_t *variables; /* by buffer */
    uint64_t graph[WM_PLAN_MOST_NODES];
    uint64_t arena_bytes;
    uint32_t region_count;
    bool dynamic; /* it also has dynamic shared memory */
    bool
        launch_sized; /* set by the caller: the arena is to be the launch's dynamic shared memory */
    const char **notes; /* why arrays are kept apart */
    size_t note_count;
} wm_kernel_plan;

typedef struct {
    wm_kernel_plan *items;
    size_t count;
} wm_kernel_plans;

/* Everything lives in the arena. The plan must not be moved afterwards. */
wm_status wm_kernel_plan_analyse(wm_arena *arena, const wm_ptx_module *module,
                                 const wm_ptx_function *kernel, wm_kernel_plan *plan,
                                 wm_error *error);

/* Builds the interference graph from the flow as it now stands, and assigns offsets. */
wm_status wm_kernel_plan_solve(wm_kernel_plan *plan, wm_planner planner, uint64_t steps,
                               wm_error *error);

/* Both, for each kernel of the module. */
wm_status wm_kernel_plans_make(wm_arena *arena, const wm_ptx_module *module, wm_planner planner,
                               uint64_t steps, wm_kernel_plans *plans, wm_error *error);

static inline bool wm_kernel_plan_gains(const wm_kernel_plan *plan) {
    return plan->plan.bytes_after < plan->plan.bytes_before;
}

#endif
