#include "ptx/semantics/warp.h"

uint64_t wm_ptx_vote(const wm_ptx_instruction *vote, uint32_t ayes, uint32_t members) {
    if (WM_PTX_HAS(vote, BALLOT)) {
        return ayes;
    }
    if (WM_PTX_HAS(vote, ANY)) {
        return ayes != 0;
    }
    return ayes == members || (WM_PTX_HAS(vote, UNI) && ayes == 0);
}

static bool is_of_cluster(wm_ptx_special special) {
    return special >= WM_PTX_CLUSTERID_X && special <= WM_PTX_CLUSTER_NCTARANK;
}

wm_special_scope wm_special_scope_of(wm_ptx_special special) {
    if (special <= WM_PTX_TID_Z || special == WM_PTX_LANEID ||
        (special >= WM_PTX_LANEMASK_EQ && special <= WM_PTX_LANEMASK_GT)) {
        return WM_SPECIAL_OF_THREAD;
    }
    if ((special >= WM_PTX_CTAID_X && special <= WM_PTX_CTAID_Z) || is_of_cluster(special)) {
        return WM_SPECIAL_OF_BLOCK;
    }
    return special <= WM_PTX_NCTAID_Z || special == WM_PTX_DYNAMIC_SMEM_SIZE
               ? WM_SPECIAL_OF_LAUNCH
               : WM_SPECIAL_OF_MACHINE;
}

static uint32_t place_in_clusters(wm_ptx_special special, const wm_shape *shape, wm_dim3 block) {
    const wm_dim3 sides = shape->cluster;
    if (special >= WM_PTX_CLUSTER_CTARANK) {
        return (uint32_t)(special == WM_PTX_CLUSTER_NCTARANK
                              ? wm_dim3_volume(sides)
                              : wm_dim3_index(sides, wm_dim3_within(sides, block)));
    }
    const uint32_t number = special - WM_PTX_CLUSTERID_X;
    const uint32_t index = wm_dim3_along(block, number % 3);
    const uint32_t side = wm_dim3_along(sides, number % 3);
    return (const uint32_t[]){index / side, index % side,
                              wm_dim3_along(shape->grid, number % 3) / side, side}[number / 3];
}

uint32_t wm_special_value(wm_ptx_special special, const wm_shape *shape, wm_dim3 block,
                          uint32_t thread) {
    if (is_of_cluster(special)) {
        return place_in_clusters(special, shape, block);
    }
    if (special <= WM_PTX_NCTAID_Z) {
        const wm_dim3 vectors[] = {shape->block, block, shape->grid};
        const wm_dim3 vector =
            special <= WM_PTX_TID_Z ? wm_dim3_at(shape->block, thread) : vectors[special / 3 - 1];
        return (const uint32_t[]){vector.x, vector.y, vector.z}[special % 3];
    }
    const uint32_t lane = thread % WM_WARP_SIZE;
    const uint32_t below = (1U << lane) - 1;
    if (special >= WM_PTX_LANEMASK_EQ && special <= WM_PTX_LANEMASK_GT) {
        const uint32_t masks[] = {below + 1, 2 * below + 1, below, ~below, ~(2 * below + 1)};
        return masks[special - WM_PTX_LANEMASK_EQ];
    }
    return special == WM_PTX_LANEID ? lane : shape->shared_bytes;
}
