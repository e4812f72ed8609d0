/* The usual loads and stores: plain ones whose lanes all lie inside one buffer or one shared array.
 * Anything else, and so every fault of addressing, goes to the handlers of access.c. */
#include "base/sizes.h"
#include "emu/access.h"
#include "emu/handlers.h"
#include "emu/lanes.h"
#include "emu/resolve.h"
#include "emu/shadow.h"

/* Each lane's offset from the start of some memory. Idle lanes copy the first active one. */
typedef struct {
    uint32_t offsets[WM_WARP_SIZE];
    bool consecutive; /* all lanes, side by side */
} spread;

/* Whether every lane is aligned and between `least` and `most`. */
WM_INLINE bool survey(spread *lanes, uint32_t mask, uint32_t bytes, uint32_t least, uint32_t most) {
    const uint32_t first = lanes->offsets[wm_first_lane(mask)];
    uint32_t outside = 0;
    uint32_t apart = 0;
    for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
        const uint32_t offset = first ^ ((first ^ lanes->offsets[i]) & wm_lane_mask(mask, i));
        lanes->offsets[i] = offset;
        outside |= (offset & (bytes - 1)) | (offset - least > most - least);
        apart |= offset ^ (first + i * bytes);
    }
    lanes->consecutive = apart == 0;
    return outside == 0;
}

#define DEFINE_GATHER(name, element, word, lanes_of, commit)                                       \
    WM_INLINE void name(wm_warp *warp, wm_slot slot, const uint8_t *memory, const spread *lanes,   \
                        bool packed, uint32_t mask) {                                              \
        element elements[WM_WARP_SIZE];                                                            \
        word values[WM_WARP_SIZE];                                                                 \
        if (packed) {                                                                              \
            memcpy(elements, memory + lanes->offsets[0], sizeof elements);                         \
        } else {                                                                                   \
            for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                            \
                memcpy(&elements[i], memory + lanes->offsets[i], sizeof(element));                 \
            }                                                                                      \
        }                                                                                          \
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                                \
            values[i] = elements[i];                                                               \
        }                                                                                          \
        commit(lanes_of(warp, slot.offset), values, mask);                                         \
    }

DEFINE_GATHER(gather_8, uint8_t, uint32_t, wm_words, wm_commit_32)
DEFINE_GATHER(gather_32, uint32_t, uint32_t, wm_words, wm_commit_32)
DEFINE_GATHER(gather_64, uint64_t, uint64_t, wm_wide_words, wm_commit_64)

WM_INLINE void gather(wm_warp *warp, const wm_op *op, const uint8_t *memory, const spread *lanes,
                      uint32_t mask) {
    const uint32_t parts = op->source->vector;
    const size_t size = op->detail >> (parts / 2);
    const bool packed = lanes->consecutive && parts == 1;
    for (size_t part = 0; part < parts; part++, memory += size) {
        if (size == 4) {
            gather_32(warp, op->out[part], memory, lanes, packed, mask);
        } else if (size == 8) {
            gather_64(warp, op->out[part], memory, lanes, packed, mask);
        } else {
            gather_8(warp, op->out[part], memory, lanes, packed, mask);
        }
    }
}

WM_INLINE void store_lane(const wm_warp *warp, const wm_op *op, uint32_t lane, uint8_t *memory) {
    const uint32_t parts = op->source->vector;
    const size_t size = op->detail >> (parts / 2);
    for (size_t part = 0; part < wm_min(parts, WM_OP_RESULTS); part++, memory += size) {
        const uint32_t offset = op->in[1 + part].offset;
        if (size == 4) {
            memcpy(memory, &wm_words(warp, offset)[lane], 4);
        } else if (size == 8) {
            memcpy(memory, &wm_wide_words(warp, offset)[lane], 8);
        } else {
            *memory = (uint8_t)wm_words(warp, offset)[lane];
        }
    }
}

