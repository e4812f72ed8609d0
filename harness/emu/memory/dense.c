/* The usual loads, stores and atomics: plain ones whose lanes all lie inside one buffer or one
 * shared array. Anything else, and so every fault of addressing, goes to the handlers of access.c.
 */
#include "base/sizes.h"
#include "emu/exec/narrow.h"
#include "emu/handlers.h"
#include "emu/lanes.h"
#include "emu/memory/resolve.h"
#include "emu/observe/events.h"

enum {
    BYTES_AHEAD = 2048
};

/* Whether every lane is aligned and between `least` and `most`. Idle lanes copy the first active.
 */
WM_INLINE bool survey(wm_spread *lanes, uint32_t mask, uint32_t bytes, uint32_t least,
                      uint32_t most) {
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
    WM_INLINE void name(wm_warp *warp, wm_slot slot, const uint8_t *memory,                        \
                        const wm_spread *lanes, bool packed, uint32_t mask) {                      \
        element elements[WM_WARP_SIZE];                                                            \
        word values[WM_WARP_SIZE];                                                                 \
        if (lanes->uniform) {                                                                      \
            element only;                                                                          \
            memcpy(&only, memory + lanes->offsets[0], sizeof only);                                \
            for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                            \
                elements[i] = only;                                                                \
            }                                                                                      \
        } else if (packed) {                                                                       \
            wm_copy_lanes(elements, memory + lanes->offsets[0], sizeof elements);                  \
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
DEFINE_GATHER(gather_16, uint16_t, uint32_t, wm_words, wm_commit_32)
DEFINE_GATHER(gather_32, uint32_t, uint32_t, wm_words, wm_commit_32)
DEFINE_GATHER(gather_64, uint64_t, uint64_t, wm_wide_words, wm_commit_64)

WM_INLINE void gather(wm_warp *warp, const wm_op *op, const uint8_t *memory, const wm_spread *lanes,
                      uint32_t mask) {
    const uint32_t parts = op->source->vector;
    const size_t size = op->detail >> (parts / 2);
    const bool packed = lanes->consecutive && parts == 1;
    for (size_t part = 0; part < parts; part++, memory += size) {
        if (size == 4) {
            gather_32(warp, op->out[part], memory, lanes, packed, mask);
        } else if (size == 8) {
            gather_64(warp, op->out[part], memory, lanes, packed, mask);
        } else if (size == 2) {
            gather_16(warp, op->out[part], memory, lanes, packed, mask);
        } else {
            gather_8(warp, op->out[part], memory, lanes, packed, mask);
        }
    }
}

WM_INLINE void store_lane(const wm_warp *warp, const wm_op *op, uint32_t lane, uint8_t *memory) {
    const uint32_t parts = op->source->vector;
    const size_t size = op->detail >> (parts / 2);
    for (size_t part = 0; part < wm_min(parts, WM_VECTOR_ELEMENTS); part++, memory += size) {
        const uint32_t offset = op->in[1 + part].offset;
        if (size == 4) {
            memcpy(memory, &wm_words(warp, offset)[lane], 4);
        } else if (size == 8) {
            memcpy(memory, &wm_wide_words(warp, offset)[lane], 8);
        } else if (size == 2) {
            memcpy(memory, &wm_words(warp, offset)[lane], 2);
        } else {
            *memory = (uint8_t)wm_words(warp, offset)[lane];
        }
    }
}

WM_INLINE void scatter(const wm_warp *warp, const wm_op *op, uint8_t *memory,
                       const wm_spread *lanes, uint32_t mask) {
    const bool whole = lanes->consecutive && op->source->vector == 1;
    const uint32_t *words = wm_words(warp, op->in[1].offset);
    if (whole && op->detail == 4) {
        memcpy(memory + lanes->origin, words, WM_WARP_SIZE * sizeof(uint32_t));
    } else if (whole && op->detail == 8) {
        memcpy(memory + lanes->origin, words, WM_WARP_SIZE * sizeof(uint64_t));
    } else if (whole && op->detail == 1) {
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

/* The buffer that holds all the lanes, or NULL. */
WM_INLINE const wm_region *reach_global(wm_warp *warp, const wm_op *op, uint32_t mask,
                                        wm_spread *lanes) {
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
    return region;
}

/* Warps take turns out of order, which hides a stream from the CPU. It fetches the next step of a
 * grid-stride loop, if the buffer has room for one, and otherwise what a later block will want. */
WM_INLINE void fetch_ahead(const wm_launch_state *launch, const wm_region *region, uint64_t offset,
                           uint32_t bytes) {
    const uint64_t stride = (uint64_t)launch->shape.grid.x * launch->threads * bytes;
    offset += launch->shape.grid.y == 1 && offset + stride < region->bytes ? stride : BYTES_AHEAD;
    if (offset + WM_LINE_BYTES <= region->bytes) {
        __builtin_prefetch(region->memory + offset);
        __builtin_prefetch(region->memory + offset + WM_LINE_BYTES / 2);
    }
}

WM_INLINE bool emit_global(wm_warp *warp, const wm_op *op, uint32_t mask, const wm_region *region,
                           const wm_spread *lanes) {
    const uint64_t start = wm_window_base((uint64_t)(region - warp->launch->emu->regions));
    const uint32_t lowest = wm_first_lane(mask);
    const uint32_t count = (uint32_t)__builtin_popcount(mask);
    uint64_t addresses[WM_WARP_SIZE];
    wm_global_event event = {.warp = warp,
                             .op = op,
                             .kind = op->source->accesses[0].kind,
                             .mask = mask,
                             .bytes = op->detail};
    if (lanes->uniform || (lanes->row && mask >> lowest == wm_low_bits(count))) {
        event.run_start = start + lanes->offsets[lowest];
        event.run_bytes = (lanes->uniform ? 1 : count) * op->detail;
        fetch_ahead(warp->launch, region, lanes->offsets[lowest], op->detail);
    } else {
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            addresses[i] = start + lanes->offsets[i];
        }
        event.addresses = addresses;
    }
    return wm_emit_global(&event);
}

WM_INLINE wm_control load_global(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    const wm_region *region = reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return wm_run_load(warp, op, mask);
    }
    if (!emit_global(warp, op, mask, region, &lanes)) {
        return WM_CONTROL_FAULT;
    }
    gather(warp, op, region->memory, &lanes, mask);
    if (!op->source->strong) {
        return WM_CONTROL_NEXT;
    }
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}
WM_TWO_HANDLERS(load_global)

WM_INLINE wm_control store_global(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    const wm_region *region = reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return wm_run_store(warp, op, mask);
    }
    if (!emit_global(warp, op, mask, region, &lanes)) {
        return WM_CONTROL_FAULT;
    }
    scatter(warp, op, region->memory, &lanes, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(store_global)

/* Whether one array holds all the lanes. */
WM_INLINE bool reach_shared(wm_warp *warp, const wm_op *op, uint32_t mask, wm_spread *lanes) {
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
    return size >= op->detail &&
           survey(lanes, mask, op->detail, array->offset, array->offset + size - op->detail);
}

WM_INLINE wm_control load_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    if (!reach_shared(warp, op, mask, &lanes)) {
        return wm_run_load(warp, op, mask);
    }
    if (!wm_emit_shared(
            &(wm_shared_event){warp, op, WM_SHARED_LOAD, mask, op->detail, &lanes, NULL, 0})) {
        return WM_CONTROL_FAULT;
    }
    gather(warp, op, warp->block->shared, &lanes, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(load_shared)

WM_INLINE wm_control store_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    if (!reach_shared(warp, op, mask, &lanes)) {
        return wm_run_store(warp, op, mask);
    }
    if (!wm_emit_shared(
            &(wm_shared_event){warp, op, WM_SHARED_STORE, mask, op->detail, &lanes, NULL, 0})) {
        return WM_CONTROL_FAULT;
    }
    scatter(warp, op, warp->block->shared, &lanes, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(store_shared)

/* These two give each lane what it found, and return the lanes that leave their word as it was. */
WM_INLINE uint32_t add_integers(uint8_t *memory, const uint32_t *offsets, const uint32_t *addends,
                                uint32_t *olds, uint32_t mask) {
    uint32_t unchanged = 0;
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        unchanged |= wm_lane_bits[lane] & -(uint32_t)(addends[lane] == 0);
    }
    WM_EACH_LANE (lane, mask) {
        uint8_t *word = memory + offsets[lane];
        uint32_t sum = 0;
        memcpy(&sum, word, sizeof sum);
        olds[lane] = sum;
        sum += addends[lane];
        memcpy(word, &sum, sizeof sum);
    }
    return unchanged & mask;
}

WM_INLINE uint32_t add_reals(uint8_t *memory, const uint32_t *offsets, const uint32_t *addends,
                             uint32_t *olds, uint32_t mask, bool flushes) {
    uint32_t unchanged = 0;
    WM_EACH_LANE (lane, mask) {
        memcpy(&olds[lane], memory + offsets[lane], sizeof *olds);
        const uint32_t a = flushes ? wm_f32_flush(olds[lane]) : olds[lane];
        const uint32_t b = flushes ? wm_f32_flush(addends[lane]) : addends[lane];
        const uint32_t exact = wm_f32_result(wm_f32_of(a) + wm_f32_of(b));
        const uint32_t sum = flushes ? wm_f32_flush(exact) : exact;
        memcpy(memory + offsets[lane], &sum, sizeof sum);
        unchanged |= (uint32_t)(sum == olds[lane]) << lane;
    }
    return unchanged;
}

/* The usual atomic: a sum of words. One of f32 flushes subnormals, except in shared memory. */
WM_INLINE uint32_t add_words(wm_warp *warp, const wm_op *op, uint8_t *memory,
                             const wm_spread *lanes, uint32_t mask) {
    const uint32_t *addends = wm_words(warp, op->in[1].offset);
    uint32_t olds[WM_WARP_SIZE] = {0};
    const uint32_t unchanged = op->source->types[0] == WM_PTX_F32
                                   ? add_reals(memory, lanes->offsets, addends, olds, mask,
                                               op->source->spaces[0] != WM_PTX_SHARED)
                                   : add_integers(memory, lanes->offsets, addends, olds, mask);
    if (!wm_op_drops(op, 0)) {
        wm_commit_32(wm_words(warp, op->out[0].offset), olds, mask);
    }
    warp->launch->updates += unchanged != mask;
    return unchanged;
}

WM_INLINE wm_control add_global(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    const wm_region *region = reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return wm_run_atomic(warp, op, mask);
    }
    if (!emit_global(warp, op, mask, region, &lanes)) {
        return WM_CONTROL_FAULT;
    }
    add_words(warp, op, region->memory, &lanes, mask);
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}
WM_TWO_HANDLERS(add_global)

WM_INLINE wm_control add_shared(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    if (!reach_shared(warp, op, mask, &lanes)) {
        return wm_run_atomic(warp, op, mask);
    }
    wm_shared_event event = {warp, op, WM_SHARED_ATOMIC, mask, op->detail, &lanes};
    if (!wm_emit_shared(&event)) {
        return WM_CONTROL_FAULT;
    }
    event.kind = WM_SHARED_UPDATED;
    event.unchanged = add_words(warp, op, warp->block->shared, &lanes, mask);
    if (!wm_emit_shared(&event)) {
        return WM_CONTROL_FAULT;
    }
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}
WM_TWO_HANDLERS(add_shared)

/* A kernel parameter by its name is the same in every lane. */
WM_INLINE wm_control load_parameter(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint64_t offset = op->displacement - wm_window_base(WM_WINDOW_PARAM);
    if (offset >= warp->launch->kernel->param_bytes ||
        offset + op->detail > warp->launch->kernel->param_bytes ||
        (offset & (op->detail - 1)) != 0) {
        return wm_run_load(warp, op, mask);
    }
    const wm_spread same = {.uniform = true};
    gather(warp, op, warp->launch->params + offset, &same, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(load_parameter)

/* Constant memory is made for lanes that all read one address, and costs no traffic. */
WM_INLINE wm_control load_constant(wm_warp *warp, const wm_op *op, uint32_t mask) {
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
    const wm_spread same = {.uniform = true};
    gather(warp, op, region->memory + offset, &same, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(load_constant)

/* Whether elements move between memory and their slots with no more than zero extension. */
static bool moves_plainly(const wm_op *op, const wm_slot *slots) {
    const wm_ptx_type type = op->source->types[0];
    const uint32_t bits = wm_ptx_bits(type);
    for (uint32_t i = 0; i < op->source->vector; i++) {
        const bool narrow =
            bits < 32 && !wm_ptx_is_signed(type) && slots[i].bits >= bits && slots[i].bits <= 32;
        if (!narrow && (bits < 32 || slots[i].bits != bits)) {
            return false;
        }
    }
    return true;
}

static wm_handler atomic_handler(const wm_op *op, bool wide) {
    const wm_ptx_instruction *atomic = op->source;
    const wm_ptx_space space = atomic->spaces[0];
    if (!WM_PTX_HAS(atomic, ADD) || op->detail != 4 || wm_ptx_is_pair(atomic->types[0]) ||
        atomic->vector != 1 || op->in[1].bits != 32 || op->out[0].bits % 32 != 0 ||
        op->out[0].bits == 64 || WM_PTX_HAS(atomic, RELEASE) || WM_PTX_HAS(atomic, ACQ_REL)) {
        return wm_run_atomic;
    }
    if ((space == WM_PTX_GLOBAL || space == WM_PTX_GENERIC) && op->in[0].bits == 64) {
        return WM_PICK(add_global, wide);
    }
    return space == WM_PTX_SHARED && (op->in[0].bits == 32 || op->in[0].bits == 0)
               ? WM_PICK(add_shared, wide)
               : wm_run_atomic;
}

wm_handler wm_dense_handler(const wm_op *op, bool wide) {
    if (op->source->accesses[0].kind == WM_ACCESS_ATOMIC) {
        return atomic_handler(op, wide);
    }
    const bool store = op->source->accesses[0].kind == WM_ACCESS_STORE;
    const wm_ptx_space space = op->source->spaces[0];
    const bool spare = space == WM_PTX_SHARED && op->spare;
    const bool global = (space == WM_PTX_GLOBAL || space == WM_PTX_GENERIC) && op->in[0].bits == 64;
    if (moves_plainly(op, store ? &op->in[1] : op->out) &&
        (!op->source->strong || (global && !store)) && !spare) {
        if (global) {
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
