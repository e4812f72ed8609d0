/* Blocks whose order cannot matter, on all cores. What they report does not depend on how many. */
#ifndef WM_EMU_EXEC_CREW_H
#define WM_EMU_EXEC_CREW_H

#include "emu/state.h"

#include <glib.h>

typedef struct wm_crew {
    GMutex atomics;
} wm_crew;

/* Round a request of atomics, if it is `global`. */
static inline void wm_crew_lock(const wm_warp *warp, bool global) {
    if (global && warp->launch->crew != NULL) {
        g_mutex_lock(&warp->launch->crew->atomics);
    }
}

static inline void wm_crew_unlock(const wm_warp *warp, bool global) {
    if (global && warp->launch->crew != NULL) {
        g_mutex_unlock(&warp->launch->crew->atomics);
    }
}

/* Runs the blocks from `first` on, unwatched, but for those that were picked. */
wm_status wm_crew_run(wm_launch_state *launch, uint64_t first, wm_emu_picks picked);

/* Orders picks, or a block's number and a pick. */
int wm_by_block(const void *left, const void *right);

#endif
