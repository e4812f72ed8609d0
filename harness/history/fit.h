/* Levels and ramps through noisy readings. */
#ifndef WM_HISTORY_FIT_H
#define WM_HISTORY_FIT_H

#include "history/changes.h"

typedef struct {
    double level; /* a logarithm */
    double doubt; /* the most that noise could make of the jump from the reading before */
} wm_fitted;

/* Fills in one for each reading. Too few to know their noise are given one level. */
wm_status wm_fit_readings(wm_arena *arena, const wm_reading *readings, size_t count,
                          wm_sensitivity sensitivity, wm_fitted *fitted, wm_error *error);

#endif
