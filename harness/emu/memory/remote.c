/* mapa and getctarank; and st.async and red.async, which count their bytes on an mbarrier. */
#include "emu/handlers.h"
#include "emu/memory/async.h"

wm_control wm_run_cluster_address(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_space space = op->source->spaces[0];
    if ((warp->block->cluster->size + 1) * warp->launch->kernel->array_count > 2 * WM_MOST_ARRAYS) {
        return wm_fault((wm_culprit){warp, op, wm_first_lane(mask)},
                        "is in a cluster with more than the emulator's %d shared arrays",
                        2 * WM_MOST_ARRAYS);
    }
    WM_EACH_LANE (lane, mask) {
        const uint64_t given = wm_read(warp, op->in[0], lane);
        const uint64_t address = wm_generic_address(space, given);
        /* An address for a rank that there is not may be made, but faults if it is used. */
        const uint64_t rank = wm_read(warp, op->in[1], lane);
        const uint32_t size = warp->block->cluster->size;
        wm_write(warp, op->out[0], lane,
                 op->source->opcode == WM_PTX_GETCTARANK
                     ? wm_rank_at(warp, address)
                     : given + wm_map_to_rank(warp, address, rank < size ? (uint32_t)rank : size) -
                           address);
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_signalling_access(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_instruction *access = op->source;
    if ((access->opcode == WM_PTX_ST ? wm_run_store : wm_run_atomic)(warp, op, mask) ==
        WM_CONTROL_FAULT) {
        return WM_CONTROL_FAULT;
    }
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        wm_mbarrier *barrier = NULL;
        if (!wm_mbarrier_find(culprit,
                              wm_async_address(culprit, 2, op->in_count - 1, access->spaces[0]),
                              &barrier) ||
            !wm_mbarrier_track(culprit, barrier, (wm_transfer){0}) ||
            !wm_mbarrier_advance(culprit, barrier, 0, op->detail)) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}
