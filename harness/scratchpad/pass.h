/* The scratchpad pass: lets static shared arrays that are never live together share storage. */
#ifndef WM_SCRATCHPAD_PASS_H
#define WM_SCRATCHPAD_PASS_H

#include "base/arena.h"

typedef enum {
    WM_PLANNER_COLOURED,
    WM_PLANNER_PACKED
} wm_planner;

/* Rewrites every kernel that gains, and keeps the line numbers. The result lives in the arena.
 * WM_BAD_INPUT names `name` and the line of PTX that does not parse. */
wm_status wm_scratchpad_rewrite(wm_arena *arena, const char *name, const char *ptx,
                                wm_planner planner, bool adds_barriers, const char **rewritten,
                                wm_error *error);

#endif
