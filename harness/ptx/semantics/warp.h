/* The meaning of shuffles, votes and special registers, for every client that follows a warp. */
#ifndef WM_PTX_SEMANTICS_WARP_H
#define WM_PTX_SEMANTICS_WARP_H

#include "card/shape.h"
#include "ptx/module.h"
#include "ptx/semantics/shuffle.h"

static inline wm_shuffle_way wm_shuffle_way_of(const wm_ptx_instruction *shuffle) {
    const int32_t up = -(int32_t)WM_PTX_HAS(shuffle, UP);
    const int32_t down = -(int32_t)WM_PTX_HAS(shuffle, DOWN) & ~up;
    const int32_t across = -(int32_t)WM_PTX_HAS(shuffle, BFLY) & ~(up | down);
    return (wm_shuffle_way){up, down, across, ~(up | down | across)};
}

/* `ayes` are among the members. */
uint64_t wm_ptx_vote(const wm_ptx_instruction *vote, uint32_t ayes, uint32_t members);

/* The narrowest thing that a special register depends on. */
typedef enum {
    WM_SPECIAL_OF_LAUNCH,
    WM_SPECIAL_OF_BLOCK,
    WM_SPECIAL_OF_THREAD,
    WM_SPECIAL_OF_MACHINE /* where or when it runs, which only the emulator knows */
} wm_special_scope;

wm_special_scope wm_special_scope_of(wm_ptx_special special);

/* Of any register that is not the machine's. `thread` is linear in its block. */
uint32_t wm_special_value(wm_ptx_special special, const wm_shape *shape, wm_dim3 block,
                          uint32_t thread);

#endif
