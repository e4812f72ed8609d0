/* Which accesses of a block are ordered before which: vector clocks with one entry a warp,
 * and for lanes of one warp the time at which each last synchronised. See docs/internals.md. */
#ifndef WM_EMU_OBSERVE_ORDERING_H
#define WM_EMU_OBSERVE_ORDERING_H

#include "emu/observe/events.h"

enum {
    WM_MBARRIER_CLOCK = WM_BLOCK_WARPS /* for the copies that mbarriers complete */
};

/* For each warp of a block, the time before which its accesses are ordered before some event. */
typedef struct {
    uint32_t of[WM_BLOCK_WARPS + 1];
} wm_clocks;

typedef struct {
    wm_clocks seen;
    uint32_t lane_synced[WM_WARP_SIZE]; /* when each lane last synchronised */
    uint32_t lane_met[WM_WARP_SIZE];    /* or took part in a shuffle or a vote */
    uint32_t polled;                    /* just after its latest poll */
} wm_warp_clocks;

typedef enum {
    WM_UNORDERED,
    WM_ORDERED_BY_MEETING, /* as a card runs it, but the compiler is free to undo that */
    WM_ORDERED
} wm_order;

#define WM_MEETING_ADVICE "a shuffle or vote does not order memory, so __syncwarp is missing"

typedef struct {
    wm_clocks released;
    wm_clocks completed; /* as `released` stood when the last phase ended */
} wm_mbarrier_clocks;

/* Of one block. */
typedef struct {
    uint32_t now; /* ticks at each synchronisation, and runs on from block to block */
    uint32_t started;
    uint32_t settled;     /* everything earlier is ordered before everything later */
    uint32_t proxy_fence; /* time of the latest fence.proxy.async */
    bool has_published;
    bool has_landed;     /* a copy has been covered since the last wait on an mbarrier */
    wm_clocks published; /* by fences and releases */
    wm_warp_clocks warps[WM_BLOCK_WARPS];
    wm_clocks barriers[WM_NAMED_BARRIERS];
    wm_mbarrier_clocks *mbarriers;
    size_t mbarrier_count;
} wm_ordering;

/* `order` is that of the event's warp; or for the end of a phase, of its owner. */
void wm_ordering_hear(wm_ordering *order, const wm_order_event *event);

/* Of an access by `thread` at `time`, and the next of a warp's lane. */
static inline wm_order wm_order_of(const wm_ordering *order, uint32_t warp, uint32_t lane,
                                   uint32_t thread, uint32_t time) {
    const wm_warp_clocks *own = &order->warps[warp];
    const uint32_t other = thread % WM_WARP_SIZE;
    if (time < order->settled) {
        return WM_ORDERED;
    }
    if (thread / WM_WARP_SIZE != warp) {
        return own->seen.of[thread / WM_WARP_SIZE] > time ? WM_ORDERED : WM_UNORDERED;
    }
    if (other == lane || (own->lane_synced[lane] > time && own->lane_synced[other] > time)) {
        return WM_ORDERED;
    }
    return own->lane_met[lane] > time && own->lane_met[other] > time ? WM_ORDERED_BY_MEETING
                                                                     : WM_UNORDERED;
}

#endif
