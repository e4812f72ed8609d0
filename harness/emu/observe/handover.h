/* Which accesses of other blocks are ordered before a warp's next: those that came before a fence,
 * and were handed over by a strong write and a strong read of one address. See docs/internals.md.
 */
#ifndef WM_EMU_OBSERVE_HANDOVER_H
#define WM_EMU_OBSERVE_HANDOVER_H

#include "emu/observe/events.h"

/* Whether what a warp of another block did at `time` is ordered before `request`. */
bool wm_is_handed_over(const wm_global_event *request, uint64_t block, uint32_t warp,
                       uint32_t time);

#endif
