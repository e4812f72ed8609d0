/* The blocks that are resident together, which is what a launch schedules. */
#ifndef WM_EMU_EXEC_CLUSTER_H
#define WM_EMU_EXEC_CLUSTER_H

#include "emu/exec/block.h"

/* The number in the grid of the first block of this one's cluster. */
uint64_t wm_cluster_leader(const wm_shape *shape, uint64_t block);

/* Makes a place, in the launch's arena, that one cluster after another runs in. */
wm_status wm_cluster_create(wm_launch_state *launch, wm_cluster **cluster);

/* Starts the cluster of this block. That has `weight`, and each of the others `others`. */
void wm_cluster_start(wm_cluster *cluster, uint64_t block, double weight, double others);

/* Gives each block one turn. Clears `running` when the last has ended. */
wm_status wm_cluster_run(wm_cluster *cluster);

#endif
