/* The checks on shared memory: races, unwritten reads, and copies still in flight. Each returns
 * whether the launch goes on. Offsets are in the block's memory, and already within bounds. */
#ifndef WM_EMU_SHADOW_H
#define WM_EMU_SHADOW_H

#include "emu/fault.h"

typedef enum {
    WM_TOUCH_WEAK,
    WM_TOUCH_STRONG /* atomic or volatile: never a race with another strong access */
} wm_touch;

/* A load by the lanes of `mask`. */
bool wm_shadow_load(wm_warp *warp, const wm_op *op, const uint32_t *offsets, uint32_t mask,
                    uint32_t bytes, wm_touch touch);

/* Call before the store: a race that leaves the same value is none. `value` may be NULL. */
bool wm_shadow_store(wm_culprit culprit, uint32_t offset, uint32_t bytes, const void *value,
                     wm_touch touch);

/* An asynchronous copy starts to write, or to read, a range. */
bool wm_shadow_begin_fill(wm_culprit culprit, uint32_t offset, uint32_t bytes);
bool wm_shadow_begin_drain(wm_culprit culprit, uint32_t offset, uint32_t bytes);

/* The copy counts from now on as an access by its thread at its time. */
void wm_shadow_end_fill(wm_block *block, const wm_transfer *transfer);
void wm_shadow_end_drain(wm_block *block, const wm_transfer *transfer);

#endif
