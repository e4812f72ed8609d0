/* The meaning of shuffles, votes and special registers, for every client that follows a warp. */
#ifndef WM_PTX_SEMANTICS_WARP_H
#define WM_PTX_SEMANTICS_WARP_H

#include "card/shape.h"
#include "ptx/module.h"

/* Which way a shuffle goes: all ones in one of these, so that a loop over lanes has no branch. */
typedef struct {
    int32_t up;
    int32_t down;
    int32_t across;
    int32_t indexed;
} wm_shuffle_way;

static inline wm_shuffle_way wm_shuffle_way_of(const wm_ptx_instruction *shuffle) {
    const int32_t up = -(int32_t)WM_PTX_HAS(shuffle, UP);
    const int32_t down = -(int32_t)WM_PTX_HAS(shuffle, DOWN) & ~up;
    const int32_t across = -(int32_t)WM_PTX_HAS(shuffle, BFLY) & ~(up | down);
    return (wm_shuffle_way){up, down, across, ~(up | down | across)};
}

/* The lane that a shuffle reads, or -1 if that is out of range. */
static inline int32_t wm_shuffle_source(wm_shuffle_way way, uint32_t lane, uint32_t distance,
                                        uint32_t control) {
    const int32_t self = (int32_t)lane;
    const int32_t b = (int32_t)(distance & 31);
    const int32_t segment = (int32_t)((control >> 8) & 31);
    const int32_t bound = (self & segment) | ((int32_t)(control & 31) & ~segment);
    const int32_t source = (way.up & (self - b)) | (way.down & (self + b)) |
                           (way.across & (self ^ b)) |
                           (way.indexed & ((self & segment) | (b & ~segment)));
    return (source ^ way.up) <= (bound ^ way.up) ? source : -1;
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
