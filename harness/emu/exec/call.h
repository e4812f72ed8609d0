/* Frames of device functions. */
#ifndef WM_EMU_EXEC_CALL_H
#define WM_EMU_EXEC_CALL_H

#include "emu/fault.h"

/* For the handlers of external functions. Both return false after a fault. */
bool wm_call_argument(wm_culprit culprit, uint32_t index, uint64_t *value);
bool wm_call_give_result(wm_culprit culprit, uint64_t value);

/* The innermost call that the culprit is in, of those on a line of the user's; or NULL. */
const wm_op *wm_call_of_user(wm_culprit culprit);

#endif
