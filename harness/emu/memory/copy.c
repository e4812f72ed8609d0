/* cp.async, and the groups that it and bulk stores are waited for in. */
#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/async.h"
#include "emu/observe/events.h"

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

typedef struct {
    wm_spread targets;
    uint64_t addresses[WM_WARP_SIZE]; /* of the targets */
    uint64_t sources[WM_WARP_SIZE];
    uint32_t reading; /* the lanes that have a source */
    uint32_t partial;
} copy_places;

static bool copy_lane(wm_culprit culprit, copy_places *places) {
    wm_warp *warp = culprit.warp;
    const uint32_t lane = culprit.lane;
    const uint32_t bytes = culprit.op->detail;
    const wm_range from = {wm_async_address(culprit, 1, 1, WM_PTX_GLOBAL),
                           source_bytes(culprit, bytes), bytes, false};
    const wm_range to = {wm_async_address(culprit, 0, 0, WM_PTX_SHARED), bytes, bytes, true};
    uint32_t *offset = &places->targets.offsets[lane];
    uint8_t *memory = NULL;
    if (from.bytes > bytes) {
        wm_fault(culprit, "asks cp.async to read more than the %u bytes that it writes", bytes);
        return false;
    }
    if (!wm_resolve_shared(culprit, to, offset) ||
        (from.bytes > 0 && !wm_resolve_global(culprit, from, &memory))) {
        return false;
    }
    places->addresses[lane] = to.address;
    memset(warp->block->shared + *offset, 0, bytes);
    if (memory != NULL) {
        memcpy(warp->block->shared + *offset, memory, from.bytes);
        places->sources[lane] = from.address;
        places->reading |= 1U << lane;
        places->partial |= (uint32_t)(from.bytes < bytes) << lane;
    }
    const wm_transfer transfer = {*offset, bytes, warp->copies.groups[lane],
                                  wm_thread_of(warp, lane)};
    return wm_transfers_add(culprit, &warp->copies.transfers, transfer);
}

/* With nobody to tell, a copy is done at once. Returns the lanes that are not of the usual kind. */
static uint32_t copy_unwatched(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t bytes = op->detail;
    const wm_culprit first = {warp, op, wm_first_lane(mask)};
    const wm_extent array =
        wm_extent_at(warp, WM_PTX_GENERIC, wm_async_address(first, 0, 0, WM_PTX_SHARED), true);
    const wm_extent buffer =
        wm_extent_at(warp, WM_PTX_GLOBAL, wm_async_address(first, 1, 1, WM_PTX_GLOBAL), false);
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        const uint64_t to = wm_async_address(culprit, 0, 0, WM_PTX_SHARED);
        const uint64_t from = wm_async_address(culprit, 1, 1, WM_PTX_GLOBAL);
        if (((to | from) & (bytes - 1)) == 0 && wm_extent_holds(array, to, bytes) &&
            wm_extent_holds(buffer, from, bytes) && source_bytes(culprit, bytes) == bytes) {
            memcpy(array.memory + (to - array.start), buffer.memory + (from - buffer.start), bytes);
            mask &= ~(1U << lane);
        }
    }
    return mask;
}

wm_control wm_run_copy(wm_warp *warp, const wm_op *op, uint32_t mask) {
    mask = wm_is_watched(warp) ? mask : copy_unwatched(warp, op, mask);
    if (mask == 0) {
        return WM_CONTROL_NEXT;
    }
    copy_places places = {0};
    WM_EACH_LANE (lane, mask) {
        if (!copy_lane((wm_culprit){warp, op, lane}, &places)) {
            return WM_CONTROL_FAULT;
        }
    }
    const wm_global_event source = {.warp = warp,
                                    .op = op,
                                    .kind = WM_ACCESS_LOAD,
                                    .mask = places.reading,
                                    .bytes = op->detail,
                                    .addresses = places.sources,
                                    .partial = places.partial};
    const wm_shared_event target = {
        warp, op, WM_SHARED_COPY_IN, mask, op->detail, &places.targets, places.addresses, 0};
    if ((places.reading != 0 && !wm_emit_global(&source)) || !wm_emit_shared(&target)) {
        return WM_CONTROL_FAULT;
    }
    WM_EACH_LANE (lane, places.reading) {
        const wm_culprit culprit = {warp, op, lane};
        const uint64_t bytes =
            (places.partial >> lane) & 1 ? source_bytes(culprit, op->detail) : op->detail;
        wm_emit_copy(&(wm_copy_event){culprit, wm_shared_place(places.targets.offsets[lane]),
                                      places.sources[lane], (uint32_t)bytes});
    }
    return WM_CONTROL_NEXT;
}

static wm_copy_queue *queue_of(wm_warp *warp, const wm_op *op) {
    const wm_ptx_opcode opcode = op->source->opcode;
    return opcode == WM_PTX_CP_BULK_COMMIT || opcode == WM_PTX_CP_BULK_WAIT ? &warp->bulk_stores
                                                                            : &warp->copies;
}

wm_control wm_run_copy_commit(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        queue_of(warp, op)->groups[lane]++;
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_copy_wait(wm_warp *warp, const wm_op *op, uint32_t mask) {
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
            wm_emit_order(&(wm_order_event){
                warp, op, queue == &warp->copies ? WM_ORDER_COPY_IN : WM_ORDER_COPY_OUT, 1U << lane,
                0, &transfer});
        } else {
            queue->transfers.items[kept++] = transfer;
        }
    }
    queue->transfers.count = kept;
    return WM_CONTROL_NEXT;
}

wm_control wm_run_copy_arrive(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_transfers *transfers = &warp->copies.transfers;
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        wm_mbarrier *barrier = NULL;
        if (!wm_mbarrier_find(culprit, wm_async_address(culprit, 0, 0, op->source->spaces[0]),
                              &barrier)) {
            return WM_CONTROL_FAULT;
        }
        size_t kept = 0;
        for (size_t i = 0; i < transfers->count; i++) {
            if (transfers->items[i].thread != wm_thread_of(warp, lane)) {
                transfers->items[kept++] = transfers->items[i];
            } else if (!wm_mbarrier_track(culprit, barrier, transfers->items[i])) {
                return WM_CONTROL_FAULT;
            }
        }
        transfers->count = kept;
        /* Without .noinc the arrival is first added to those pending, so the count stays. */
        if (!wm_mbarrier_advance(culprit, barrier, WM_PTX_HAS(op->source, NOINC), 0)) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}
