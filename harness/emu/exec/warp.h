/* One warp's turn: which of its paths runs, and for how long. */
#ifndef WM_EMU_EXEC_WARP_H
#define WM_EMU_EXEC_WARP_H

#include "emu/state.h"

/* Runs the warp until it waits, ends or has used its turn. Sets *ran if it could run at all. */
wm_control wm_warp_run(wm_warp *warp, bool *ran);

#endif
