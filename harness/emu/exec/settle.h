/* Lanes have exited or begun to wait: these let go whatever was waiting for that. */
#ifndef WM_EMU_EXEC_SETTLE_H
#define WM_EMU_EXEC_SETTLE_H

#include "emu/state.h"

void wm_collectives_settle(wm_warp *warp);
wm_control wm_barriers_settle(wm_warp *warp);
void wm_cluster_arrive(wm_warp *warp, const wm_op *op, uint32_t mask);

#endif
