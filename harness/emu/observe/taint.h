/* Undefined values inside a block: which bits of its registers, its stacks and its shared memory
 * come from unwritten memory, or from an absent lane. A warp is watched only while it holds some.
 */
#ifndef WM_EMU_OBSERVE_TAINT_H
#define WM_EMU_OBSERVE_TAINT_H

#include "emu/fault.h"

/* Where an undefined value entered a register. */
typedef struct {
    const wm_op *site;
    uint64_t place; /* the unwritten byte, as in wm_copy_event; 0 for a shuffle */
    uint32_t thread;
} wm_taint_origin;

/* Of one value, or one byte. It is defined if it has no bits. */
typedef struct {
    uint64_t bits;
    bool computed; /* it is more than a copy of whole bytes */
    wm_taint_origin origin;
    bool has_fields; /* some of its bits have been cleared in place */
} wm_taint;

/* Memory, as far as an undefined value has been stored in it. */
typedef struct {
    wm_taint *bytes;
    uint64_t count;
    uint64_t room;
} wm_tainted_memory;

typedef struct {
    struct wm_tainted_slot *slots; /* by word of the register file; NULL until one is needed */
    uint8_t *file;                 /* the undefined bits, laid out as the registers are */
    uint32_t tainted_slots;
    uint32_t tainted_stacks; /* a bit for each lane */
    wm_tainted_memory stacks[WM_WARP_SIZE];
    uint32_t operand_lanes; /* of the atomic in hand, whose result may replace its operands */
    wm_taint operand;
} wm_warp_taints;

typedef struct {
    wm_tainted_memory shared;
    wm_warp_taints *warps;
} wm_block_taints;

static inline wm_block_taints *wm_taints_of(const wm_block *block) {
    return block->observed[WM_OBSERVER_undefined];
}

static inline wm_warp_taints *wm_warp_taints_of(const wm_warp *warp) {
    return &wm_taints_of(warp->block)->warps[warp->index];
}

static inline bool wm_holds_taint(const wm_warp *warp) {
    return (warp->watchers >> WM_OBSERVER_undefined) & 1;
}

/* Wholly undefined, and computed, if `cause` is undefined at all. */
static inline wm_taint wm_taint_smear(wm_taint cause) {
    return (wm_taint){cause.bits == 0 ? 0 : UINT64_MAX, true, cause.origin};
}

/* Where memory runs out, those below that add a taint fail the launch. */

void wm_taints_start_block(wm_block *block);

uint32_t wm_tainted_lanes(const wm_warp *warp, wm_slot slot);
wm_taint wm_taint_of(const wm_warp *warp, wm_slot slot, uint32_t lane);
/* Adds to the bits that are undefined already. */
void wm_taint_add(wm_warp *warp, wm_slot slot, uint32_t lane, wm_taint taint);
void wm_taint_forget(wm_warp *warp, wm_slot slot, uint32_t lanes);

/* A byte of shared memory, by its wm_shared_place, or of the culprit's stack. Whether shared memory
 * has been written at all is not known here. */
wm_taint wm_taint_at(wm_culprit culprit, uint64_t place);
void wm_taint_store(wm_culprit culprit, uint64_t place, wm_taint taint);

wm_check wm_taint_check(const wm_taint_origin *origin);

/* Reports the origin, and that the culprit `does` something with the value. */
void wm_taint_report(wm_culprit culprit, const wm_taint_origin *origin, const char *does);

#endif
