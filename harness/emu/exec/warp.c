#include "emu/exec/warp.h"

#include "emu/fast/fast.h"
#include "emu/lanes.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

enum {
    POLL_COST = 16 /* against the instruction limit, so that an endless spin is found as soon */
};

static bool is_behind(const wm_path *a, const wm_path *b) {
    return a->depth != b->depth ? a->depth > b->depth : a->pc < b->pc;
}

static wm_path *furthest_behind(wm_warp *warp, wm_wait wait) {
    wm_path *best = NULL;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        wm_path *path = &warp->paths[i];
        best = path->wait == wait && (best == NULL || is_behind(path, best)) ? path : best;
    }
    return best;
}

/* Chooses the path to run, merged with those at the same place, and says where it meets the next.
 */
static bool choose_path(wm_warp *warp, uint32_t *meeting) {
    *meeting = UINT32_MAX;
    if (warp->path_count <= 1) {
        warp->path = warp->paths;
        wm_paths_wake(warp, WM_WAIT_PARKED);
        return warp->path_count == 1 && warp->path->wait == WM_WAIT_NONE;
    }
    if (furthest_behind(warp, WM_WAIT_NONE) == NULL) {
        wm_paths_wake(warp, WM_WAIT_PARKED);
    }
    wm_path *best = furthest_behind(warp, WM_WAIT_NONE);
    if (best == NULL) {
        return false;
    }
    wm_path chosen = *best;
    for (uint32_t i = warp->path_count; i-- > 0;) {
        wm_path *other = &warp->paths[i];
        const bool ready = other->wait == WM_WAIT_NONE && other->depth == chosen.depth;
        if (ready && other->pc == chosen.pc) {
            chosen.mask |= other->mask;
            *other = warp->paths[--warp->path_count];
        } else if (ready && other->pc < *meeting) {
            *meeting = other->pc;
        }
    }
    warp->path = &warp->paths[warp->path_count++];
    *warp->path = chosen;
    return true;
}

/* Runs the chosen path up to `meeting`, or until something else must be decided. */
WM_INLINE wm_control run_path(wm_warp *warp, uint32_t meeting, uint32_t *taken) {
    const wm_op *ops = warp->launch->kernel->ops;
    wm_runs *runs = warp->block->tally->runs;
    wm_path *path = warp->path;
    const uint32_t active = path->mask;
    const uint64_t threads = (uint64_t)__builtin_popcount(active);
    uint32_t steps = *taken;
    wm_control control = WM_CONTROL_NEXT;
    for (uint32_t pc = path->pc; control == WM_CONTROL_NEXT && pc < meeting;) {
        const wm_op *op = &ops[pc];
        const uint32_t mask = active & (*wm_words(warp, op->guard) ^ op->guard_flip);
        steps++;
        runs[pc].warps++;
        runs[pc].threads += threads;
        if (__builtin_expect(warp->watchers != 0, 0)) {
            wm_emit_step(warp, op, active, mask);
        }
        if (op->run != NULL || mask == 0) {
            control = mask == 0 ? WM_CONTROL_NEXT : op->run(warp, op, mask);
            if (control <= WM_CONTROL_POLL) {
                path->pc = ++pc;
            }
            if (control == WM_CONTROL_POLL && wm_warp_after_poll(warp, op)) {
                control = WM_CONTROL_REST;
            }
        } else if (mask == active) {
            path->pc = pc = op->detail;
            if (op->latch && steps >= WM_TURN_INSTRUCTIONS) {
                wm_warp_after_poll(warp, NULL);
                control = WM_CONTROL_REST;
            }
        } else {
            wm_path_split(warp, mask)->pc = op->detail;
            control = WM_CONTROL_SWITCH;
        }
    }
    *taken = steps;
    return control;
}

static wm_control run_path_plain(wm_warp *warp, uint32_t meeting, uint32_t *taken) {
    return run_path(warp, meeting, taken);
}

WM_WIDE static wm_control run_path_wide(wm_warp *warp, uint32_t meeting, uint32_t *taken) {
    return run_path(warp, meeting, taken);
}

bool wm_warp_after_poll(wm_warp *warp, const wm_op *poll) {
    if (poll == NULL && !wm_is_diverged(warp)) {
        return true;
    }
    warp->block->steps += POLL_COST;
    warp->launch->polls++;
    /* No lane waits on an atomic whose result it drops. */
    const bool may_wait = poll == NULL || !poll->source->strong || wm_op_observes(poll);
    if (may_wait && wm_is_diverged(warp) && ++warp->polls >= WM_POLLS_BEFORE_PARKING) {
        warp->polls = 0;
        warp->path->wait = WM_WAIT_PARKED;
    }
    return wm_random_next(&warp->block->random) & 1;
}

static bool enters_function(const wm_warp *warp) {
    return warp->path->depth > 0 &&
           warp->path->pc ==
               warp->launch->kernel->routines[wm_path_op(warp, warp->path)->routine].entry;
}

wm_control wm_warp_run(wm_warp *warp, bool *ran) {
    uint32_t steps = 0;
    uint32_t meeting = 0;
    wm_control control = WM_CONTROL_NEXT;
    while (control < WM_CONTROL_REST && !warp->arrived && choose_path(warp, &meeting) &&
           (steps < WM_TURN_INSTRUCTIONS || !enters_function(warp))) {
        control = warp->translated ? wm_native_run(warp, &meeting, &steps) : WM_CONTROL_NEXT;
        if (control == WM_CONTROL_NEXT) {
            control = WM_PICK(run_path, warp->launch->emu->wide)(warp, meeting, &steps);
        }
    }
    *ran |= steps > 0;
    warp->block->steps += steps;
    warp->steps += steps;
    warp->launch->clock += steps;
    return control;
}
