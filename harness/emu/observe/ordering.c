#include "emu/observe/ordering.h"

#include "base/invariant.h"

static uint32_t later(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static void join(wm_clocks *restrict into, const wm_clocks *restrict from) {
    for (size_t i = 0; i < WM_BLOCK_WARPS; i++) {
        into->of[i] = later(into->of[i], from->of[i]);
    }
    into->of[WM_MBARRIER_CLOCK] = later(into->of[WM_MBARRIER_CLOCK], from->of[WM_MBARRIER_CLOCK]);
}

static void stamp_lanes(uint32_t *synced, const wm_warp *warp, uint32_t mask, uint32_t now) {
    if (mask == WM_ALL_LANES) {
        for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            synced[lane] = now;
        }
        return;
    }
    WM_EACH_LANE (lane, mask | ~warp->live) {
        synced[lane] = now;
    }
}

static void sync_lanes(wm_ordering *order, const wm_warp *warp, uint32_t mask) {
    order->now++;
    stamp_lanes(order->warps[warp->index].lane_synced, warp, mask, order->now);
    stamp_lanes(order->warps[warp->index].lane_met, warp, mask, order->now);
}

/* What the warp has done and seen so far joins `clocks`. */
static void release(wm_ordering *order, const wm_warp *warp, uint32_t mask, wm_clocks *clocks) {
    sync_lanes(order, warp, mask);
    join(clocks, &order->warps[warp->index].seen);
    clocks->of[warp->index] = order->now;
}

/* What `clocks` holds is ordered before what the lanes do next. */
static void acquire(wm_ordering *order, const wm_warp *warp, uint32_t mask,
                    const wm_clocks *clocks) {
    for (size_t i = 0; i <= WM_MBARRIER_CLOCK; i++) {
        WM_INVARIANT(clocks->of[i] <= order->now);
    }
    sync_lanes(order, warp, mask);
    join(&order->warps[warp->index].seen, clocks);
}

static void pass_barrier(wm_ordering *order, const wm_order_event *event) {
    const wm_block *block = event->warp->block;
    if ((uint32_t)__builtin_popcount(event->mask) == block->live_warps) {
        order->settled = ++order->now;
        order->has_published = false;
    } else {
        WM_EACH_LANE (index, event->mask) {
            acquire(order, &block->warps[index], WM_ALL_LANES, &order->barriers[event->object]);
        }
    }
    order->barriers[event->object] = (wm_clocks){{0}};
}

/* Those that an earlier object has left hold only times that are long past. */
static wm_mbarrier_clocks *clocks_of(wm_ordering *order, const wm_order_event *event) {
    while (order->mbarrier_count <= event->object) {
        WM_PUSH(&event->warp->launch->arena, order->mbarriers, order->mbarrier_count,
                (wm_mbarrier_clocks){{{0}}, {{0}}});
    }
    return &order->mbarriers[event->object];
}

static void end_wait(wm_ordering *order, const wm_order_event *event) {
    wm_mbarrier_clocks *barrier = clocks_of(order, event);
    if (order->has_landed) {
        barrier->released.of[WM_MBARRIER_CLOCK] = ++order->now;
        barrier->completed.of[WM_MBARRIER_CLOCK] = order->now;
        order->has_landed = false;
    }
    acquire(order, event->warp, event->mask, &barrier->completed);
}

void wm_ordering_hear(wm_ordering *order, const wm_order_event *event) {
    wm_warp *warp = event->warp;
    WM_INVARIANT(order->started <= order->settled && order->settled <= order->now);
    switch (event->kind) {
    case WM_ORDER_LANES:
        sync_lanes(order, warp, event->mask);
        break;
    case WM_ORDER_MEETING:
        stamp_lanes(order->warps[warp->index].lane_met, warp, event->mask, ++order->now);
        break;
    case WM_ORDER_PUBLISH:
        release(order, warp, event->mask, &order->published);
        order->has_published = true;
        break;
    case WM_ORDER_OBSERVE:
        if (event->op->polls) {
            order->warps[warp->index].polled = order->now + 1;
        }
        if (order->has_published) {
            acquire(order, warp, event->mask, &order->published);
        }
        break;
    case WM_ORDER_PROXY_FENCE:
        order->proxy_fence = ++order->now;
        break;
    case WM_ORDER_BARRIER_ARRIVE:
        release(order, warp, event->mask, &order->barriers[event->object]);
        break;
    case WM_ORDER_BARRIER_PASS:
        pass_barrier(order, event);
        break;
    case WM_ORDER_MBARRIER_INIT:
        *clocks_of(order, event) = (wm_mbarrier_clocks){{{0}}, {{0}}};
        break;
    case WM_ORDER_MBARRIER_ARRIVE:
        release(order, warp, event->mask,
                event->owner == warp->block ? &clocks_of(order, event)->released
                                            : &(wm_clocks){{0}});
        break;
    case WM_ORDER_MBARRIER_PHASE:
        clocks_of(order, event)->completed = clocks_of(order, event)->released;
        break;
    case WM_ORDER_MBARRIER_COPY:
        order->has_landed = true;
        break;
    case WM_ORDER_MBARRIER_WAIT:
        end_wait(order, event);
        break;
    default:
        break;
    }
}
