/* The usual loads, stores and atomics: plain ones whose lanes all lie inside one buffer or one
 * shared array. Anything else, and so every fault of addressing, goes to the handlers of access.c.
 */
#include "base/sizes.h"
#include "emu/exec/crew.h"
#include "emu/exec/narrow.h"
#include "emu/handlers.h"
#include "emu/lanes.h"
#include "emu/memory/movers.h"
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

/* From words that were extended with zeros, to a slot of another width or by their sign. */
WM_INLINE void extend(wm_warp *warp, wm_ptx_type type, wm_slot slot, uint32_t *words,
                      uint32_t mask) {
    const uint32_t sign = wm_ptx_is_signed(type) ? 1U << (wm_ptx_bits(type) - 1) : 0;
    uint64_t wides[WM_WARP_SIZE];
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        wides[i] = (uint64_t)(words[i] ^ sign) - sign;
        words[i] = (uint32_t)(wides[i] & wm_low_bits(slot.bits));
    }
    if (slot.bits == 64) {
        wm_commit_64(wm_wide_words(warp, slot.offset), wides, mask);
    } else if (slot.bits != 0) {
        wm_commit_32(wm_words(warp, slot.offset), words, mask);
    }
}

static inline bool fits(wm_ptx_type type, wm_slot slot) {
    const uint32_t bits = wm_ptx_bits(type);
    return slot.bits == bits || (slot.bits > bits && slot.bits <= 32 && !wm_ptx_is_signed(type));
}

/* Loads or stores each element of the request. */
WM_INLINE void move(wm_warp *warp, const wm_op *op, uint8_t *memory, const wm_spread *lanes,
                    uint32_t mask, bool store) {
    const wm_ptx_type type = op->source->types[0];
    const uint32_t parts = op->source->vector;
    const uint32_t size = op->detail >> (parts / 2);
    const wm_layout layout = lanes->uniform                     ? WM_TOGETHER
                             : lanes->consecutive && parts == 1 ? WM_SIDE_BY_SIDE
                                                                : WM_SCATTERED;
    wm_mover *mover = wm_movers[warp->launch->emu->wide][store][__builtin_ctz(size)][layout];
    for (size_t part = 0; part < parts; part++, memory += size) {
        const wm_slot slot = store ? op->in[1 + part] : op->out[part];
        uint32_t words[WM_WARP_SIZE];
        if (store ? (slot.bits == 64) == (size == 8) : fits(type, slot)) {
            mover(warp->file + slot.offset, memory, lanes->offsets, mask);
        } else if (store) {
            for (size_t i = 0; i < WM_WARP_SIZE; i++) {
                words[i] = (uint32_t)wm_wide_words(warp, slot.offset)[i];
            }
            mover(words, memory, lanes->offsets, mask);
        } else if (slot.bits != 0) {
            mover(words, memory, lanes->offsets, WM_ALL_LANES);
            extend(warp, type, slot, words, mask);
        }
    }
}

/* What follows a load. */
WM_INLINE wm_control observe(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (!op->source->strong) {
        return WM_CONTROL_NEXT;
    }
    wm_emit_sync(warp, op, WM_ORDER_OBSERVE, mask);
    return WM_CONTROL_POLL;
}

/* False unless all the lanes lie in the 4 GiB from the window's base. */
WM_INLINE bool find_offsets(const wm_warp *warp, const wm_op *op, uint32_t mask, uint64_t window,
                            wm_spread *lanes) {
    const uint64_t *bases = wm_wide_words(warp, op->in[0].offset);
    const uint64_t shift = op->displacement - wm_window_base(window);
    uint32_t far = 0;
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        lanes->offsets[i] = (uint32_t)(bases[i] + shift);
        far |= (uint32_t)((bases[i] + shift) >> 32) & wm_lane_mask(mask, i);
    }
    return far == 0;
}

