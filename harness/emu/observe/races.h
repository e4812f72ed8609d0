/* The checks on shared memory: races, and copies still in flight. A read of an unwritten cell is
 * only noted in the wm_shadow. Offsets are in the block's memory, and already within bounds. */
#ifndef WM_EMU_OBSERVE_RACES_H
#define WM_EMU_OBSERVE_RACES_H

#include "emu/fault.h"

typedef enum {
    WM_TOUCH_WEAK,
    WM_TOUCH_STRONG /* atomic or volatile: never a race with another strong access */
} wm_touch;

/* A load by the lanes of `mask`. */
void wm_shadow_load(wm_warp *warp, const wm_op *op, const uint32_t *offsets, uint32_t mask,
                    uint32_t bytes, wm_touch touch);

/* What a store writes, and over what: a race that leaves the same value is none. */
typedef struct {
    const uint8_t *value; /* NULL if it is not known */
    const uint8_t *held;
} wm_replacement;

void wm_shadow_store(wm_culprit culprit, uint32_t offset, uint32_t bytes, wm_replacement change,
                     wm_touch touch);

/* An asynchronous copy starts to write, or to read, a range. */
void wm_shadow_begin_fill(wm_culprit culprit, uint32_t offset, uint32_t bytes);
void wm_shadow_begin_drain(wm_culprit culprit, uint32_t offset, uint32_t bytes);

/* The copy counts from now on as an access that its thread makes now. */
void wm_shadow_end_fill(wm_block *block, const wm_transfer *transfer);
void wm_shadow_end_drain(wm_block *block, const wm_transfer *transfer);

/* The same for a copy that an mbarrier tracks: it is ordered only before the warps that learn of a
 * later time on the mbarriers' clock. */
void wm_shadow_end_tracked_fill(wm_block *block, const wm_transfer *transfer);

#endif
