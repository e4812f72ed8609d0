/* cp.async, and the groups that it and bulk stores are waited for in. */
#include "base/sizes.h"
#include "emu/access.h"
#include "emu/async.h"
#include "emu/handlers.h"
#include "emu/shadow.h"

enum {
    MOST_TRANSFERS = 1 << 18
};

bool wm_transfers_add(wm_culprit culprit, wm_transfers *transfers, wm_transfer transfer) {
    if (transfers->count == MOST_TRANSFERS) {
        wm_fault(culprit, "has started %d asynchronous copies without waiting for them",
                 MOST_TRANSFERS);
        return false;
    }
    if (transfers->count == transfers->capacity) {
        wm_transfer *items = wm_arena_grow(&culprit.warp->launch->arena, transfers->items,
                                           transfers->count, sizeof *items);
        if (items == NULL) {
            wm_fault_no_memory(culprit.warp);
            return false;
        }
        transfers->items = items;
        transfers->capacity++;
    }
    transfers->items[transfers->count++] = transfer;
    return true;
}

/* The optional fourth operand is a count of bytes to read, or a predicate that says to read none.
 */
static uint64_t source_bytes(wm_culprit culprit, uint32_t bytes) {
    const wm_op *op = culprit.op;
    if (op->source->operand_count < 4U + WM_PTX_HAS(op->source, CACHE_HINT)) {
        return bytes;
    }
    const uint64_t given = wm_read(culprit.warp, op->in[3], culprit.lane);
    return op->in[3].bits == 1 ? (given ? 0 : bytes) : given;
}

/* Sets the lane's target, and its source unless it reads nothing. */
static bool copy_lane(wm_culprit culprit, uint32_t *offset, uint64_t *source) {
    wm_warp *warp = culprit.warp;
    const uint32_t bytes = culprit.op->detail;
    const wm_range from = {wm_async_address(culprit, 1, 1, WM_PTX_GLOBAL),
                           source_bytes(culprit, bytes), bytes, false};
    uint8_t *memory = NULL;
    if (from.bytes > bytes) {
        wm_fault(culprit, "asks cp.async to read more than the %u bytes that it writes", bytes);
        return false;
    }
    if (!wm_resolve_shared(
            culprit, (wm_range){wm_async_address(culprit, 0, 0, WM_PTX_SHARED), bytes, bytes, true},
            offset) ||
        (from.bytes > 0 && !wm_resolve_global(culprit, from, &memory)) ||
        !wm_shadow_begin_fill(culprit, *offset, bytes)) {
        return false;
    }
    memset(warp->block->shared + *offset, 0, bytes);
    if (memory != NULL) {
        memcpy(warp->block->shared + *offset, memory, from.bytes);
        *source = from.address;
    }
    const wm_transfer transfer = {*offset, bytes, warp->copies.groups[culprit.lane],
                                  wm_thread_of(warp, culprit.lane)};
    return wm_transfers_add(culprit, &warp->copies.transfers, transfer);
}

wm_flow wm_run_copy(wm_warp *warp, const wm_op *op, uint32_t mask) {
    uint32_t offsets[WM_WARP_SIZE];
    uint64_t sources[WM_WARP_SIZE] = {0};
    uint32_t reading = 0;
    WM_EACH_LANE (lane, mask) {
        if (!copy_lane((wm_culprit){warp, op, lane}, &offsets[lane], &sources[lane])) {
            return WM_FLOW_FAULT;
        }
        reading |= (uint32_t)(sources[lane] != 0) << lane;
    }
    wm_footprint footprint;
    wm_traffic_global(sources, reading, op->detail, &footprint);
    wm_count_global(warp, op, &footprint, wm_access_caching(op->source), reading != 0);
    wm_count_shared(warp, op, wm_traffic_shared(offsets, mask, op->detail, false), false);
    return WM_FLOW_NEXT;
}

static wm_copy_queue *queue_of(wm_warp *warp, const wm_op *op) {
    const wm_ptx_opcode opcode = op->source->opcode;
    return opcode == WM_PTX_CP_BULK_COMMIT || opcode == WM_PTX_CP_BULK_WAIT ? &warp->bulk_stores
                                                                            : &warp->copies;
}

wm_flow wm_run_copy_commit(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        queue_of(warp, op)->groups[lane]++;
    }
    return WM_FLOW_NEXT;
}

wm_flow wm_run_copy_wait(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (op->source->opcode == WM_PTX_CP_WAIT_ALL) {
        wm_run_copy_commit(warp, op, mask);
    }
    wm_copy_queue *queue = queue_of(warp, op);
    const uint64_t allowed = wm_read(warp, op->in[0], wm_first_lane(mask));
    size_t kept = 0;
    for (size_t i = 0; i < queue->transfers.count; i++) {
        wm_transfer transfer = queue->transfers.items[i];
        const uint32_t lane = transfer.thread % WM_WARP_SIZE;
        if (((mask >> lane) & 1) && queue->groups[lane] - transfer.group > allowed) {
            (queue == &warp->copies ? wm_shadow_end_fill : wm_shadow_end_drain)(warp->block,
                                                                                &transfer);
        } else {
            queue->transfers.items[kept++] = transfer;
        }
    }
    queue->transfers.count = kept;
    return WM_FLOW_NEXT;
}

wm_flow wm_run_copy_arrive(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_transfers *transfers = &warp->copies.transfers;
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        wm_mbarrier *barrier = NULL;
        if (!wm_mbarrier_find(culprit, wm_async_address(culprit, 0, 0, op->source->spaces[0]),
                              &barrier)) {
            return WM_FLOW_FAULT;
        }
        size_t kept = 0;
        for (size_t i = 0; i < transfers->count; i++) {
            if (transfers->items[i].thread != wm_thread_of(warp, lane)) {
                transfers->items[kept++] = transfers->items[i];
            } else if (!wm_mbarrier_track(culprit, barrier, transfers->items[i])) {
                return WM_FLOW_FAULT;
            }
        }
        transfers->count = kept;
        /* Without .noinc the arrival is first added to those pending, so the count stays. */
        if (!wm_mbarrier_advance(culprit, barrier, WM_PTX_HAS(op->source, NOINC), 0)) {
            return WM_FLOW_FAULT;
        }
    }
    return WM_FLOW_NEXT;
}