/* The buffer that holds all the lanes, or NULL. */
WM_INLINE const wm_region *reach_global(wm_warp *warp, const wm_op *op, uint32_t mask,
                                        wm_spread *lanes) {
    const uint64_t window =
        wm_window_of(wm_wide_words(warp, op->in[0].offset)[wm_first_lane(mask)] + op->displacement);
    wm_region *region = &warp->launch->emu->regions[window < WM_WINDOW_COUNT ? window : 0];
    if (!find_offsets(warp, op, mask, window, lanes) || region->bytes < op->detail ||
        region->constant != (op->source->spaces[0] == WM_PTX_CONST) ||
        !survey(lanes, mask, op->detail, 0,
                (uint32_t)wm_min(region->bytes - op->detail, INT32_MAX))) {
        return NULL;
    }
    wm_note_use(warp, region, op->source->accesses[0].kind != WM_ACCESS_LOAD);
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
    if (!wm_is_watched(warp)) {
        return true;
    }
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

/* Whether one array holds all the lanes. */
WM_INLINE bool reach_shared(wm_warp *warp, const wm_op *op, uint32_t mask, wm_spread *lanes) {
    const wm_launch_state *launch = warp->launch;
    const uint32_t *bases = wm_words(warp, op->in[0].offset);
    uint32_t narrowed[WM_WARP_SIZE];
    if (op->in[0].bits == 64) {
        const uint64_t start =
            op->source->spaces[0] == WM_PTX_SHARED ? 0 : wm_window_base(WM_WINDOW_SHARED);
        uint32_t far = 0;
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            const uint64_t base = wm_wide_words(warp, op->in[0].offset)[i];
            narrowed[i] = (uint32_t)base;
            far |= (uint32_t)((base + op->displacement - start) >> 32) & wm_lane_mask(mask, i);
        }
        if (far != 0) {
            return false;
        }
        bases = narrowed;
    }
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

WM_INLINE wm_control access_shared(wm_warp *warp, const wm_op *op, uint32_t mask, bool store) {
    wm_spread lanes;
    if (((op->spare || op->source->strong) && wm_is_watched(warp)) ||
        !reach_shared(warp, op, mask, &lanes)) {
        return (store ? wm_run_store : wm_run_load)(warp, op, mask);
    }
    if (wm_is_watched(warp) &&
        !wm_emit_shared(&(wm_shared_event){warp, op, store ? WM_SHARED_STORE : WM_SHARED_LOAD, mask,
                                           op->detail, &lanes, NULL, 0})) {
        return WM_CONTROL_FAULT;
    }
    move(warp, op, warp->block->shared, &lanes, mask, store);
    return store ? WM_CONTROL_NEXT : observe(warp, op, mask);
}

/* The lanes' stacks lie one after another. */
WM_INLINE wm_control access_local(wm_warp *warp, const wm_op *op, uint32_t mask, bool store) {
    const uint32_t size = warp->launch->kernel->local_bytes;
    wm_spread lanes;
    if (size < op->detail || !find_offsets(warp, op, mask, WM_WINDOW_LOCAL, &lanes) ||
        !survey(&lanes, mask, op->detail, 0, size - op->detail)) {
        return (store ? wm_run_store : wm_run_load)(warp, op, mask);
    }
    if (op->source->spaces[0] != WM_PTX_PARAM && wm_is_watched(warp)) {
        wm_emit_local(warp, op, mask);
    }
    for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
        lanes.offsets[i] += i * size;
    }
    lanes.uniform = lanes.consecutive = false;
    move(warp, op, warp->local, &lanes, mask, store);
    return store ? WM_CONTROL_NEXT : observe(warp, op, mask);
}

WM_INLINE wm_control access_global(wm_warp *warp, const wm_op *op, uint32_t mask, bool store) {
    wm_spread lanes;
    const wm_region *region = store && op->source->strong && wm_is_watched(warp)
                                  ? NULL
                                  : reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return (store ? wm_run_store : wm_run_load)(warp, op, mask);
    }
    if (!emit_global(warp, op, mask, region, &lanes)) {
        return WM_CONTROL_FAULT;
    }
    move(warp, op, region->memory, &lanes, mask, store);
    return store ? WM_CONTROL_NEXT : observe(warp, op, mask);
}

