/* Which accesses to shared memory are ordered before which: vector clocks with one entry a warp,
 * and for lanes of one warp the time at which each last synchronised. */
#ifndef WM_EMU_ORDERING_H
#define WM_EMU_ORDERING_H

#include "emu/state.h"

/* The lanes of `mask` synchronise with each other. */
void wm_order_lanes(wm_warp *warp, uint32_t mask);

/* What the warp has done and seen so far joins `clocks`. */
void wm_order_release(wm_warp *warp, uint32_t mask, wm_clocks *clocks);

/* What `clocks` holds is ordered before what the lanes do next. */
void wm_order_acquire(wm_warp *warp, uint32_t mask, const wm_clocks *clocks);

/* A barrier that the whole block passes. */
void wm_order_block(wm_block *block);

/* A fence or a releasing access publishes; a later atomic, volatile or acquiring load observes. */
void wm_order_publish(wm_warp *warp, uint32_t mask);
void wm_order_observe(wm_warp *warp, uint32_t mask);

/* Whether an access by `thread` at `time` is ordered before the lane's next. */
static inline bool wm_is_ordered(const wm_warp *warp, uint32_t lane, uint32_t thread,
                                 uint32_t time) {
    if (time < warp->block->settled) {
        return true;
    }
    if (thread / WM_WARP_SIZE != warp->index) {
        return warp->seen.of[thread / WM_WARP_SIZE] > time;
    }
    const uint32_t other = thread % WM_WARP_SIZE;
    return other == lane || (warp->lane_synced[lane] > time && warp->lane_synced[other] > time);
}

#endif
