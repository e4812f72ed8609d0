#include "emu/exec/cluster.h"

uint64_t wm_cluster_leader(const wm_shape *shape, uint64_t block) {
    const wm_dim3 size = shape->cluster;
    if ((size.x | size.y | size.z) == 1) {
        return block;
    }
    const wm_dim3 index = wm_dim3_at(shape->grid, block);
    return block - wm_dim3_index(shape->grid, wm_dim3_within(size, index));
}

wm_status wm_cluster_create(wm_launch_state *launch, wm_cluster **cluster) {
    wm_cluster *made = *cluster = wm_arena_claim(&launch->arena, 1, sizeof *made);
    made->size = (uint32_t)wm_dim3_volume(launch->shape.cluster);
    made->blocks = wm_arena_claim(&launch->arena, made->size, sizeof *made->blocks);
    for (uint32_t rank = 0; rank < made->size; rank++) {
        made->blocks[rank] = (wm_block){.launch = launch, .cluster = made, .rank = rank};
        WM_TRY(wm_block_create(&made->blocks[rank]));
    }
    return WM_OK;
}

void wm_cluster_start(wm_cluster *cluster, uint64_t block, double weight, double others) {
    const wm_launch_state *launch = cluster->blocks->launch;
    const wm_shape *shape = &launch->shape;
    const uint64_t leader = wm_cluster_leader(shape, block);
    cluster->running = true;
    cluster->awaited = cluster->size * launch->threads;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        const uint64_t own =
            leader + (rank == 0 ? 0 : wm_dim3_index(shape->grid, wm_dim3_at(shape->cluster, rank)));
        wm_block_start(&cluster->blocks[rank], own, own == block ? weight : others);
    }
}

/* When nothing can run, a wait on an mbarrier may give up and do something else; any other is
 * final. */
wm_status wm_cluster_run(wm_cluster *cluster) {
    const uint64_t first =
        cluster->size > 1 ? wm_random_below(&cluster->blocks->random, cluster->size) : 0;
    bool ran = false;
    cluster->running = false;
    for (uint32_t i = 0; i < cluster->size; i++) {
        wm_block *block =
            &cluster->blocks[first + i - (first + i < cluster->size ? 0 : cluster->size)];
        WM_TRY(block->running ? wm_block_run(block, &ran) : WM_OK);
        cluster->running |= block->running;
    }
    bool woken = false;
    for (uint32_t rank = 0; !ran && rank < cluster->size; rank++) {
        woken |= wm_block_time_out(&cluster->blocks[rank]);
    }
    return ran || woken ? WM_OK : wm_blocks_blame_standstill(cluster->blocks, cluster->size);
}
