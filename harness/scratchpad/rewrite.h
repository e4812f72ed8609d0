/* Applies plans to the text of a module. */
#ifndef WM_SCRATCHPAD_REWRITE_H
#define WM_SCRATCHPAD_REWRITE_H

#include "scratchpad/kernel.h"

/* Each kernel that gains, or is launch_sized, gets one arena in place of its arrays, and their
 * names become the arena's plus an offset. Every other byte stays as it is, and so do the line
 * numbers. */
wm_status wm_rewrite_module(wm_arena *arena, const wm_ptx_module *module,
                            const wm_kernel_plans *plans, const char **rewritten, wm_error *error);

#endif
