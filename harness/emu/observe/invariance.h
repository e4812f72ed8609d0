/* What watched warps have done, and whether that is all that they will ever do. */
#ifndef WM_EMU_OBSERVE_INVARIANCE_H
#define WM_EMU_OBSERVE_INVARIANCE_H

#include "emu/state.h"

enum {
    WM_LONGEST_SPIN = 512 /* operations */
};

/* Of one warp at one operation. */
typedef struct {
    uint32_t lanes[2][2];           /* by stretch, then whether the guard held */
    uint32_t sources[WM_WARP_SIZE]; /* a digest of each lane's */
} wm_warp_visits;

/* Of one operation. */
typedef struct {
    const wm_op *op;
    wm_warp_visits *warps;
    uint64_t first; /* the generic addresses that it has touched */
    uint64_t end;
    bool varies; /* its results may, some day */
    bool aside;  /* it is in no lane's loop */
} wm_loop_op;

typedef struct {
    wm_arena arena;
    wm_warp **warps;
    size_t warp_count;
    wm_loop_op **entry_at; /* by operation */
    wm_loop_op *entries;
    size_t entry_count;
    uint32_t stretch; /* 0 or 1 */
    bool astray;      /* the loop is too long */
    struct wm_cycle *cycle;
} wm_watched_loop;

/* Whether it changes nothing but registers and the way that its lane goes. */
bool wm_op_is_inert(const wm_op *op);

/* After both stretches. */
wm_status wm_loop_is_invariant(wm_watched_loop *loop, bool *endless, wm_error *error);

#endif
