/* Loads, stores and atomics in any space, one lane at a time. */
#include "emu/access.h"

#include "emu/handlers.h"
#include "emu/ordering.h"
#include "emu/paths.h"
#include "emu/resolve.h"
#include "emu/shadow.h"
#include "ptx/semantics.h"

bool wm_access_is_strong(const wm_ptx_instruction *instruction) {
    return instruction->opcode == WM_PTX_ATOM || instruction->opcode == WM_PTX_RED ||
           WM_PTX_HAS(instruction, VOLATILE) || WM_PTX_HAS(instruction, RELAXED) ||
           WM_PTX_HAS(instruction, ACQUIRE) || WM_PTX_HAS(instruction, RELEASE) ||
           WM_PTX_HAS(instruction, CV);
}

static bool is_spare(const wm_op *op, size_t element) {
    return op->out[element].unread || op->out[element].bits == 0;
}

bool wm_access_has_spare(const wm_op *op) {
    bool spare = false;
    for (size_t i = 0; i < op->source->vector; i++) {
        spare |= op->source->opcode == WM_PTX_ST
                     ? op->in[1 + i].shaded
                     : op->out[i].shaded || (op->source->vector > 1 && is_spare(op, i));
    }
    return spare;
}

wm_cache_access wm_access_caching(const wm_ptx_instruction *instruction) {
    if (instruction->opcode == WM_PTX_ATOM || instruction->opcode == WM_PTX_RED) {
        return WM_CACHE_ATOMIC;
    }
    if (instruction->opcode == WM_PTX_ST) {
        return WM_CACHE_STORE;
    }
    const bool bypass = WM_PTX_HAS(instruction, CG) || WM_PTX_HAS(instruction, NO_ALLOCATE) ||
                        wm_access_is_strong(instruction);
    return bypass ? WM_CACHE_LOAD_L2 : WM_CACHE_LOAD;
}

void wm_count_global(wm_warp *warp, const wm_op *op, const wm_footprint *footprint,
                     wm_cache_access access, bool request) {
    wm_counts *tally = wm_tally(warp, op);
    if (access != WM_CACHE_ATOMIC) {
        const bool store = access == WM_CACHE_STORE;
        tally->of[store ? WM_COUNT_GLOBAL_STORE_REQUESTS : WM_COUNT_GLOBAL_LOAD_REQUESTS] +=
            request;
        tally->of[store ? WM_COUNT_GLOBAL_STORE_SECTORS : WM_COUNT_GLOBAL_LOAD_SECTORS] +=
            footprint->sector_count;
        tally->of[store ? WM_COUNT_GLOBAL_STORE_BYTES : WM_COUNT_GLOBAL_LOAD_BYTES] +=
            footprint->bytes;
    }
    wm_cache_touch(&warp->launch->emu->cache, warp->block->sm, footprint, access, tally);
}

void wm_count_shared(wm_warp *warp, const wm_op *op, wm_bank_cost cost, bool load) {
    wm_counts *tally = wm_tally(warp, op);
    tally->of[load ? WM_COUNT_SHARED_LOAD_WAVEFRONTS : WM_COUNT_SHARED_STORE_WAVEFRONTS] +=
        cost.wavefronts;
    tally->of[WM_COUNT_SHARED_BANK_CONFLICTS] += cost.conflicts;
}

/* Where each lane's access lands. */
typedef struct {
    uint64_t addresses[WM_WARP_SIZE];
    uint32_t offsets[WM_WARP_SIZE]; /* in shared memory */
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
        places->offsets[lane] = (uint32_t)(places->memory[lane] - warp->block->shared);
        places->shared |= 1U << lane;
    } else if (window == WM_WINDOW_LOCAL && space != WM_PTX_PARAM) {
        places->local |= 1U << lane;
    } else if (window >= WM_WINDOW_FIRST_BUFFER && space != WM_PTX_CONST) {
        places->global |= 1U << lane;
    }
    return true;
}

static bool land(wm_warp *warp, const wm_op *op, uint32_t mask, bool write, landing *places) {
    places->global = places->shared = places->local = 0;
    WM_EACH_LANE (lane, mask) {
        const uint64_t address = wm_generic_address(
            op->source->spaces[0], wm_read(warp, op->in[0], lane) + op->displacement);
        if (!land_lane((wm_culprit){warp, op, lane},
                       (wm_range){address, op->detail, op->detail, write}, places)) {
            return false;
        }
    }
    const wm_cache_access access = wm_access_caching(op->source);
    if (places->global != 0) {
        wm_footprint footprint;
        wm_traffic_global(places->addresses, places->global, op->detail, &footprint);
        wm_count_global(warp, op, &footprint, access, true);
    }
    if (places->shared != 0 && access != WM_CACHE_ATOMIC) {
        wm_count_shared(warp, op,
                        wm_traffic_shared(places->offsets, places->shared, op->detail, !write),
                        !write);
    }
    wm_tally(warp, op)->of[WM_COUNT_LOCAL_REQUESTS] += places->local != 0;
    return true;
}

/* Fixed sizes let the compiler do without a call. */
static inline void move_element(void *to, const void *from, uint32_t bytes) {
    switch (bytes) {
    case 1:
        memcpy(to, from, 1);
        break;
    case 2:
        memcpy(to, from, 2);
        break;
    case 4:
        memcpy(to, from, 4);
        break;
    default:
        memcpy(to, from, 8);
        break;
    }
}

static wm_touch touch_of(const wm_op *op) {
    return wm_access_is_strong(op->source) ? WM_TOUCH_STRONG : WM_TOUCH_WEAK;
}

