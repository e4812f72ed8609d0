/* What watched warps have done, and whether that is all that they will ever do. */
#ifndef WM_EMU_OBSERVE_TREADMILL_H
#define WM_EMU_OBSERVE_TREADMILL_H

#include "emu/state.h"

enum {
    WM_LONGEST_SPIN = 512 /* operations */
};

/* Of one warp at one operation. */
typedef struct {
    uint32_t lanes[2][2];           /* by stretch, then whether the guard held */
    uint32_t sources[WM_WARP_SIZE]; /* a digest of each lane's */
} wm_footfall;

/* Of one operation. */
typedef struct {
    const wm_op *op;
    wm_footfall *warps;
    uint64_t first; /* the generic addresses that it has touched */
    uint64_t end;
    bool varies; /* its results may, some day */
    bool aside;  /* it is in no lane's loop */
} wm_tread;

typedef struct {
    wm_arena arena;
    wm_warp **warps;
    size_t warp_count;
    wm_tread **tread_at; /* by operation */
    wm_tread *treads;
    size_t tread_count;
    uint32_t stretch; /* 0 or 1 */
    bool astray;      /* the loop is too long */
    struct wm_orbit *orbit;
} wm_treadmill;

/* Whether it changes nothing but registers and the way that its lane goes. */
bool wm_op_is_inert(const wm_op *op);

/* After both stretches. */
wm_status wm_treadmill_judge(wm_treadmill *mill, bool *endless, wm_error *error);

#endif
