#include "emu/exec/warp.h"

#include "emu/lanes.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

enum {
    TURN_INSTRUCTIONS = 4096,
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

static void unpark(wm_warp *warp) {
    for (uint32_t i = 0; i < warp->path_count; i++) {
        warp->paths[i].wait =
            warp->paths[i].wait == WM_WAIT_PARKED ? WM_WAIT_NONE : warp->paths[i].wait;
    }
}

/* Chooses the path to run, merged with those at the same place, and says where it meets the next.
 */
static bool choose_path(wm_warp *warp, uint32_t *meeting) {
    if (furthest_behind(warp, WM_WAIT_NONE) == NULL) {
        unpark(warp);
    }
    wm_path *best = furthest_behind(warp, WM_WAIT_NONE);
    if (best == NULL) {
        return false;
    }
    wm_path chosen = *best;
    *meeting = UINT32_MAX;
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
WM_INLINE wm_control run_path(wm_warp *warp, uint32_t meeting, uint32_t *turn) {
    const wm_op *ops = warp->launch->kernel->ops;
    wm_runs *runs = warp->launch->runs;
    wm_path *path = warp->path;
    const uint32_t active = path->mask;
    const uint64_t threads = (uint64_t)__builtin_popcount(active);
    uint32_t left = *turn;
    wm_control control = WM_CONTROL_NEXT;
    for (uint32_t pc = path->pc; control == WM_CONTROL_NEXT && pc < meeting && left > 0; left--) {
        const wm_op *op = &ops[pc];
        const uint32_t mask = active & (*wm_words(warp, op->guard) ^ op->guard_flip);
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
        } else if (mask == active) {
            path->pc = pc = op->detail;
        } else {
            wm_path_split(warp, mask)->pc = op->detail;
            control = WM_CONTROL_SWITCH;
        }
    }
    *turn = left;
    return control;
}

static wm_control run_path_plain(wm_warp *warp, uint32_t meeting, uint32_t *turn) {
    return run_path(warp, meeting, turn);
}

WM_WIDE static wm_control run_path_wide(wm_warp *warp, uint32_t meeting, uint32_t *turn) {
    return run_path(warp, meeting, turn);
}

/* A path that keeps polling may wait for another lane of its own warp. Returns whether the warp's
 * turn ends here, which a coin decides. */
static bool after_poll(wm_warp *warp) {
    warp->block->steps += POLL_COST;
    warp->launch->polls++;
    if (warp->path_count > 1 && ++warp->polls >= WM_POLLS_BEFORE_PARKING) {
        warp->polls = 0;
        warp->path->wait = WM_WAIT_PARKED;
    }
    return wm_random_next(&warp->launch->random) & 1;
}

wm_control wm_warp_run(wm_warp *warp, bool *ran) {
    wm_emu *emu = warp->launch->emu;
    uint32_t turn = TURN_INSTRUCTIONS;
    uint32_t meeting = 0;
    wm_control control = WM_CONTROL_NEXT;
    while (turn > 0 && control != WM_CONTROL_FAULT && choose_path(warp, &meeting)) {
        control = WM_PICK(run_path, emu->wide)(warp, meeting, &turn);
        if (control == WM_CONTROL_POLL && after_poll(warp)) {
            break;
        }
    }
    /* A spin on a plain load uses a whole turn. */
    if (turn == 0 && control == WM_CONTROL_NEXT && warp->path_count > 1) {
        after_poll(warp);
    }
    const uint32_t steps = TURN_INSTRUCTIONS - turn;
    *ran |= steps > 0;
    warp->block->steps += steps;
    warp->steps += steps;
    emu->clock += steps;
    return control;
}