static uint32_t *shade_of(const wm_warp *warp, wm_slot slot) {
    return wm_words(warp, slot.offset + WM_SHADE_OFFSET);
}

static bool check_element(wm_warp *warp, const wm_op *op, size_t element, const landing *places) {
    const uint32_t size = op->detail / op->source->vector;
    if (!op->out[element].shaded) {
        return is_spare(op, element) ||
               wm_shadow_load(warp, op, places->offsets, places->shared, size, touch_of(op));
    }
    WM_EACH_LANE (lane, places->shared) {
        if (!wm_shadow_carry((wm_culprit){warp, op, lane}, places->offsets[lane], size,
                             touch_of(op), &shade_of(warp, op->out[element])[lane])) {
            return false;
        }
    }
    return true;
}

/* Spare elements may be unwritten, or in another thread's hands. */
static bool check_load(wm_warp *warp, const wm_op *op, landing *places) {
    if (!wm_access_has_spare(op)) {
        return wm_shadow_load(warp, op, places->offsets, places->shared, op->detail, touch_of(op));
    }
    const uint32_t size = op->detail / op->source->vector;
    for (size_t i = 0; i < op->source->vector; i++) {
        if (!check_element(warp, op, i, places)) {
            return false;
        }
        WM_EACH_LANE (lane, places->shared) {
            places->offsets[lane] += size;
        }
    }
    return true;
}

wm_flow wm_run_load(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_instruction *load = op->source;
    const uint32_t size = op->detail / load->vector;
    const wm_touch touch = touch_of(op);
    landing places;
    if (!land(warp, op, mask, false, &places) || !check_load(warp, op, &places)) {
        return WM_FLOW_FAULT;
    }
    WM_EACH_LANE (lane, mask) {
        for (size_t i = 0; i < load->vector; i++) {
            uint64_t value = 0;
            move_element(&value, places.memory[lane] + i * size, size);
            wm_write(warp, op->out[i], lane, wm_ptx_extend(value, load->types[0]));
        }
    }
    if (touch == WM_TOUCH_WEAK) {
        return WM_FLOW_NEXT;
    }
    wm_order_observe(warp, mask);
    return WM_FLOW_POLL;
}

static void publish_if_releasing(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (WM_PTX_HAS(op->source, RELEASE) || WM_PTX_HAS(op->source, ACQ_REL)) {
        wm_order_publish(warp, mask);
    }
}

wm_flow wm_run_store(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t size = op->detail / op->source->vector;
    const wm_touch touch = touch_of(op);
    landing places;
    if (!land(warp, op, mask, true, &places)) {
        return WM_FLOW_FAULT;
    }
    publish_if_releasing(warp, op, mask);
    WM_EACH_LANE (lane, mask) {
        uint8_t bytes[WM_OP_RESULTS * sizeof(uint64_t)];
        for (size_t i = 0; i < op->source->vector; i++) {
            const uint64_t value = wm_read(warp, op->in[1 + i], lane);
            move_element(bytes + i * size, &value, size);
        }
        if (((places.shared >> lane) & 1) &&
            !wm_shadow_store((wm_culprit){warp, op, lane}, places.offsets[lane], op->detail, bytes,
                             touch)) {
            return WM_FLOW_FAULT;
        }
        memcpy(places.memory[lane], bytes, op->detail);
        for (uint32_t i = 0; i < op->source->vector && ((places.shared >> lane) & 1); i++) {
            if (op->in[1 + i].shaded) {
                wm_shadow_unwrite(warp->block, places.offsets[lane] + i * size, size,
                                  shade_of(warp, op->in[1 + i])[lane]);
            }
        }
    }
    return WM_FLOW_NEXT;
}

wm_flow wm_run_atomic(wm_warp *warp, const wm_op *op, uint32_t mask) {
    landing places;
    if (!land(warp, op, mask, true, &places) ||
        !wm_shadow_load(warp, op, places.offsets, places.shared, op->detail, WM_TOUCH_STRONG)) {
        return WM_FLOW_FAULT;
    }
    publish_if_releasing(warp, op, mask);
    uint64_t changed = 0;
    uint64_t seen = (uint64_t)(op - warp->launch->kernel->ops) << 32 | mask;
    WM_EACH_LANE (lane, mask) {
        uint64_t old = 0;
        move_element(&old, places.memory[lane], op->detail);
        const uint64_t value = wm_ptx_evaluate_atomic(
            op->source, old, wm_read(warp, op->in[1], lane), wm_read(warp, op->in[2], lane));
        if (((places.shared >> lane) & 1) &&
            !wm_shadow_store((wm_culprit){warp, op, lane}, places.offsets[lane], op->detail, &value,
                             WM_TOUCH_STRONG)) {
            return WM_FLOW_FAULT;
        }
        move_element(places.memory[lane], &value, op->detail);
        wm_write(warp, op->out[0], lane, old);
        changed |= (old ^ value) & wm_low_bits(8 * op->detail);
        seen = (seen * 31 + places.addresses[lane]) * 31 + old;
    }
    const bool locks = WM_PTX_HAS(op->source, CAS) || WM_PTX_HAS(op->source, EXCH);
    if (locks) {
        wm_paths_note_attempt(warp, seen, changed != 0);
    }
    wm_tally(warp, op)->of[WM_COUNT_ATOMICS] += (uint64_t)__builtin_popcount(mask);
    wm_order_observe(warp, mask);
    return WM_FLOW_POLL;
}
