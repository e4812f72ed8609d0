/* What Nsight Compute writes with --csv. */
#ifndef WM_INPUT_NCU_H
#define WM_INPUT_NCU_H

#include "base/arena.h"

/* A metric's sum over all launches. WM_BAD_INPUT if the log lacks it, or a value is no count; the
 * message then holds ncu's own error, if it gave one. */
wm_status wm_ncu_total(wm_arena *arena, const char *log, const char *metric, double *total,
                       wm_error *error);

#endif
