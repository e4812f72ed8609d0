/* Warps that come back to a state that they have been in, while memory stays as it is. This finds
 * what invariance.c cannot: a wait that goes round many addresses, or a probe of a full table. */
#ifndef WM_EMU_OBSERVE_CYCLE_H
#define WM_EMU_OBSERVE_CYCLE_H

#include "emu/observe/invariance.h"

/* Between the two stretches. Leaves loop->cycle NULL if the loop does what is not followed. */
wm_status wm_cycle_begin(wm_watched_loop *loop, wm_error *error);

/* Before each operation of the second stretch, if there is a loop->cycle. */
void wm_cycle_step(const wm_watched_loop *loop, const wm_warp *warp, const wm_op *op);

/* After it: whether every warp has come round, or cannot move. */
bool wm_cycle_is_closed(const wm_watched_loop *loop);

#endif
