/* The usual loads and stores: plain ones whose lanes all lie inside one buffer or one shared array.
 * Anything else, and so every fault of addressing, goes to the handlers of access.c. */
#include "base/sizes.h"
#include "emu/access.h"
#include "emu/handlers.h"
#include "emu/lanes.h"
#include "emu/resolve.h"
#include "emu/rows.h"
#include "emu/shadow.h"

/* Each lane's offset from the start of some memory. Idle lanes copy the first active one. */
typedef struct {
    uint32_t offsets[WM_WARP_SIZE];
    bool consecutive; /* all lanes, side by side */
    bool row;         /* the active lanes are where they would then be */
    bool uniform;     /* all at one address */
    uint32_t origin;  /* of lane 0 in a row */
} spread;

/* Whether every lane is aligned and between `least` and `most`. */
WM_INLINE bool survey(spread *lanes, uint32_t mask, uint32_t bytes, uint32_t least, uint32_t most) {
    const uint32_t first = lanes->offsets[wm_first_lane(mask)];
    uint32_t outside = 0;
    const uint32_t origin = first - wm_first_lane(mask) * bytes;
    uint32_t apart = 0;
    uint32_t different = 0;
    for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
        const uint32_t offset = first ^ ((first ^ lanes->offsets[i]) & wm_lane_mask(mask, i));
        lanes->offsets[i] = offset;
        outside |= (offset & (bytes - 1)) | (offset - least > most - least);
        apart |= (offset ^ (origin + i * bytes)) & wm_lane_mask(mask, i);
        different |= offset ^ first;
    }
    lanes->origin = origin;
    lanes->row = apart == 0;
    lanes->consecutive = apart == 0 && mask == WM_ALL_LANES;
    lanes->uniform = different == 0;
    return outside == 0;
}

#define DEFINE_GATHER(name, element, word, lanes_of, commit)                                       \
    WM_INLINE void name(wm_warp *warp, wm_slot slot, const uint8_t *memory, const spread *lanes,   \
                        bool packed, uint32_t mask) {                                              \
        element elements[WM_WARP_SIZE];                                                            \
        word values[WM_WARP_SIZE];                                                                 \
        if (lanes->uniform) {                                                                      \
            element only;                                                                          \
            memcpy(&only, memory + lanes->offsets[0], sizeof only);                                \
            for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                            \
                elements[i] = only;                                                                \
            }                                                                                      \
        } else if (packed) {                                                                       \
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

WM_INLINE void scatter(const wm_warp *warp, const wm_op *op, uint8_t *memory, const spread *lanes,
                       uint32_t mask) {
    const bool whole = lanes->consecutive && op->source->vector == 1;
    const uint32_t *words = wm_words(warp, op->in[1].offset);
    if (whole && op->detail == 4) {
        memcpy(memory + lanes->origin, words, WM_WARP_SIZE * sizeof(uint32_t));
    } else if (whole && op->detail == 8) {
        memcpy(memory + lanes->origin, words, WM_WARP_SIZE * sizeof(uint64_t));
    } else if (whole) {
        uint8_t bytes[WM_WARP_SIZE];
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            bytes[i] = (uint8_t)words[i];
        }
        memcpy(memory + lanes->origin, bytes, sizeof bytes);
    } else {
        WM_EACH_LANE (lane, mask) {
            store_lane(warp, op, lane, memory + lanes->offsets[lane]);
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
    const uint32_t lowest = wm_first_lane(mask);
    const uint32_t count = (uint32_t)__builtin_popcount(mask);
    if (lanes->uniform || (lanes->row && mask >> lowest == wm_low_bits(count))) {
        wm_traffic_run(start + lanes->offsets[lowest], (lanes->uniform ? 1 : count) * op->detail,
                       &footprint);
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
    scatter(warp, op, region->memory, &lanes, mask);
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
    const bool free_of_conflict =
        lanes->consecutive || (op->detail <= 4 && (lanes->row || lanes->uniform));
    wm_count_shared(warp, op,
                    free_of_conflict ? (wm_bank_cost){(op->detail + 3) / 4, 0}
                                     : wm_traffic_shared(lanes->offsets, mask, op->detail, load),
                    load);
    return true;
}

/* Where every lane may read one address, the first and the last leave the same trace as all. */
WM_INLINE uint32_t telling_lanes(const wm_warp *warp, const wm_op *op, const spread *lanes,
                                 uint32_t mask) {
    const wm_block *block = warp->block;
    const uint32_t shift = warp->launch->kernel->granule_shift;
    uint32_t readable = wm_ones_if(lanes->uniform);
    for (uint32_t done = 0; readable != 0 && done < op->detail; done += 1U << shift) {
        readable =
            wm_cell_is_readable(wm_cell_at(&block->cells, (lanes->offsets[0] + done) >> shift),
                                wm_moment_in(warp), WM_PTX_NO_INDEX);
    }
    return readable != 0 ? 1U << wm_first_lane(mask) | 0x80000000U >> __builtin_clz(mask) : mask;
}

WM_INLINE wm_flow load_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    spread lanes;
    if (!reach_shared(warp, op, mask, true, &lanes)) {
        return wm_run_load(warp, op, mask);
    }
    gather(warp, op, warp->block->shared, &lanes, mask);
    if (lanes.row && wm_row_load(warp, (int32_t)lanes.origin, mask, op->detail)) {
        return WM_FLOW_NEXT;
    }
    return wm_shadow_load(warp, op, lanes.offsets, telling_lanes(warp, op, &lanes, mask),
                          op->detail, WM_TOUCH_WEAK)
               ? WM_FLOW_NEXT
               : WM_FLOW_FAULT;
}
WM_TWO_HANDLERS(load_shared)

WM_INLINE wm_flow store_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    spread lanes;
    if (!reach_shared(warp, op, mask, false, &lanes)) {
        return wm_run_store(warp, op, mask);
    }
    if (lanes.row && wm_row_store(warp, (int32_t)lanes.origin, mask, op->detail)) {
        scatter(warp, op, warp->block->shared, &lanes, mask);
        return WM_FLOW_NEXT;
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
    const spread same = {.uniform = true};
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
    const spread same = {.uniform = true};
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
    const bool spare = space == WM_PTX_SHARED && wm_access_has_spare(op);
    if (moves_plainly(op, store ? &op->in[1] : op->out) && !wm_access_is_strong(op->source) &&
        !spare) {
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
