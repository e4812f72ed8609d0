/* How often each block of machine code ran, from how often the lines of PTX did. */
#ifndef WM_MODEL_WEIGHTS_H
#define WM_MODEL_WEIGHTS_H

#include "model/code.h"
#include "model/profile.h"

typedef struct {
    double runs;
    double entries; /* of a loop's header */
} wm_weight;

typedef struct {
    wm_weight *blocks;
    double *issues; /* by line: the runs of its anchors, or its own if those are more */
} wm_weights;

/* The weights live in the arena. */
wm_status wm_weigh(wm_arena *arena, const wm_code *code, const wm_profile *profile,
                   wm_weights *weights, wm_error *error);

#endif