/* The buffer that holds all the lanes, counted as accessed; or NULL. */
WM_INLINE const wm_region *reach_global(wm_warp *warp, const wm_op *op, uint32_t mask,
                                        spread *lanes) {
    const uint64_t *bases = wm_wide_words(warp, op->in[0].offset);
    const uint64_t window = wm_window_of(bases[wm_first_lane(mask)] + op->displacement);
    const wm_region *region = &warp->launch->emu->regions[window < WM_WINDOW_COUNT ? window : 0];
    const uint64_t start = wm_window_base(window);
    uint32_t far = 0;
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        const uint64_t offset = bases[i] + (op->displacement - start);
        lanes->offsets[i] = (uint32_t)offset;
        far |= (uint32_t)(offset >> 32) & wm_lane_mask(mask, i);
    }
    if (far != 0 || region->bytes < op->detail || region->constant ||
        !survey(lanes, mask, op->detail, 0,
                (uint32_t)wm_min(region->bytes - op->detail, INT32_MAX))) {
        return NULL;
    }
    wm_footprint footprint;
    if (lanes->consecutive) {
        wm_traffic_run(start + lanes->offsets[0], WM_WARP_SIZE * op->detail, &footprint);
    } else {
        uint64_t addresses[WM_WARP_SIZE];
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            addresses[i] = start + lanes->offsets[i];
        }
        wm_traffic_global(addresses, mask, op->detail, &footprint);
    }
    wm_count_global(warp, op, &footprint, wm_access_caching(op->source), true);
    return region;
}

WM_INLINE wm_flow load_global(wm_warp *warp, const wm_op *op, uint32_t mask) {
    spread lanes;
    const wm_region *region = reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return wm_run_load(warp, op, mask);
    }
    gather(warp, op, region->memory, &lanes, mask);
    return WM_FLOW_NEXT;
}
WM_TWO_HANDLERS(load_global)

WM_INLINE wm_flow store_global(wm_warp *warp, const wm_op *op, uint32_t mask) {
    spread lanes;
    const wm_region *region = reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return wm_run_store(warp, op, mask);
    }
    if (lanes.consecutive && op->detail == 4 && op->source->vector == 1) {
        memcpy(region->memory + lanes.offsets[0], wm_words(warp, op->in[1].offset),
               sizeof lanes.offsets);
        return WM_FLOW_NEXT;
    }
    WM_EACH_LANE (lane, mask) {
        store_lane(warp, op, lane, region->memory + lanes.offsets[lane]);
    }
    return WM_FLOW_NEXT;
}
WM_TWO_HANDLERS(store_global)

/* Whether one array holds all the lanes; if so they are counted. */
WM_INLINE bool reach_shared(wm_warp *warp, const wm_op *op, uint32_t mask, bool load,
                            spread *lanes) {
    const wm_launch_state *launch = warp->launch;
    const uint32_t *bases = wm_words(warp, op->in[0].offset);
    const uint32_t window =
        (bases[wm_first_lane(mask)] + (uint32_t)op->displacement) >> WM_ARRAY_SHIFT;
    if (window - 1 >= launch->kernel->array_count) {
        return false;
    }
    const wm_shared_array *array = &launch->kernel->arrays[window - 1];
    const uint32_t size = wm_array_bytes(launch, array);
    const uint32_t shift = (uint32_t)op->displacement - (window << WM_ARRAY_SHIFT) - WM_ARRAY_BIAS;
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        lanes->offsets[i] = bases[i] + shift;
    }
    if (size < op->detail ||
        !survey(lanes, mask, op->detail, array->offset, array->offset + size - op->detail)) {
        return false;
    }
    const wm_bank_cost free_of_conflict = {(op->detail + 3) / 4, 0};
    wm_count_shared(warp, op,
                    lanes->consecutive ? free_of_conflict
                                       : wm_traffic_shared(lanes->offsets, mask, op->detail, load),
                    load);
    return true;
}

WM_INLINE wm_flow load_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    spread lanes;
    if (!reach_shared(warp, op, mask, true, &lanes)) {
        return wm_run_load(warp, op, mask);
    }
    gather(warp, op, warp->block->shared, &lanes, mask);
    return wm_shadow_load(warp, op, lanes.offsets, mask, op->detail, WM_TOUCH_WEAK) ? WM_FLOW_NEXT
                                                                                    : WM_FLOW_FAULT;
}
WM_TWO_HANDLERS(load_shared)

