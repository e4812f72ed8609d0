/* Loads, stores and atomics in any space, one lane at a time. */

#include "emu/handlers.h"
#include "emu/memory/resolve.h"
#include "emu/observe/events.h"
#include "emu/paths.h"
#include "ptx/semantics.h"

/* Where each lane's access lands. */
typedef struct {
    uint64_t addresses[WM_WARP_SIZE];
    wm_spread spread; /* in shared memory */
    uint8_t *memory[WM_WARP_SIZE];
    uint32_t global; /* masks of lanes */
    uint32_t shared;
    uint32_t local;
} landing;

static bool land_lane(wm_culprit culprit, wm_range range, landing *places) {
    const wm_ptx_space space = culprit.op->source->spaces[0];
    const wm_warp *warp = culprit.warp;
    const uint32_t lane = culprit.lane;
    if (!(space == WM_PTX_GLOBAL ? wm_resolve_global : wm_resolve)(culprit, range,
                                                                   &places->memory[lane])) {
        return false;
    }
    const uint64_t window = wm_window_of(range.address);
    places->addresses[lane] = range.address;
    if (window == WM_WINDOW_SHARED) {
        places->spread.offsets[lane] = (uint32_t)(places->memory[lane] - warp->block->shared);
        places->shared |= 1U << lane;
    } else if (window == WM_WINDOW_LOCAL && space != WM_PTX_PARAM) {
        places->local |= 1U << lane;
    } else if (window >= WM_WINDOW_FIRST_BUFFER && space != WM_PTX_CONST) {
        places->global |= 1U << lane;
    }
    return true;
}

static wm_shared_event shared_event(wm_warp *warp, const wm_op *op, wm_shared_kind kind,
                                    const landing *places) {
    return (wm_shared_event){
        warp, op, kind, places->shared, op->detail, &places->spread, places->addresses, 0};
}

static void publish_if_releasing(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (WM_PTX_HAS(op->source, RELEASE) || WM_PTX_HAS(op->source, ACQ_REL)) {
        wm_emit_sync(warp, op, WM_ORDER_PUBLISH, mask);
    }
}

/* Resolves each lane's address, and tells the observers. */
static bool land(wm_warp *warp, const wm_op *op, uint32_t mask, wm_shared_kind kind,
                 landing *places) {
    places->global = places->shared = places->local = 0;
    places->spread.row = places->spread.consecutive = places->spread.uniform = false;
    WM_EACH_LANE (lane, mask) {
        const uint64_t address = wm_generic_address(
            op->source->spaces[0], wm_read(warp, op->in[0], lane) + op->displacement);
        if (!land_lane((wm_culprit){warp, op, lane},
                       (wm_range){address, op->detail, op->detail, kind != WM_SHARED_LOAD},
                       places)) {
            return false;
        }
    }
    if (places->local != 0) {
        wm_emit_local(warp, op, places->local);
    }
    const wm_shared_event shared = shared_event(warp, op, kind, places);
    return (places->global == 0 ||
            wm_emit_global(&(wm_global_event){.warp = warp,
                                              .op = op,
                                              .kind = op->source->accesses[0].kind,
                                              .mask = places->global,
                                              .bytes = op->detail,
                                              .addresses = places->addresses})) &&
           (places->shared == 0 || wm_emit_shared(&shared));
}

wm_control wm_run_load(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_instruction *load = op->source;
    const uint32_t size = op->detail / load->vector;
    landing places;
    if (!land(warp, op, mask, WM_SHARED_LOAD, &places)) {
        return WM_CONTROL_FAULT;
    }
    WM_EACH_LANE (lane, mask) {
        for (size_t i = 0; i < load->vector; i++) {
            uint64_t value = 0;
            wm_move_element(&value, places.memory[lane] + i * size, size);
            wm_write(warp, op->out[i], lane, wm_ptx_extend(value, load->types[0]));
        }
    }
    if (!load->strong) {
        return WM_CONTROL_NEXT;
    }
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}

wm_control wm_run_store(wm_warp *warp, const wm_op *op, uint32_t mask) {
    landing places;
    publish_if_releasing(warp, op, mask);
    if (!land(warp, op, mask, WM_SHARED_STORE, &places)) {
        return WM_CONTROL_FAULT;
    }
    WM_EACH_LANE (lane, mask) {
        wm_stored_value(warp, op, lane, places.memory[lane]);
    }
    return WM_CONTROL_NEXT;
}

wm_control wm_run_atomic(wm_warp *warp, const wm_op *op, uint32_t mask) {
    landing places;
    if (!land(warp, op, mask, WM_SHARED_ATOMIC, &places)) {
        return WM_CONTROL_FAULT;
    }
    publish_if_releasing(warp, op, mask);
    wm_shared_event updated = shared_event(warp, op, WM_SHARED_UPDATED, &places);
    uint64_t seen = (uint64_t)wm_pc_of(warp, op) << 32 | mask;
    WM_EACH_LANE (lane, mask) {
        uint64_t old = 0;
        wm_move_element(&old, places.memory[lane], op->detail);
        const uint64_t value = wm_ptx_evaluate_atomic(
            op->source, old, wm_read(warp, op->in[1], lane), wm_read(warp, op->in[2], lane));
        wm_move_element(places.memory[lane], &value, op->detail);
        wm_write(warp, op->out[0], lane, old);
        updated.unchanged |= (uint32_t)(((old ^ value) & wm_low_bits(8 * op->detail)) == 0) << lane;
        seen = (seen * 31 + places.addresses[lane]) * 31 + old;
    }
    if (places.shared != 0 && !wm_emit_shared(&updated)) {
        return WM_CONTROL_FAULT;
    }
    if (WM_PTX_HAS(op->source, CAS) || WM_PTX_HAS(op->source, EXCH)) {
        wm_paths_note_attempt(warp, seen, updated.unchanged != mask);
    }
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}
