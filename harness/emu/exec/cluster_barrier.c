/* barrier.cluster, at which threads arrive one by one. Those that have exited count as there. */
#include "emu/exec/settle.h"
#include "emu/handlers.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

static void end_phase(wm_warp *last, const wm_op *op) {
    wm_cluster *cluster = last->block->cluster;
    for (wm_block *block = cluster->blocks; block < cluster->blocks + cluster->size; block++) {
        wm_emit_order(&(wm_order_event){last, op, WM_ORDER_MBARRIER_PHASE, 0, WM_OBJECT_CLUSTER,
                                        NULL, block});
        for (wm_warp *warp = block->warps; warp < block->warps + last->launch->warp_count; warp++) {
            cluster->awaited += (uint32_t)__builtin_popcount(warp->live);
            warp->at_cluster = 0;
            wm_paths_wake(warp, WM_WAIT_CLUSTER);
        }
    }
}

void wm_cluster_arrive(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_cluster *cluster = warp->block->cluster;
    wm_emit_order(&(wm_order_event){warp, op, WM_ORDER_MBARRIER_ARRIVE, mask, WM_OBJECT_CLUSTER,
                                    NULL, warp->block});
    cluster->awaited -= (uint32_t)__builtin_popcount(mask & ~warp->at_cluster);
    warp->at_cluster |= mask;
    if (cluster->awaited == 0) {
        end_phase(warp, op);
    }
}

wm_control wm_run_cluster_barrier(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (op->source->opcode == WM_PTX_CLUSTER_ARRIVE) {
        wm_cluster_arrive(warp, op, mask);
        return WM_CONTROL_NEXT;
    }
    if ((warp->at_cluster & mask) != 0) {
        wm_path_retract(warp, op, mask);
        wm_path_split(warp, mask)->wait = WM_WAIT_CLUSTER;
        return WM_CONTROL_SWITCH;
    }
    wm_emit_order(&(wm_order_event){warp, op, WM_ORDER_MBARRIER_WAIT, mask, WM_OBJECT_CLUSTER, NULL,
                                    warp->block});
    return WM_CONTROL_NEXT;
}