WM_INLINE wm_flow store_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    spread lanes;
    if (!reach_shared(warp, op, mask, false, &lanes)) {
        return wm_run_store(warp, op, mask);
    }
    WM_EACH_LANE (lane, mask) {
        uint8_t value[WM_OP_RESULTS * sizeof(uint64_t)];
        store_lane(warp, op, lane, value);
        if (!wm_shadow_store((wm_culprit){warp, op, lane}, lanes.offsets[lane], op->detail, value,
                             WM_TOUCH_WEAK)) {
            return WM_FLOW_FAULT;
        }
        store_lane(warp, op, lane, warp->block->shared + lanes.offsets[lane]);
    }
    return WM_FLOW_NEXT;
}
WM_TWO_HANDLERS(store_shared)

/* A kernel parameter by its name is the same in every lane. */
WM_INLINE wm_flow load_parameter(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint64_t offset = op->displacement - wm_window_base(WM_WINDOW_PARAM);
    if (offset >= warp->launch->kernel->param_bytes ||
        offset + op->detail > warp->launch->kernel->param_bytes ||
        (offset & (op->detail - 1)) != 0) {
        return wm_run_load(warp, op, mask);
    }
    const spread same = {0};
    gather(warp, op, warp->launch->params + offset, &same, mask);
    return WM_FLOW_NEXT;
}
WM_TWO_HANDLERS(load_parameter)

/* Constant memory is made for lanes that all read one address, and costs no traffic. */
WM_INLINE wm_flow load_constant(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint64_t base = wm_read(warp, op->in[0], wm_first_lane(mask));
    uint64_t apart = 0;
    for (size_t i = 0; i < WM_WARP_SIZE && op->in[0].bits == 64; i++) {
        apart |= (wm_wide_words(warp, op->in[0].offset)[i] ^ base) &
                 (uint64_t)(int32_t)wm_lane_mask(mask, i);
    }
    const uint64_t window = wm_window_of(base + op->displacement);
    const wm_region *region = &warp->launch->emu->regions[window < WM_WINDOW_COUNT ? window : 0];
    const uint64_t offset = base + op->displacement - wm_window_base(window);
    if (apart != 0 || !region->constant || offset >= region->bytes ||
        offset + op->detail > region->bytes || (offset & (op->detail - 1)) != 0) {
        return wm_run_load(warp, op, mask);
    }
    const spread same = {0};
    gather(warp, op, region->memory + offset, &same, mask);
    return WM_FLOW_NEXT;
}
WM_TWO_HANDLERS(load_constant)

/* Whether elements move between memory and their slots with no more than zero extension. */
static bool moves_plainly(const wm_op *op, const wm_slot *slots) {
    const wm_ptx_type type = op->source->types[0];
    const uint32_t bits = wm_ptx_bits(type);
    for (uint32_t i = 0; i < op->source->vector; i++) {
        const bool byte =
            bits == 8 && !wm_ptx_is_signed(type) && slots[i].bits >= 8 && slots[i].bits <= 32;
        if (!byte && (bits < 32 || slots[i].bits != bits)) {
            return false;
        }
    }
    return true;
}

wm_handler wm_dense_handler(const wm_op *op, bool wide) {
    const bool store = op->source->opcode == WM_PTX_ST;
    const wm_ptx_space space = op->source->spaces[0];
    if (moves_plainly(op, store ? &op->in[1] : op->out) && !wm_access_is_strong(op->source)) {
        if ((space == WM_PTX_GLOBAL || space == WM_PTX_GENERIC) && op->in[0].bits == 64) {
            return store ? WM_PICK(store_global, wide) : WM_PICK(load_global, wide);
        }
        if (space == WM_PTX_SHARED && (op->in[0].bits == 32 || op->in[0].bits == 0)) {
            return store ? WM_PICK(store_shared, wide) : WM_PICK(load_shared, wide);
        }
        if (space == WM_PTX_CONST && (op->in[0].bits == 64 || op->in[0].bits == 0) && !store) {
            return WM_PICK(load_constant, wide);
        }
        if (space == WM_PTX_PARAM && op->in[0].bits == 0 && !store) {
            return WM_PICK(load_parameter, wide);
        }
    }
    return store ? wm_run_store : wm_run_load;
}
