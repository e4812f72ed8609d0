/* What the asynchronous copies share. Data moves when a copy is issued; the checks then treat its
 * shared memory as in flight until a wait has covered it. */
#ifndef WM_EMU_MEMORY_ASYNC_H
#define WM_EMU_MEMORY_ASYNC_H

#include "emu/memory/resolve.h"

/* The generic address in an operand of the instruction, whose base is in in[slot]. */
static inline uint64_t wm_async_address(wm_culprit culprit, uint32_t operand, uint32_t slot,
                                        wm_ptx_space space) {
    const wm_ptx_operand *written = &culprit.op->source->operands[operand];
    const uint64_t offset = written->kind == WM_PTX_OPERAND_REGISTER ? written->value : 0;
    return wm_generic_address(space,
                              wm_read(culprit.warp, culprit.op->in[slot], culprit.lane) + offset);
}

/* All of these return false after reporting a fault. */

bool wm_transfers_add(wm_culprit culprit, wm_transfers *transfers, wm_transfer transfer);

/* The initialised mbarrier at a generic address. */
bool wm_mbarrier_find(wm_culprit culprit, uint64_t address, wm_mbarrier **barrier);

/* Makes a transfer part of the barrier's present phase. */
bool wm_mbarrier_track(wm_culprit culprit, wm_mbarrier *barrier, wm_transfer transfer);

/* Counts arrivals and finished bytes, and ends the phase when nothing is outstanding. */
bool wm_mbarrier_advance(wm_culprit culprit, wm_mbarrier *barrier, int64_t arrivals, int64_t bytes);

/* One bulk or tensor copy of a lane. */
typedef struct {
    wm_culprit culprit;
    bool to_shared;
    uint64_t address; /* of its shared side */
    uint64_t barrier; /* that a copy to shared memory completes on */
    bool repeats;     /* a multicast's requests have been made for an earlier block */

    wm_shared_spot spot;
    uint32_t bytes;
    bool requested;
} wm_bulk;

/* Calls `copy` for each lane. Those that store the same as the first add nothing. */
wm_control wm_bulk_lanes(wm_warp *warp, const wm_op *op, uint32_t mask,
                         bool (*copy)(wm_culprit culprit));

/* Calls `move` for each block that a copy goes to. The mask of a multicast is in[slot]. */
bool wm_bulk_each(wm_bulk bulk, uint32_t slot, bool (*move)(wm_bulk *bulk));

/* Checks the shared side of the copy and starts it. */
bool wm_bulk_begin(wm_bulk *bulk, uint64_t bytes, uint32_t alignment);

/* Resolves and reports one run of its global side. */
bool wm_bulk_run(wm_bulk *bulk, wm_range range, uint8_t **memory);

/* Tells the observers of bytes that have moved, between this offset and that global address. */
void wm_bulk_moved(const wm_bulk *bulk, uint32_t offset, uint64_t address, uint32_t bytes);

/* A copy to shared memory completes on the mbarrier; one from it joins the lane's bulk group. */
bool wm_bulk_end(const wm_bulk *bulk);

#endif
