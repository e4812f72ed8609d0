/* Which blocks of a launch are resident when, and which of them are watched. */
#ifndef WM_EMU_EXEC_SCHEDULE_H
#define WM_EMU_EXEC_SCHEDULE_H

#include "emu/state.h"

/* Runs the blocks from `first` up to `end`; with a `watch` of NULL, all are watched. The kernel
 * keeps what they have shown. */
wm_status wm_schedule_blocks(wm_launch_state *launch, wm_emu_kernel *kernel, uint64_t first,
                             uint64_t end, const wm_emu_watch *watch);

#endif
