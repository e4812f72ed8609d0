/* Sets each constant of a card so that the model gives its probe's time. */
#ifndef WM_CALIBRATE_SOLVER_H
#define WM_CALIBRATE_SOLVER_H

#include "result/results.h"
#include "workload/workload.h"

typedef struct {
    double before;
    double seconds;   /* of its probe; NaN if that did not run */
    const char *kept; /* why it is as it was, or NULL */
} wm_settlement;

/* `card` starts as a guess, with the right facts. The settlements, which are in the arena, follow
 * wm_card_constants. */
wm_status wm_calibrate(wm_arena *arena, wm_registry registry, const wm_results *probed,
                       wm_card *card, wm_settlement **settlements, wm_error *error);

#endif
