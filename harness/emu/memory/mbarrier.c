/* mbarrier objects. Their state is kept beside shared memory, whose own bytes are opaque. */
#include "emu/handlers.h"
#include "emu/memory/async.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

enum {
    OBJECT_BYTES = 8,
    LARGEST_COUNT = (1 << 20) - 1
};

static bool emit(wm_culprit culprit, wm_order_kind kind, uint32_t mask, const wm_mbarrier *barrier,
                 const wm_transfer *transfer) {
    const uint32_t object = WM_OBJECT_MBARRIERS + (uint32_t)(barrier - barrier->owner->mbarriers);
    return wm_emit_order(
        &(wm_order_event){culprit.warp, culprit.op, kind, mask, object, transfer, barrier->owner});
}

static bool locate(wm_culprit culprit, uint64_t address, wm_shared_spot *spot,
                   wm_mbarrier **barrier) {
    *barrier = NULL;
    if (!wm_resolve_cluster(culprit, (wm_range){address, OBJECT_BYTES, OBJECT_BYTES, true}, spot)) {
        return false;
    }
    const wm_block *block = spot->owner;
    const wm_ptx_instruction *instruction = culprit.op->source;
    if (block != culprit.warp->block && (instruction->unit == WM_PTX_UNIT_MBARRIER_WAIT ||
                                         instruction->opcode == WM_PTX_MBARRIER_INIT ||
                                         instruction->opcode == WM_PTX_MBARRIER_INVAL)) {
        wm_fault(culprit, "uses an mbarrier of another block for more than arriving");
        return false;
    }
    for (size_t i = 0; i < block->mbarrier_count; i++) {
        *barrier = block->mbarriers[i].offset == spot->offset ? &block->mbarriers[i] : *barrier;
    }
    return true;
}

bool wm_mbarrier_find(wm_culprit culprit, uint64_t address, wm_mbarrier **barrier) {
    wm_shared_spot spot;
    if (!locate(culprit, address, &spot, barrier)) {
        return false;
    }
    if (*barrier == NULL || !(*barrier)->valid) {
        wm_fault(culprit, "uses an mbarrier that is not initialised");
        return false;
    }
    return wm_emit_lane(culprit, spot.owner, WM_SHARED_OBJECT_USED, address, spot.offset,
                        OBJECT_BYTES);
}

bool wm_mbarrier_track(wm_culprit culprit, wm_mbarrier *barrier, wm_transfer transfer) {
    transfer.group = barrier->phase;
    emit(culprit, WM_ORDER_MBARRIER_ARRIVE, 1U << culprit.lane, barrier, NULL);
    return wm_transfers_add(culprit, &barrier->transfers, transfer);
}

static void wake_waiters(wm_block *block) {
    for (uint32_t index = 0; index < block->launch->warp_count; index++) {
        wm_paths_wake(&block->warps[index], WM_WAIT_MBARRIER);
    }
    block->timeouts = 0;
}

bool wm_mbarrier_advance(wm_culprit culprit, wm_mbarrier *barrier, int64_t arrivals,
                         int64_t bytes) {
    barrier->pending -= arrivals;
    barrier->bytes -= bytes;
    if (barrier->pending < 0) {
        wm_fault(culprit, "arrives at an mbarrier that expects no more arrivals in this phase");
        return false;
    }
    if (barrier->pending == 0 && barrier->bytes == 0) {
        barrier->phase++;
        barrier->pending = barrier->expected;
        emit(culprit, WM_ORDER_MBARRIER_PHASE, 1U << culprit.lane, barrier, NULL);
        wake_waiters(barrier->owner);
    }
    return true;
}

static wm_mbarrier *add_barrier(wm_block *block) {
    if (block->mbarrier_count == block->mbarrier_room) {
        WM_PUSH(&block->launch->arena, block->mbarriers, block->mbarrier_room, (wm_mbarrier){0});
    }
    return &block->mbarriers[block->mbarrier_count++];
}

static bool initialise(wm_culprit culprit, uint64_t address, int64_t count) {
    wm_shared_spot spot;
    wm_mbarrier *barrier = NULL;
    if (count < 1 || count > LARGEST_COUNT) {
        wm_fault(culprit, "initialises an mbarrier with a count outside 1 to %d", LARGEST_COUNT);
        return false;
    }
    if (!locate(culprit, address, &spot, &barrier) ||
        !wm_emit_lane(culprit, spot.owner, WM_SHARED_OBJECT_MADE, address, spot.offset,
                      OBJECT_BYTES)) {
        return false;
    }
    barrier = barrier == NULL ? add_barrier(culprit.warp->block) : barrier;
    const wm_transfers emptied = {barrier->transfers.items, 0, barrier->transfers.capacity};
    *barrier = (wm_mbarrier){.owner = spot.owner,
                             .offset = spot.offset,
                             .valid = true,
                             .expected = count,
                             .pending = count,
                             .transfers = emptied};
    return emit(culprit, WM_ORDER_MBARRIER_INIT, 1U << culprit.lane, barrier, NULL);
}

