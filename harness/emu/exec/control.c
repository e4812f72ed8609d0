/* Indexed branches, exits and traps. */
#include "emu/exec/settle.h"
#include "emu/fault.h"
#include "emu/handlers.h"
#include "emu/paths.h"

wm_control wm_run_indexed_branch(wm_warp *warp, const wm_op *op, uint32_t mask) {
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
    return WM_CONTROL_SWITCH;
}

wm_control wm_run_exit(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_path *path = wm_path_split(warp, mask);
    *path = warp->paths[--warp->path_count];
    warp->live &= ~mask;
    warp->block->live_warps -= warp->live == 0;
    if (warp->launch->kernel->syncs_cluster) {
        wm_cluster_arrive(warp, op, mask);
    }
    wm_collectives_settle(warp);
    return wm_barriers_settle(warp);
}

wm_control wm_run_trap(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const bool unprepared = warp->launch->kernel->syncs_grid && !warp->launch->shape.cooperative;
    return wm_fault((wm_culprit){warp, op, wm_first_lane(mask)}, "executes trap%s",
                    unprepared ? ", as a grid sync does unless its launch is cooperative; in a "
                                 "config, give the launch \"cooperative\": true"
                               : "");
}
