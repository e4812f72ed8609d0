/* Which bits of an operation's results are undefined, given its sources'. */
#ifndef WM_EMU_OBSERVE_DERIVE_H
#define WM_EMU_OBSERVE_DERIVE_H

#include "emu/observe/events.h"

/* Before an operation on registers alone, a product of matrices included. */
void wm_derive_results(wm_warp *warp, const wm_op *op, uint32_t mask);

/* Before a shuffle, a vote or their like. */
void wm_derive_meeting(const wm_meeting_event *event);

#endif
