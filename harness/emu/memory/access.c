/* Loads, stores and atomics in any space, one lane at a time. */

#include "base/sizes.h"
#include "emu/exec/crew.h"
#include "emu/handlers.h"
#include "emu/memory/landing.h"
#include "emu/memory/resolve.h"
#include "emu/paths.h"
#include "ptx/semantics/semantics.h"

enum {
    STRAY_BYTES = 1 << 20 /* from a buffer; a card maps memory in pages of twice that */
};

static const wm_shared_kind kinds[] = {[WM_ACCESS_LOAD] = WM_SHARED_LOAD,
                                       [WM_ACCESS_STORE] = WM_SHARED_STORE,
                                       [WM_ACCESS_ATOMIC] = WM_SHARED_ATOMIC};

static bool land_lane(wm_culprit culprit, wm_range range, wm_landing *places) {
    const wm_ptx_space space = culprit.op->source->spaces[0];
    const wm_warp *warp = culprit.warp;
    const uint32_t lane = culprit.lane;
    if (!(space == WM_PTX_GLOBAL ? wm_resolve_global : wm_resolve)(culprit, range,
                                                                   &places->memory[lane])) {
        return false;
    }
    const uint64_t window = wm_window_of(range.address);
    if (window == WM_WINDOW_SHARED && wm_rank_at(warp, range.address) != warp->block->rank) {
        wm_block *owner = &warp->block->cluster->blocks[wm_rank_at(warp, range.address)];
        const wm_access_kind kind = culprit.op->source->accesses[0].kind;
        wm_emit_remote(&(wm_remote_event){
            culprit, owner, kind == WM_ACCESS_ATOMIC ? WM_SHARED_UPDATED : kinds[kind],
            (uint32_t)(places->memory[lane] - owner->shared), places->bytes});
    } else if (window == WM_WINDOW_SHARED) {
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
                                    const wm_landing *places) {
    return (wm_shared_event){warp,
                             op,
                             kind,
                             places->shared,
                             places->bytes,
                             &places->spread,
                             places->addresses,
                             0,
                             places->values,
                             places->request};
}

static void publish_if_releasing(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (WM_PTX_HAS(op->source, RELEASE) || WM_PTX_HAS(op->source, ACQ_REL)) {
        wm_emit_sync(warp, op, WM_ORDER_PUBLISH, mask);
    }
}

bool wm_land(wm_warp *warp, const wm_op *op, uint32_t mask, wm_landing *places) {
    const wm_access_kind kind = op->source->accesses[0].kind;
    places->global = places->shared = places->local = 0;
    places->spread.row = places->spread.consecutive = places->spread.uniform = false;
    WM_EACH_LANE (lane, mask) {
        const wm_range range = {places->addresses[lane], places->bytes, places->bytes,
                                kind != WM_ACCESS_LOAD};
        if (!land_lane((wm_culprit){warp, op, lane}, range, places)) {
            return false;
        }
    }
    if (places->local != 0) {
        wm_emit_local(warp, op, places->local);
    }
    const wm_shared_event shared = shared_event(warp, op, kinds[kind], places);
    return (places->global == 0 ||
            wm_emit_global(&(wm_global_event){.warp = warp,
                                              .op = op,
                                              .kind = kind,
                                              .mask = places->global,
                                              .bytes = places->bytes,
                                              .addresses = places->addresses,
                                              .values = places->values,
                                              .request = places->request})) &&
           (places->shared == 0 || wm_emit_shared(&shared));
}

static void aim(wm_warp *warp, const wm_op *op, uint32_t mask, wm_landing *places) {
    places->bytes = op->detail;
    places->values = NULL;
    places->request = 0;
    WM_EACH_LANE (lane, mask) {
        places->addresses[lane] = wm_generic_address(
            op->source->spaces[0], wm_read(warp, op->in[0], lane) + op->displacement);
    }
}

static bool land(wm_warp *warp, const wm_op *op, uint32_t mask, wm_landing *places) {
    aim(warp, op, mask, places);
    return wm_land(warp, op, mask, places);
}

/* The check "stray-read". Lanes that narrowly miss their buffer get zeros, and leave the mask. */
static void drop_strays(wm_warp *warp, const wm_op *op, const wm_landing *places, uint32_t *mask) {
    WM_EACH_LANE (lane, *mask) {
        const wm_region *region = wm_region_at(warp->launch->emu, places->addresses[lane]);
        const uint64_t offset = wm_window_offset(places->addresses[lane]);
        if (region->memory == NULL || wm_is_inside(offset, places->bytes, region->bytes) ||
            offset + STRAY_BYTES > region->bytes + 2 * (uint64_t)STRAY_BYTES ||
            offset % places->bytes != 0) {
            continue;
        }
        const wm_culprit culprit = {warp, op, lane};
        WM_TRIP(
            culprit, WM_CHECK_STRAY_READ, NULL, "%s",
            wm_describe_miss(false, places->bytes, offset, "", region->name, region->bytes).text);
        for (size_t i = 0; i < op->source->vector; i++) {
            wm_write(warp, op->out[i], lane, 0);
        }
        *mask &= ~(1U << lane);
    }
}

wm_control wm_run_load(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_instruction *load = op->source;
    const uint32_t size = op->detail / load->vector;
    wm_landing places;
    aim(warp, op, mask, &places);
    drop_strays(warp, op, &places, &mask);
    if (!wm_land(warp, op, mask, &places)) {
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
    wm_landing places;
    publish_if_releasing(warp, op, mask);
    if (!land(warp, op, mask, &places)) {
        return WM_CONTROL_FAULT;
    }
    WM_EACH_LANE (lane, mask) {
        wm_stored_value(warp, op, lane, places.memory[lane]);
    }
    return WM_CONTROL_NEXT;
}

/* atom.cas.b128, whose halves are compared together. */
static bool swap_halves(wm_culprit culprit, uint8_t *memory, uint64_t *seen) {
    uint64_t old[2];
    uint64_t operands[4] = {0};
    memcpy(old, memory, sizeof old);
    for (size_t i = 0; i < WM_COUNT(operands); i++) {
        operands[i] = wm_read(culprit.warp, culprit.op->in[1 + i], culprit.lane);
    }
    if (memcmp(old, operands, sizeof old) == 0) {
        memcpy(memory, &operands[2], sizeof old);
    }
    for (size_t i = 0; i < WM_COUNT(old); i++) {
        wm_write(culprit.warp, culprit.op->out[i], culprit.lane, old[i]);
        *seen = *seen * 31 + old[i];
    }
    return memcmp(old, memory, sizeof old) != 0;
}

/* Returns whether memory has changed. A vector is atomic only in each of its elements. */
static bool update_lane(wm_culprit culprit, uint8_t *memory, uint64_t *seen) {
    const wm_op *op = culprit.op;
    if (WM_PTX_HAS(op->source, CAS) && op->detail == 2 * sizeof(uint64_t)) {
        return swap_halves(culprit, memory, seen);
    }
    const size_t size = op->detail / op->source->vector;
    uint64_t operands[WM_VECTOR_ELEMENTS + 1];
    uint64_t changes = 0;
    memset(operands, 0, sizeof operands);
    for (size_t i = 0; i <= op->source->vector; i++) {
        operands[i] = wm_read(culprit.warp, op->in[1 + i], culprit.lane);
    }
    for (size_t i = 0; i < op->source->vector; i++, memory += size) {
        uint64_t old = 0;
        wm_move_element(&old, memory, size);
        const uint64_t value =
            wm_ptx_evaluate_atomic(op->source, old, operands[i], operands[i + 1]);
        wm_move_element(memory, &value, size);
        wm_write(culprit.warp, op->out[i], culprit.lane, old);
        changes |= (old ^ value) & wm_low_bits(8 * (uint32_t)size);
        *seen = *seen * 31 + old;
    }
    return changes != 0;
}

wm_control wm_run_atomic(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_landing places;
    publish_if_releasing(warp, op, mask);
    if (!land(warp, op, mask, &places)) {
        return WM_CONTROL_FAULT;
    }
    wm_shared_event updated = shared_event(warp, op, WM_SHARED_UPDATED, &places);
    uint64_t seen = (uint64_t)wm_pc_of(warp, op) << 32 | mask;
    wm_crew_lock(warp, places.global != 0);
    WM_EACH_LANE (lane, mask) {
        seen = seen * 31 + places.addresses[lane];
        const bool changed = update_lane((wm_culprit){warp, op, lane}, places.memory[lane], &seen);
        updated.unchanged |= (uint32_t)!changed << lane;
    }
    wm_crew_unlock(warp, places.global != 0);
    warp->launch->updates += updated.unchanged != mask;
    if (places.shared != 0 && !wm_emit_shared(&updated)) {
        return WM_CONTROL_FAULT;
    }
    if (WM_PTX_HAS(op->source, CAS) || WM_PTX_HAS(op->source, EXCH)) {
        wm_paths_note_attempt(warp, seen, updated.unchanged != mask);
    }
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}
