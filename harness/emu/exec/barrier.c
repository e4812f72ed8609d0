/* The sixteen barriers of a block. A warp arrives when all its live lanes have. */
#include "emu/exec/settle.h"
#include "emu/fault.h"
#include "emu/handlers.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

/* The operand after the barrier's number is a thread count, unless it is bar.red's predicate. */
static uint32_t expected_threads(const wm_warp *warp, const wm_op *op, uint32_t lane) {
    return op->in[1].bits == 1 ? 0 : (uint32_t)wm_read(warp, op->in[1], lane);
}

static void let_go(wm_warp *warp, const wm_barrier *barrier) {
    for (uint32_t i = 0; i < warp->path_count; i++) {
        wm_path *path = &warp->paths[i];
        const wm_op *op = wm_path_op(warp, path);
        if (op->source->opcode == WM_PTX_BAR_RED) {
            const bool verdict = WM_PTX_HAS(op->source, AND) ? barrier->votes == barrier->voters
                                                             : barrier->votes > 0;
            WM_EACH_LANE (lane, path->mask) {
                wm_write(warp, op->out[0], lane,
                         WM_PTX_HAS(op->source, POPC) ? barrier->votes : verdict);
            }
        }
        wm_path_resume(path);
    }
    warp->arrived = false;
}

static void complete_if_full(wm_warp *warp, uint32_t number) {
    wm_block *block = warp->block;
    wm_barrier *barrier = &block->barriers[number];
    const uint32_t everyone = block->live_warps * WM_WARP_SIZE;
    if (barrier->arrived == 0 ||
        barrier->arrived < (barrier->expected == 0 ? everyone : barrier->expected)) {
        return;
    }
    wm_emit_order(
        &(wm_order_event){warp, NULL, WM_ORDER_BARRIER_PASS, barrier->waiting, number, NULL});
    WM_EACH_LANE (index, barrier->waiting) {
        let_go(&block->warps[index], barrier);
    }
    *barrier = (wm_barrier){0};
    block->open_barriers &= ~(1U << number);
}

static wm_control arrive(wm_warp *warp) {
    const wm_path *first = &warp->paths[0];
    const wm_op *op = wm_path_op(warp, first);
    const wm_culprit culprit = {warp, op, wm_first_lane(first->mask)};
    wm_barrier *barrier = &warp->block->barriers[first->barrier];
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const wm_path *path = &warp->paths[i];
        const wm_op *own = wm_path_op(warp, path);
        if (path->barrier != first->barrier) {
            return wm_fault(
                culprit, "deadlocks: it waits at barrier %u, and others of its warp at barrier %u",
                first->barrier, path->barrier);
        }
        if (own->source->opcode == WM_PTX_BAR_RED) {
            barrier->voters += (uint32_t)__builtin_popcount(path->mask);
            barrier->votes += (uint32_t)__builtin_popcount(
                path->mask & wm_read_mask(warp, own->in[own->in[1].bits == 1 ? 1 : 2]));
        }
    }
    barrier->expected = expected_threads(warp, op, culprit.lane);
    if (barrier->expected % WM_WARP_SIZE != 0) {
        return wm_fault(culprit, "waits for %u threads at a barrier, which is no multiple of 32",
                        barrier->expected);
    }
    barrier->arrived += WM_WARP_SIZE;
    warp->block->open_barriers |= 1U << first->barrier;
    wm_emit_order(
        &(wm_order_event){warp, op, WM_ORDER_BARRIER_ARRIVE, WM_ALL_LANES, first->barrier, NULL});
    if (op->source->opcode == WM_PTX_BAR_ARRIVE) {
        let_go(warp, barrier);
    } else {
        barrier->waiting |= 1U << warp->index;
        warp->arrived = true;
    }
    complete_if_full(warp, first->barrier);
    return WM_CONTROL_SWITCH;
}

wm_control wm_barriers_settle(wm_warp *warp) {
    if (warp->live != 0) {
        return !warp->arrived && wm_paths_waiting(warp, WM_WAIT_BARRIER) == warp->live
                   ? arrive(warp)
                   : WM_CONTROL_SWITCH;
    }
    /* A barrier for the whole block no longer waits for a warp that has exited. */
    WM_EACH_LANE (number, warp->block->open_barriers) {
        complete_if_full(warp, number);
    }
    return WM_CONTROL_SWITCH;
}

wm_control wm_run_barrier(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t lane = wm_first_lane(mask);
    const uint32_t number = (uint32_t)wm_read(warp, op->in[0], lane);
    if (number >= WM_NAMED_BARRIERS) {
        return wm_fault((wm_culprit){warp, op, lane}, "names barrier %u; there are %d", number,
                        WM_NAMED_BARRIERS);
    }
    const bool whole = mask == warp->live;
    wm_path *path = whole ? warp->path : wm_path_split(warp, mask);
    path->wait = WM_WAIT_BARRIER;
    path->barrier = number;
    return whole ? arrive(warp) : wm_barriers_settle(warp);
}
