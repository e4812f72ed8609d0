/* Frames of device functions. */
#ifndef WM_EMU_EXEC_CALL_H
#define WM_EMU_EXEC_CALL_H

#include "emu/fault.h"

/* The host memory of a call's argument or result, a variable in the lane's present frame. */
bool wm_call_variable(wm_culprit culprit, uint32_t variable, bool write, uint8_t **memory);

/* Frees the calls that a warp was still in when its launch ended. */
void wm_call_abandon(wm_warp *warp);

#endif
