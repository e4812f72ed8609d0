/* Warps that come back to a state that they have been in, while memory stays as it is. This finds
 * what treadmill.c cannot: a wait that goes round many addresses, or a probe of a full table. */
#ifndef WM_EMU_OBSERVE_ORBIT_H
#define WM_EMU_OBSERVE_ORBIT_H

#include "emu/observe/treadmill.h"

/* Between the two stretches. Leaves mill->orbit NULL if the loop does what is not followed. */
wm_status wm_orbit_begin(wm_treadmill *mill, wm_error *error);

/* Before each operation of the second stretch, if there is a mill->orbit. */
void wm_orbit_step(const wm_treadmill *mill, const wm_warp *warp, const wm_op *op);

/* After it: whether every warp has come round, or cannot move. */
bool wm_orbit_is_closed(const wm_treadmill *mill);

#endif
