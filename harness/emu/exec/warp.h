/* One warp's turn: which of its paths runs, and for how long. */
#ifndef WM_EMU_EXEC_WARP_H
#define WM_EMU_EXEC_WARP_H

#include "emu/state.h"

/* A turn ends with the first loop or call that begins after so many. */
enum {
    WM_TURN_INSTRUCTIONS = 4096
};

/* After a poll, or with NULL after a whole turn in one loop: the path may be waiting for another
 * lane of its own warp, and is parked in the end. Returns whether the turn is over, which a coin
 * decides. */
bool wm_warp_after_poll(wm_warp *warp, const wm_op *poll);

/* Runs the warp until it waits, ends or has used its turn. Sets *ran if it could run at all. */
wm_control wm_warp_run(wm_warp *warp, bool *ran);

#endif