#define DEFINE_ACCESSES(space)                                                                     \
    WM_INLINE wm_control load_##space(wm_warp *warp, const wm_op *op, uint32_t mask) {             \
        return access_##space(warp, op, mask, false);                                              \
    }                                                                                              \
    WM_INLINE wm_control store_##space(wm_warp *warp, const wm_op *op, uint32_t mask) {            \
        return access_##space(warp, op, mask, true);                                               \
    }                                                                                              \
    WM_TWO_HANDLERS(load_##space)                                                                  \
    WM_TWO_HANDLERS(store_##space)
DEFINE_ACCESSES(global)
DEFINE_ACCESSES(shared)
DEFINE_ACCESSES(local)

static wm_handler handler_for(wm_ptx_space space, bool store, bool wide) {
    if (space == WM_PTX_SHARED) {
        return store ? WM_PICK(store_shared, wide) : WM_PICK(load_shared, wide);
    }
    if (space == WM_PTX_GLOBAL) {
        return store ? WM_PICK(store_global, wide) : WM_PICK(load_global, wide);
    }
    return store ? WM_PICK(store_local, wide) : WM_PICK(load_local, wide);
}

/* The first lane's space is most likely that of all. */
static wm_control access_generic(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint64_t window =
        wm_window_of(wm_wide_words(warp, op->in[0].offset)[wm_first_lane(mask)] + op->displacement);
    const wm_ptx_space space = window == WM_WINDOW_SHARED  ? WM_PTX_SHARED
                               : window == WM_WINDOW_LOCAL ? WM_PTX_LOCAL
                                                           : WM_PTX_GLOBAL;
    return handler_for(space, !op->source->writes, warp->launch->emu->wide)(warp, op, mask);
}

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
    wm_crew_lock(warp, true);
    add_words(warp, op, region->memory, &lanes, mask);
    wm_crew_unlock(warp, true);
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
    if (wm_is_watched(warp) && !wm_emit_shared(&event)) {
        return WM_CONTROL_FAULT;
    }
    event.kind = WM_SHARED_UPDATED;
    event.unchanged = add_words(warp, op, warp->block->shared, &lanes, mask);
    if (wm_is_watched(warp) && !wm_emit_shared(&event)) {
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
    static const wm_spread same = {.uniform = true};
    move(warp, op, warp->launch->params + offset, &same, mask, false);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(load_parameter)

/* Constant memory costs no traffic. An address with no register has the slot of zeros. */
WM_INLINE wm_control load_constant(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_spread lanes;
    const wm_region *region = reach_global(warp, op, mask, &lanes);
    if (region == NULL) {
        return wm_run_load(warp, op, mask);
    }
    if (wm_is_watched(warp)) {
        wm_emit_constant(&(wm_global_event){warp, op, WM_ACCESS_LOAD, mask, op->detail,
                                            .run_start = wm_window_base(
                                                (uint64_t)(region - warp->launch->emu->regions))},
                         &lanes);
    }
    move(warp, op, region->memory, &lanes, mask, false);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(load_constant)

bool wm_moves_plainly(const wm_op *op) {
    const wm_slot *slots = op->source->writes ? op->out : op->in + 1;
    bool plain = true;
    for (uint32_t i = 0; i < op->source->vector; i++) {
        plain &= fits(op->source->types[0], slots[i]);
    }
    return plain;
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
    const uint32_t bits = wm_ptx_bits(op->source->types[0]);
    const uint32_t address_bits = op->in[0].bits;
    bool usual = bits <= 64 && !WM_PTX_HAS(op->source, RELEASE);
    for (uint32_t i = 0; i < op->source->vector; i++) {
        const uint32_t own = (store ? op->in + 1 : op->out)[i].bits;
        usual &= own >= bits || (own == 0 && !store);
    }
    if (!usual || (address_bits != 64 && address_bits != 0 &&
                   (address_bits != 32 || space != WM_PTX_SHARED))) {
        return store ? wm_run_store : wm_run_load;
    }
    if (space == WM_PTX_CONST || (space == WM_PTX_PARAM && address_bits == 0)) {
        return store                   ? wm_run_store
               : space == WM_PTX_CONST ? WM_PICK(load_constant, wide)
                                       : WM_PICK(load_parameter, wide);
    }
    return space != WM_PTX_GENERIC ? handler_for(space, store, wide)
           : address_bits == 64    ? access_generic
           : store                 ? wm_run_store
                                   : wm_run_load;
}
