/* How long a warp takes with an SM to itself: ptxas's own stalls, and the waits on its scoreboards.
 */
#ifndef WM_MODEL_TIMELINE_H
#define WM_MODEL_TIMELINE_H

#include "model/misses.h"
#include "model/weights.h"

typedef struct {
    double *cycles; /* by block: of all warps together */
    double
        memory_waits; /* the times that a warp waits for the global loads that it has in flight */
    double far_waits; /* those of them in which a load misses L1 */
} wm_timeline;

wm_status wm_timeline_of(wm_arena *arena, const wm_code *code, const wm_profile *profile,
                         const wm_weights *weights, const wm_misses *misses, const wm_card *card,
                         wm_timeline *timeline, wm_error *error);

#endif
