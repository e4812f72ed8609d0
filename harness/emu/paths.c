#include "emu/paths.h"

#include "emu/fault.h"
#include "emu/handlers.h"
#include "emu/lanes.h"

enum {
    TURN_INSTRUCTIONS = 4096,
    POLLS_BEFORE_PARKING = 256,
    POLL_COST = 16 /* against the instruction limit, so that an endless spin is found as soon */
};

wm_path *wm_path_split(wm_warp *warp, uint32_t mask) {
    wm_path *path = warp->path;
    if (mask != path->mask) {
        wm_path *rest = &warp->paths[warp->path_count++];
        *rest = *path;
        rest->mask &= ~mask;
        rest->pc++;
        path->mask = mask;
    }
    return path;
}

void wm_path_scatter(wm_warp *warp, uint32_t mask, const uint32_t *targets, int32_t deeper) {
    wm_path *path = wm_path_split(warp, mask);
    const uint32_t depth = path->depth + (uint32_t)deeper;
    while (mask != 0) {
        const uint32_t target = targets[wm_first_lane(mask)];
        uint32_t together = 0;
        WM_EACH_LANE (lane, mask) {
            together |= (uint32_t)(targets[lane] == target) << lane;
        }
        *path = (wm_path){.pc = target, .mask = together, .depth = depth};
        mask &= ~together;
        path = mask == 0 ? NULL : &warp->paths[warp->path_count++];
    }
}

uint32_t wm_paths_waiting(const wm_warp *warp, wm_wait wait) {
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        lanes |= warp->paths[i].wait == wait ? warp->paths[i].mask : 0;
    }
    return lanes;
}

wm_flow wm_run_indexed_branch(wm_warp *warp, const wm_op *op, uint32_t mask) {
    uint32_t targets[WM_WARP_SIZE];
    WM_EACH_LANE (lane, mask) {
        const uint32_t index = (uint32_t)wm_read(warp, op->in[0], lane);
        if (index >= op->detail) {
            return wm_fault((wm_culprit){warp, op, lane}, "takes branch %u of %u", index,
                            op->detail);
        }
        targets[lane] = op->targets[index];
    }
    wm_path_scatter(warp, mask, targets, 0);
    return WM_FLOW_SWITCH;
}

wm_flow wm_run_exit(wm_warp *warp, const wm_op *op, uint32_t mask) {
    (void)op;
    wm_path *path = wm_path_split(warp, mask);
    *path = warp->paths[--warp->path_count];
    warp->live &= ~mask;
    warp->block->live_warps -= warp->live == 0;
    wm_collectives_settle(warp);
    return wm_barriers_settle(warp);
}

wm_flow wm_run_trap(wm_warp *warp, const wm_op *op, uint32_t mask) {
    return wm_fault((wm_culprit){warp, op, wm_first_lane(mask)}, "executes trap");
}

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
WM_INLINE wm_flow run_path(wm_warp *warp, uint32_t meeting, uint32_t *turn) {
    const wm_op *ops = warp->launch->kernel->ops;
    wm_counts *tallies = warp->launch->tallies;
    wm_path *path = warp->path;
    const uint32_t active = path->mask;
    const uint64_t threads = (uint64_t)__builtin_popcount(active);
    uint32_t left = *turn;
    wm_flow flow = WM_FLOW_NEXT;
    for (uint32_t pc = path->pc; flow == WM_FLOW_NEXT && pc < meeting && left > 0; left--) {
        const wm_op *op = &ops[pc];
        const uint32_t mask = active & (*wm_words(warp, op->guard) ^ op->guard_flip);
        tallies[pc].of[WM_COUNT_WARP_INSTRUCTIONS]++;
        tallies[pc].of[WM_COUNT_THREAD_INSTRUCTIONS] += threads;
        if (op->run != NULL || mask == 0) {
            flow = mask == 0 ? WM_FLOW_NEXT : op->run(warp, op, mask);
            if (flow <= WM_FLOW_POLL) {
                path->pc = ++pc;
            }
        } else if (mask == active) {
            path->pc = pc = op->detail;
        } else {
            wm_path_split(warp, mask)->pc = op->detail;
            flow = WM_FLOW_SWITCH;
        }
    }
    *turn = left;
    return flow;
}

static wm_flow run_path_plain(wm_warp *warp, uint32_t meeting, uint32_t *turn) {
    return run_path(warp, meeting, turn);
}

WM_WIDE static wm_flow run_path_wide(wm_warp *warp, uint32_t meeting, uint32_t *turn) {
    return run_path(warp, meeting, turn);
}

void wm_paths_note_attempt(wm_warp *warp, uint64_t found, bool changed) {
    if (!changed && found == warp->attempt && warp->path_count > 1) {
        warp->polls = POLLS_BEFORE_PARKING;
    }
    warp->attempt = changed ? 0 : found;
}

/* A path that keeps polling may wait for another lane of its own warp. Returns whether the warp's
 * turn ends here, which a coin decides. */
static bool after_poll(wm_warp *warp) {
    warp->block->steps += POLL_COST;
    warp->launch->polls++;
    if (warp->path_count > 1 && ++warp->polls >= POLLS_BEFORE_PARKING) {
        warp->polls = 0;
        warp->path->wait = WM_WAIT_PARKED;
    }
    return wm_random_next(&warp->launch->random) & 1;
}

wm_flow wm_warp_run(wm_warp *warp, bool *ran) {
    wm_emu *emu = warp->launch->emu;
    uint32_t turn = TURN_INSTRUCTIONS;
    uint32_t meeting = 0;
    wm_flow flow = WM_FLOW_NEXT;
    while (turn > 0 && flow != WM_FLOW_FAULT && choose_path(warp, &meeting)) {
        flow = WM_PICK(run_path, emu->wide)(warp, meeting, &turn);
        if (flow == WM_FLOW_POLL && after_poll(warp)) {
            break;
        }
    }
    /* A spin on a plain load uses a whole turn. */
    if (turn == 0 && flow == WM_FLOW_NEXT && warp->path_count > 1) {
        after_poll(warp);
    }
    *ran |= turn < TURN_INSTRUCTIONS;
    warp->block->steps += TURN_INSTRUCTIONS - turn;
    emu->clock += TURN_INSTRUCTIONS - turn;
    return flow;
}
