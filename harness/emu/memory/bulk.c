/* cp.async.bulk: one run of bytes between global and shared memory. */
#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/async.h"
#include "emu/observe/events.h"

#include <inttypes.h>

enum {
    BULK_UNIT = 16,
    FOOTPRINT_BYTES = 4096
};

bool wm_bulk_begin(wm_bulk *bulk, uint64_t shared_address, uint64_t bytes, uint32_t alignment) {
    if (bytes % BULK_UNIT != 0) {
        wm_fault(bulk->culprit,
                 "starts a bulk copy of %" PRIu64 " bytes, which is no multiple of %d", bytes,
                 BULK_UNIT);
        return false;
    }
    bulk->bytes = (uint32_t)bytes;
    return wm_resolve_shared(bulk->culprit,
                             (wm_range){shared_address, bytes, alignment, bulk->to_shared},
                             &bulk->offset) &&
           wm_emit_lane(bulk->culprit, bulk->to_shared ? WM_SHARED_BULK_IN : WM_SHARED_BULK_OUT,
                        shared_address, bulk->offset, bulk->bytes);
}

bool wm_bulk_run(wm_bulk *bulk, wm_range range, uint8_t **memory) {
    if (!wm_resolve_global(bulk->culprit, range, memory)) {
        return false;
    }
    const uint64_t end = range.address + range.bytes;
    for (uint64_t next = range.address; next < end;) {
        const uint64_t stop = wm_min(end, wm_round_up(next + 1, FOOTPRINT_BYTES));
        const wm_global_event run = {.warp = bulk->culprit.warp,
                                     .op = bulk->culprit.op,
                                     .kind = bulk->to_shared ? WM_ACCESS_LOAD : WM_ACCESS_STORE,
                                     .mask = 1U << bulk->culprit.lane,
                                     .bytes = (uint32_t)(stop - next),
                                     .run_start = next,
                                     .run_bytes = (uint32_t)(stop - next),
                                     .continues = bulk->requested};
        if (!wm_emit_global(&run)) {
            return false;
        }
        bulk->requested = true;
        next = stop;
    }
    return true;
}

void wm_bulk_moved(const wm_bulk *bulk, uint32_t offset, uint64_t address, uint32_t bytes) {
    const uint64_t near = wm_shared_place(offset);
    wm_emit_copy(&(wm_copy_event){bulk->culprit, bulk->to_shared ? near : address,
                                  bulk->to_shared ? address : near, bytes});
}

bool wm_bulk_end(const wm_bulk *bulk, uint64_t barrier_address) {
    const wm_culprit culprit = bulk->culprit;
    wm_copy_queue *stores = &culprit.warp->bulk_stores;
    const wm_transfer transfer = {bulk->offset, bulk->bytes, stores->groups[culprit.lane],
                                  wm_thread_of(culprit.warp, culprit.lane)};
    if (!bulk->to_shared) {
        return wm_transfers_add(culprit, &stores->transfers, transfer);
    }
    wm_mbarrier *barrier = NULL;
    return wm_mbarrier_find(culprit, barrier_address, &barrier) &&
           wm_mbarrier_track(culprit, barrier, transfer) &&
           wm_mbarrier_advance(culprit, barrier, 0, bulk->bytes);
}

static bool copy_lane(wm_culprit culprit) {
    const bool inward = culprit.op->source->spaces[0] == WM_PTX_SHARED;
    const uint32_t shared_operand = inward ? 0 : 1;
    const uint32_t global_operand = 1 - shared_operand;
    const uint64_t bytes = wm_read(culprit.warp, culprit.op->in[2], culprit.lane);
    const wm_range global = {
        wm_async_address(culprit, global_operand, global_operand, WM_PTX_GLOBAL), bytes, BULK_UNIT,
        !inward};
    wm_bulk bulk = {.culprit = culprit, .to_shared = inward};
    uint8_t *far = NULL;
    if (!wm_bulk_begin(&bulk,
                       wm_async_address(culprit, shared_operand, shared_operand, WM_PTX_SHARED),
                       bytes, BULK_UNIT) ||
        !wm_bulk_run(&bulk, global, &far)) {
        return false;
    }
    uint8_t *near = culprit.warp->block->shared + bulk.offset;
    memcpy(inward ? near : far, inward ? far : near, bytes);
    wm_bulk_moved(&bulk, bulk.offset, global.address, bulk.bytes);
    return wm_bulk_end(&bulk, inward ? wm_async_address(culprit, 3, 3, WM_PTX_SHARED) : 0);
}

wm_control wm_run_bulk(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        if (!copy_lane((wm_culprit){warp, op, lane})) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}
