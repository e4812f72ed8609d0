#include "emu/ordering.h"

static uint32_t later(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static void join(wm_clocks *restrict into, const wm_clocks *restrict from) {
    for (size_t i = 0; i < WM_BLOCK_WARPS; i++) {
        into->of[i] = later(into->of[i], from->of[i]);
    }
    into->of[WM_MBARRIER_CLOCK] = later(into->of[WM_MBARRIER_CLOCK], from->of[WM_MBARRIER_CLOCK]);
}

void wm_order_lanes(wm_warp *warp, uint32_t mask) {
    const uint32_t now = ++warp->block->now;
    if (mask == WM_ALL_LANES) {
        for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            warp->lane_synced[lane] = now;
        }
        return;
    }
    WM_EACH_LANE (lane, mask | ~warp->live) {
        warp->lane_synced[lane] = now;
    }
}

void wm_order_release(wm_warp *warp, uint32_t mask, wm_clocks *clocks) {
    wm_order_lanes(warp, mask);
    join(clocks, &warp->seen);
    clocks->of[warp->index] = warp->block->now;
}

void wm_order_acquire(wm_warp *warp, uint32_t mask, const wm_clocks *clocks) {
    wm_order_lanes(warp, mask);
    join(&warp->seen, clocks);
}

void wm_order_block(wm_block *block) {
    block->settled = ++block->now;
    block->has_published = false;
}

void wm_order_publish(wm_warp *warp, uint32_t mask) {
    if (warp->launch->shared_bytes > 0) {
        wm_order_release(warp, mask, &warp->block->published);
        warp->block->has_published = true;
    }
}

void wm_order_observe(wm_warp *warp, uint32_t mask) {
    if (warp->block->has_published) {
        wm_order_acquire(warp, mask, &warp->block->published);
    }
}
