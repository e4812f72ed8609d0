/* What each instruction of a kernel means for the whole block's barriers. */
#ifndef WM_SCRATCHPAD_BARRIERS_H
#define WM_SCRATCHPAD_BARRIERS_H

#include "scratchpad/flow.h"

typedef enum {
    WM_SYNC_NONE,    /* this includes a barrier for some warps, with a number of its own */
    WM_SYNC_WHOLE,   /* waits for every thread that has not exited */
    WM_SYNC_DOUBTFUL /* may pair with a whole barrier that other threads reach somewhere else */
} wm_sync;

/* By instruction, in the flow's arena. */
wm_status wm_barriers_classify(const wm_flow *flow, wm_sync **syncs);

/* Whether it is a barrier with no count of threads. */
bool wm_barrier_is_whole(const wm_ptx_instruction *instruction);

#endif
