/* Which loads give values that decide an address or a branch. */
#ifndef WM_PTX_ANALYSIS_STEERING_H
#define WM_PTX_ANALYSIS_STEERING_H

#include "ptx/analysis/reach.h"

/* Each has the bits of those before it. */
typedef enum {
    WM_STEERS_NOTHING = 0,
    WM_STEERS_ADDRESS = 1,
    WM_STEERS_BRANCH = 3
} wm_steering;

/* Sets (*steering)[f][i] to the wm_steering of what instruction i of a reached function f loads. It
 * errs towards more: shared memory, local memory and the parameters of calls each count as one
 * variable. */
wm_status wm_ptx_find_steering(wm_arena *arena, const wm_ptx_module *module,
                               const wm_ptx_reach *reach, uint8_t ***steering, wm_error *error);

#endif
