/* Divergence and reconvergence. The decoder lays code out so that every branch but a loop's goes
 * forward; running the path that is furthest behind then brings lanes together as early as can be.
 */
#ifndef WM_EMU_PATHS_H
#define WM_EMU_PATHS_H

#include "emu/state.h"

enum {
    WM_POLLS_BEFORE_PARKING = 256
};

/* Takes the lanes of `mask` off the running path, whose other lanes go on to the next operation.
 * Returns their new path, which is still at the present one. */
wm_path *wm_path_split(wm_warp *warp, uint32_t mask);

/* Sends each lane of `mask` to its own target, at a call depth `deeper` than the running path's. */
void wm_path_scatter(wm_warp *warp, uint32_t mask, const uint32_t *targets, int32_t deeper);

/* The lanes whose paths wait for this reason. */
uint32_t wm_paths_waiting(const wm_warp *warp, wm_wait wait);

/* How many of its paths wait for nothing but their turn. */
static inline uint32_t wm_paths_ready(const wm_warp *warp) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        count += warp->paths[i].wait <= WM_WAIT_PARKED;
    }
    return count;
}

static inline const wm_op *wm_path_op(const wm_warp *warp, const wm_path *path) {
    return &warp->launch->kernel->ops[path->pc];
}

static inline bool wm_is_diverged(const wm_warp *warp) {
    return warp->path->mask != warp->live;
}

/* The paths that wait for this reason issue their operation again. */
static inline void wm_paths_wake(wm_warp *warp, wm_wait wait) {
    for (uint32_t i = 0; i < warp->path_count; i++) {
        warp->paths[i].wait = warp->paths[i].wait == wait ? WM_WAIT_NONE : warp->paths[i].wait;
    }
}

static inline void wm_path_resume(wm_path *path) {
    path->wait = WM_WAIT_NONE;
    path->pc++;
}

/* After an atomic swap. One that changes nothing and finds what it found last time spins on a lock,
 * whose holder may be another lane of the warp: the path will be parked at once. */
void wm_paths_note_attempt(wm_warp *warp, uint64_t found, bool changed);

/* Takes back the issue of an operation that will be issued again once its lanes wake. */
static inline void wm_path_retract(const wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_runs *runs = &warp->block->tally->runs[wm_pc_of(warp, op)];
    runs->warps--;
    runs->threads -= (uint64_t)__builtin_popcount(mask);
}

#endif
