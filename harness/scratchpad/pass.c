#include "scratchpad/pass.h"

#include "scratchpad/insert.h"
#include "scratchpad/rewrite.h"

wm_status wm_scratchpad_rewrite(wm_arena *arena, const char *name, const char *ptx,
                                wm_planner planner, bool adds_barriers, const char **rewritten,
                                wm_error *error) {
    wm_ptx_module module;
    wm_kernel_plans plans;
    WM_TRY(wm_ptx_parse(arena, name, ptx, &module, error));
    if (adds_barriers) {
        wm_barrier_notes notes;
        WM_TRY(wm_barriers_insert(arena, &module, planner, WM_PLAN_KERNEL_STEPS, &notes, error));
    }
    WM_TRY(wm_kernel_plans_make(arena, &module, planner, WM_PLAN_KERNEL_STEPS, &plans, error));
    return wm_rewrite_module(arena, &module, &plans, rewritten, error);
}
