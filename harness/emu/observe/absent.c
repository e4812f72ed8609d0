/* The check "absent-lane". What a shuffle takes from a lane that has no part in it is undefined,
 * which is harmless while it is dropped. So it is followed through the registers, until it reaches
 * memory, an address or a branch. A warp is watched only while it holds such a value. */
#include "emu/observe/events.h"

/* Of one slot. */
typedef struct {
    uint32_t lanes;   /* whose values are undefined */
    uint32_t shuffle; /* the operation that one of them comes from */
} taint;

typedef struct {
    taint *slots; /* by word of the register file */
    uint32_t tainted_count;
} of_warp;

static const uint32_t own_bit = 1U << WM_OBSERVER_absent;

static of_warp *warp_part(const wm_warp *warp) {
    return (of_warp *)warp->block->observed[WM_OBSERVER_absent] + warp->index;
}

static wm_status create_block(wm_block *block) {
    of_warp *warps = NULL;
    WM_NEW(&block->launch->arena, warps, block->launch->warp_count, block->launch->error);
    block->observed[WM_OBSERVER_absent] = warps;
    return WM_OK;
}

static size_t word_count(const wm_warp *warp) {
    return warp->launch->kernel->file_bytes / sizeof(uint32_t);
}

static void stop_watching(wm_warp *warp) {
    if (warp->watchers & own_bit) {
        memset(warp_part(warp)->slots, 0, word_count(warp) * sizeof(taint));
        warp_part(warp)->tainted_count = 0;
        warp->watchers &= ~own_bit;
    }
}

static void start_block(wm_block *block) {
    for (uint32_t i = 0; i < block->launch->warp_count; i++) {
        stop_watching(&block->warps[i]);
    }
}

static taint taint_of(const wm_warp *warp, wm_slot slot, uint32_t lanes) {
    const taint whole = warp_part(warp)->slots[slot.offset / sizeof(uint32_t)];
    return (taint){whole.lanes & lanes, whole.shuffle};
}

static taint either(taint a, taint b) {
    return (taint){a.lanes | b.lanes, a.lanes != 0 ? a.shuffle : b.shuffle};
}

/* The lanes of `mask` take on `value`. */
static void assign(wm_warp *warp, wm_slot slot, uint32_t mask, taint value) {
    of_warp *state = warp_part(warp);
    taint *whole = &state->slots[slot.offset / sizeof(uint32_t)];
    if (slot.bits != 0) {
        state->tainted_count -= whole->lanes != 0;
        *whole = either(value, taint_of(warp, slot, ~mask));
        state->tainted_count += whole->lanes != 0;
    }
    warp->watchers = (warp->watchers & ~own_bit) | (state->tainted_count > 0 ? own_bit : 0);
}

/* Everything is read before anything is written, as the lanes' own values are. */
static bool hear_meeting(const wm_meeting_event *event) {
    wm_warp *warp = event->warp;
    of_warp *state = warp_part(warp);
    if ((event->absent == 0 && !(warp->watchers & own_bit)) ||
        !wm_is_checking(warp->launch, WM_EMU_CHECK_ABSENT_LANE)) {
        return true;
    }
    if (state->slots == NULL &&
        (state->slots = wm_arena_take(&warp->launch->arena, word_count(warp), sizeof(taint))) ==
            NULL) {
        wm_fault_no_memory(warp);
        return false;
    }
    taint given = {0};
    WM_EACH_LANE (lane, event->lanes) {
        given = either(given, taint_of(warp, event->ops[lane]->in[0], 1U << lane));
    }
    WM_EACH_LANE (lane, event->lanes) {
        const wm_op *op = event->ops[lane];
        const bool undefined = (given.lanes & event->sources[lane]) != 0;
        const taint own = {event->absent & 1U << lane, (uint32_t)wm_pc_of(warp, op)};
        assign(warp, op->out[0], 1U << lane,
               either(own, (taint){(uint32_t)undefined << lane, given.shuffle}));
        assign(warp, op->out[1], 1U << lane, (taint){0});
    }
    return true;
}

/* The lanes in which a source settles the result, whatever the other is. */
static uint32_t settled_by(const wm_warp *warp, const wm_op *op, wm_slot source, uint32_t mask) {
    const wm_ptx_opcode opcode = op->source->opcode;
    const bool by_zero =
        opcode == WM_PTX_AND || (opcode == WM_PTX_MUL && !wm_ptx_is_real(op->source->types[0]));
    uint32_t lanes = 0;
    WM_EACH_LANE (lane, by_zero || opcode == WM_PTX_OR ? mask : 0) {
        lanes |= (uint32_t)(wm_read(warp, source, lane) == (by_zero ? 0 : wm_low_bits(source.bits)))
                 << lane;
    }
    return lanes & ~taint_of(warp, source, mask).lanes;
}

static taint taint_of_sources(const wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (op->source->opcode == WM_PTX_SELP) {
        const uint32_t first = wm_read_mask(warp, op->in[2]);
        return either(taint_of(warp, op->in[2], mask),
                      either(taint_of(warp, op->in[0], mask & first),
                             taint_of(warp, op->in[1], mask & ~first)));
    }
    taint all = {0};
    for (size_t i = 0; i < op->in_count; i++) {
        all = either(all, taint_of(warp, op->in[i], mask));
    }
    all.lanes &=
        ~(settled_by(warp, op, op->in[0], all.lanes) | settled_by(warp, op, op->in[1], all.lanes));
    return all;
}

/* A thread's own stack, and so a call's arguments, are not followed. */
static bool has_effect(const wm_ptx_instruction *instruction) {
    const wm_ptx_space space = instruction->spaces[0];
    return wm_ptx_class_of(instruction) != WM_PTX_CLASS_ARITHMETIC &&
           instruction->unit != WM_PTX_UNIT_ADDRESS && space != WM_PTX_LOCAL &&
           space != WM_PTX_PARAM;
}

static void hear_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask) {
    if (op->source == NULL || op->source->unit == WM_PTX_UNIT_COLLECTIVE) {
        return;
    }
    const taint guard = taint_of(warp, (wm_slot){.offset = op->guard}, active);
    const taint result = either(guard, taint_of_sources(warp, op, mask));
    if (result.lanes != 0 && has_effect(op->source)) {
        const wm_ptx_location shuffle = warp->launch->kernel->ops[result.shuffle].source->location;
        wm_trip((wm_culprit){warp, op, wm_first_lane(result.lanes)}, WM_EMU_CHECK_ABSENT_LANE,
                "%s an undefined value: the shuffle at %s:%u read a lane that is absent, or not in "
                "its mask",
                guard.lanes != 0 ? "branches on" : "uses", shuffle.file, shuffle.line);
        stop_watching(warp);
        return;
    }
    for (size_t i = 0; i < op->out_count; i++) {
        assign(warp, op->out[i], mask, result);
    }
}

const wm_observer wm_absent_observer = {.create_block = create_block,
                                        .start_block = start_block,
                                        .meeting = hear_meeting,
                                        .step = hear_step};