/* The state that an arrival returns holds the phase and, above it, the pending count. */
static bool arrive(wm_culprit culprit, wm_mbarrier *barrier, int64_t operand) {
    const wm_ptx_instruction *instruction = culprit.op->source;
    const bool expects = WM_PTX_HAS(instruction, EXPECT_TX);
    const int64_t arrivals = instruction->operand_count == 3 && !expects ? operand : 1;
    wm_write(culprit.warp, culprit.op->out[0], culprit.lane,
             (uint64_t)barrier->pending << 32 | barrier->phase);
    barrier->expected -= instruction->opcode == WM_PTX_MBARRIER_DROP ? arrivals : 0;
    emit(culprit, WM_ORDER_MBARRIER_ARRIVE, 1U << culprit.lane, barrier, NULL);
    return wm_mbarrier_advance(culprit, barrier, arrivals, expects ? -operand : 0);
}

static uint64_t object_address(wm_culprit culprit) {
    const wm_ptx_instruction *instruction = culprit.op->source;
    return wm_async_address(culprit, instruction->writes, 0, instruction->spaces[0]);
}

static bool operate(wm_culprit culprit) {
    const wm_op *op = culprit.op;
    const int64_t operand = (uint32_t)wm_read(culprit.warp, op->in[1], culprit.lane);
    if (op->source->opcode == WM_PTX_MBARRIER_PENDING) {
        wm_write(culprit.warp, op->out[0], culprit.lane,
                 wm_read(culprit.warp, op->in[0], culprit.lane) >> 32);
        return true;
    }
    if (op->source->opcode == WM_PTX_MBARRIER_INIT) {
        return initialise(culprit, object_address(culprit), operand);
    }
    wm_mbarrier *barrier = NULL;
    if (!wm_mbarrier_find(culprit, object_address(culprit), &barrier)) {
        return false;
    }
    switch (op->source->opcode) {
    case WM_PTX_MBARRIER_INVAL:
        barrier->valid = false;
        return true;
    case WM_PTX_MBARRIER_EXPECT:
        return wm_mbarrier_advance(culprit, barrier, 0, -operand);
    case WM_PTX_MBARRIER_COMPLETE:
        return wm_mbarrier_advance(culprit, barrier, 0, operand);
    default:
        return arrive(culprit, barrier, operand);
    }
}

wm_control wm_run_mbarrier(wm_warp *warp, const wm_op *op, uint32_t mask) {
    WM_EACH_LANE (lane, mask) {
        if (!operate((wm_culprit){warp, op, lane})) {
            return WM_CONTROL_FAULT;
        }
    }
    return WM_CONTROL_NEXT;
}

static void observe(wm_culprit culprit, uint32_t mask, wm_mbarrier *barrier) {
    wm_transfers *transfers = &barrier->transfers;
    size_t kept = 0;
    for (size_t i = 0; i < transfers->count; i++) {
        if (transfers->items[i].group == barrier->phase) {
            transfers->items[kept++] = transfers->items[i];
        } else {
            emit(culprit, WM_ORDER_MBARRIER_COPY, mask, barrier, &transfers->items[i]);
        }
    }
    transfers->count = kept;
    emit(culprit, WM_ORDER_MBARRIER_WAIT, mask, barrier, NULL);
}

/* A wait sleeps until its phase ends, so that a polling loop counts once. It gives up only when
 * nothing else in the cluster can run. */
wm_control wm_run_mbarrier_wait(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_mbarrier *barriers[WM_WARP_SIZE];
    wm_mbarrier *barrier = NULL;
    uint64_t found_at = 0;
    uint32_t done = 0;
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        const uint64_t address = object_address(culprit);
        if ((barrier == NULL || address != found_at) &&
            !wm_mbarrier_find(culprit, address, &barrier)) {
            return WM_CONTROL_FAULT;
        }
        found_at = address;
        barriers[lane] = barrier;
        const uint32_t distance = barrier->phase - (uint32_t)wm_read(warp, op->in[1], lane);
        done |= (uint32_t)((WM_PTX_HAS(op->source, PARITY) ? distance & 1 : distance) != 0) << lane;
    }
    if (done == 0 && !warp->timed_out) {
        wm_path_retract(warp, op, mask);
        wm_path_split(warp, mask)->wait = WM_WAIT_MBARRIER;
        return WM_CONTROL_SWITCH;
    }
    warp->timed_out = false;
    barrier = NULL;
    WM_EACH_LANE (lane, mask) {
        wm_write(warp, op->out[0], lane, done >> lane);
        if (((done >> lane) & 1) && barriers[lane] != barrier) {
            barrier = barriers[lane];
            observe((wm_culprit){warp, op, lane}, done, barrier);
        }
    }
    return done == mask ? WM_CONTROL_NEXT : WM_CONTROL_POLL;
}
