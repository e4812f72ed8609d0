/* Loads of shared memory whose cells do not show them yet. A read of what was written before the
 * last barrier matters only if a write comes before the next, and mostly none does. So such loads
 * are only listed, and the list is dropped at the barrier. */
#ifndef WM_EMU_OBSERVE_BACKLOG_H
#define WM_EMU_OBSERVE_BACKLOG_H

#include "emu/observe/cells.h"

/* Adds a plain load, if all that it reads is settled and there is room. */
bool wm_backlog_add(const wm_shared_event *event);

/* Before any other access: if it may touch the same cells, brings the cells up to date. */
void wm_backlog_apply(const wm_shared_event *event);

#endif
