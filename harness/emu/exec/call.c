#include "emu/exec/call.h"

#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/resolve.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

enum {
    DEEPEST_CALL = 1024,
    MOST_REGISTER_ACTUALS = 256
};

/* The calls that a warp's lanes have made from one depth. A function that can be entered again has
 * its registers kept here. */
struct wm_calls {
    const wm_op *sites[WM_WARP_SIZE];
    uint64_t (*saved)[WM_WARP_SIZE]; /* by register */
    uint32_t room;
};

static uint64_t *frame_of(const wm_warp *warp, uint32_t lane) {
    return &wm_wide_words(warp, WM_FILE_FRAME)[lane];
}

/* An argument, a parameter or a result: a variable in a frame, or else a slot. */
typedef struct {
    uint32_t variable; /* or WM_PTX_NO_INDEX */
    uint64_t frame;
    wm_slot slot;
} holder;

static holder actual_at(const wm_op *call, bool result, uint32_t index, uint64_t frame) {
    const wm_ptx_operand *item = &call->source->operands[result ? 0 : 2].items[index];
    return (holder){item->kind == WM_PTX_OPERAND_VARIABLE ? item->index : WM_PTX_NO_INDEX, frame,
                    result ? call->out[index] : call->in[1 + index]};
}

static holder formal_at(const wm_emu_kernel *kernel, uint32_t callee, bool result, uint32_t index,
                        uint64_t frame) {
    const wm_ptx_module *ptx = kernel->module->ptx;
    const wm_ptx_function *function = &ptx->functions[callee];
    const uint32_t variable = result ? function->results[index] : function->params[index];
    return (holder){
        ptx->variables[variable].in_register ? WM_PTX_NO_INDEX : variable, frame,
        kernel->routines[callee].formals[result ? function->param_count + index : index]};
}

/* 0 for a slot. */
static uint64_t address_of(wm_culprit culprit, holder held) {
    return held.variable == WM_PTX_NO_INDEX
               ? 0
               : held.frame + culprit.warp->launch->kernel->places[held.variable];
}

static void tell_of_copy(wm_culprit culprit, holder to, uint64_t from, uint64_t bytes) {
    if (culprit.warp->watchers != 0 && to.variable != WM_PTX_NO_INDEX) {
        wm_emit_copy(&(wm_copy_event){culprit, address_of(culprit, to), from, (uint32_t)bytes});
    }
}

/* A slot's value is copied to `spare`, which then stands for it. */
static bool reach(wm_culprit culprit, holder held, bool write, uint64_t *spare, uint8_t **memory,
                  uint64_t *bytes) {
    const wm_emu_kernel *kernel = culprit.warp->launch->kernel;
    if (held.variable == WM_PTX_NO_INDEX) {
        *spare = write ? 0 : wm_read(culprit.warp, held.slot, culprit.lane);
        *memory = (uint8_t *)spare;
        *bytes = sizeof *spare;
        return true;
    }
    *bytes = kernel->module->ptx->variables[held.variable].bytes;
    return wm_resolve(culprit, (wm_range){address_of(culprit, held), *bytes, 1, write}, memory);
}

/* What is bound for a slot is left in *value: in a recursive call that slot is still in use. */
static bool pass(wm_culprit culprit, holder from, holder to, uint64_t *value) {
    uint64_t spare = 0;
    uint8_t *memory[2];
    uint64_t bytes[2];
    if (!reach(culprit, from, false, &spare, &memory[0], &bytes[0]) ||
        !reach(culprit, to, true, value, &memory[1], &bytes[1])) {
        return false;
    }
    memmove(memory[1], memory[0], wm_min(bytes[0], bytes[1]));
    tell_of_copy(culprit, to, address_of(culprit, from), wm_min(bytes[0], bytes[1]));
    return true;
}

bool wm_call_argument(wm_culprit culprit, uint32_t index, uint64_t *value) {
    const uint64_t frame = *frame_of(culprit.warp, culprit.lane);
    *value = 0;
    return index >= culprit.op->source->operands[2].count ||
           pass(culprit, actual_at(culprit.op, false, index, frame),
                (holder){.variable = WM_PTX_NO_INDEX}, value);
}

bool wm_call_give_result(wm_culprit culprit, uint64_t value) {
    if (culprit.op->source->operands[0].count == 0) {
        return true;
    }
    const holder result = actual_at(culprit.op, true, 0, *frame_of(culprit.warp, culprit.lane));
    uint64_t spare = 0;
    uint8_t *memory = NULL;
    uint64_t bytes = 0;
    if (!reach(culprit, result, true, &spare, &memory, &bytes)) {
        return false;
    }
    memcpy(memory, &value, wm_min(bytes, sizeof value));
    tell_of_copy(culprit, result, 0, bytes);
    wm_write(culprit.warp, result.slot, culprit.lane, value);
    return true;
}

/* Values on their way to the slots of a call's parameters or results. */
typedef struct {
    wm_slot slots[MOST_REGISTER_ACTUALS];
    uint64_t values[MOST_REGISTER_ACTUALS][WM_WARP_SIZE];
    size_t count;
} handover;

/* Lanes at one call of one function. */
typedef struct {
    wm_warp *warp;
    const wm_op *op; /* the call or the return */
    uint32_t mask;
    const wm_op *site;
    uint32_t callee;
} party;

/* The usual way, from one frame to another. Returns the lanes that are left. */
static uint32_t pass_in_stacks(const party *lanes, holder from, holder to) {
    const wm_warp *warp = lanes->warp;
    const wm_emu_kernel *kernel = warp->launch->kernel;
    if (from.variable == WM_PTX_NO_INDEX || to.variable == WM_PTX_NO_INDEX || warp->watchers != 0) {
        return lanes->mask;
    }
    const wm_ptx_variable *variables = kernel->module->ptx->variables;
    const uint64_t bytes = wm_min(variables[from.variable].bytes, variables[to.variable].bytes);
    const uint64_t source = from.frame + kernel->places[from.variable];
    const uint64_t target = to.frame + kernel->places[to.variable];
    const uint64_t size = kernel->local_bytes;
    if (wm_max(source, target) >= size) {
        return lanes->mask;
    }
    const uint64_t end = wm_max(source, target) + bytes;
    uint32_t left = 0;
    WM_EACH_LANE (lane, lanes->mask) {
        const uint64_t offset = *frame_of(warp, lane) - wm_window_base(WM_WINDOW_LOCAL);
        uint8_t *frame = warp->local + lane * size + offset;
        if (offset + end > size) {
            left |= 1U << lane;
        } else if (bytes == 4 || bytes == 8) {
            wm_move_element(frame + target, frame + source, bytes);
        } else {
            memmove(frame + target, frame + source, bytes);
        }
    }
    return left;
}

/* The lanes' frames are the caller's. */
static bool pass_all(const party *lanes, bool results, handover *pending) {
    const wm_emu_kernel *kernel = lanes->warp->launch->kernel;
    const wm_op *call = lanes->site;
    const wm_ptx_function *function = &kernel->module->ptx->functions[lanes->callee];
    const uint64_t count = results ? wm_min(function->result_count, call->source->operands[0].count)
                                   : wm_min(function->param_count, call->source->operands[2].count);
    pending->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const holder actual = actual_at(call, results, i, 0);
        const holder formal = formal_at(kernel, lanes->callee, results, i,
                                        kernel->routines[call->routine].frame_bytes);
        const holder from = results ? formal : actual;
        const holder to = results ? actual : formal;
        if (pending->count == MOST_REGISTER_ACTUALS) {
            wm_fault((wm_culprit){lanes->warp, lanes->op, wm_first_lane(lanes->mask)},
                     "passes over %d values in registers", MOST_REGISTER_ACTUALS - 1);
            return false;
        }
        WM_EACH_LANE (lane, pass_in_stacks(lanes, from, to)) {
            const uint64_t frame = *frame_of(lanes->warp, lane);
            if (!pass((wm_culprit){lanes->warp, lanes->op, lane},
                      (holder){from.variable, frame + from.frame, from.slot},
                      (holder){to.variable, frame + to.frame, to.slot},
                      &pending->values[pending->count][lane])) {
                return false;
            }
        }
        pending->slots[pending->count] = to.slot;
        pending->count += to.variable == WM_PTX_NO_INDEX;
    }
    return true;
}

static void hand_over(const party *lanes, const handover *pending) {
    for (size_t i = 0; i < pending->count; i++) {
        WM_EACH_LANE (lane, lanes->mask) {
            wm_write(lanes->warp, pending->slots[i], lane, pending->values[i][lane]);
        }
    }
}

/* Nothing enters the kernel itself again. */
static uint32_t saved_count(const party *lanes, uint32_t depth) {
    return depth == 0 ? 0
                      : lanes->warp->launch->kernel->routines[lanes->site->routine].register_count;
}

static struct wm_calls *calls_from(wm_warp *warp, uint32_t depth, uint32_t registers) {
    wm_arena *arena = &warp->launch->arena;
    if (depth == warp->deepest) {
        WM_PUSH(arena, warp->calls, warp->deepest, (struct wm_calls){0});
    }
    struct wm_calls *calls = &warp->calls[depth];
    if (calls->room < registers) {
        void *larger = wm_arena_claim(arena, registers, sizeof *calls->saved);
        calls->saved = calls->room == 0
                           ? larger
                           : memcpy(larger, calls->saved, calls->room * sizeof *calls->saved);
        calls->room = registers;
    }
    return calls;
}

static bool enter(const party *lanes) {
    wm_warp *warp = lanes->warp;
    const wm_emu_kernel *kernel = warp->launch->kernel;
    const wm_emu_routine *caller = &kernel->routines[lanes->site->routine];
    const uint32_t depth = warp->path->depth;
    const uint64_t needed =
        (uint64_t)caller->frame_bytes + kernel->routines[lanes->callee].frame_bytes;
    WM_EACH_LANE (lane, lanes->mask) {
        if (depth >= DEEPEST_CALL ||
            *frame_of(warp, lane) - wm_window_base(WM_WINDOW_LOCAL) + needed >
                kernel->local_bytes) {
            wm_fault((wm_culprit){warp, lanes->op, lane}, "overflows its stack, %u calls deep",
                     depth);
            return false;
        }
    }
    handover pending;
    if (!pass_all(lanes, false, &pending)) {
        return false;
    }
    const uint32_t count = saved_count(lanes, depth);
    struct wm_calls *calls = calls_from(warp, depth, count);
    WM_EACH_LANE (lane, lanes->mask) {
        for (uint32_t i = 0; i < count; i++) {
            calls->saved[i][lane] = wm_read(warp, caller->registers[i], lane);
        }
        calls->sites[lane] = lanes->site;
        *frame_of(warp, lane) += caller->frame_bytes;
    }
    hand_over(lanes, &pending);
    return true;
}

wm_control wm_run_call(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_emu_kernel *kernel = warp->launch->kernel;
    const wm_ptx_module *ptx = kernel->module->ptx;
    uint32_t targets[WM_WARP_SIZE];
    for (uint32_t left = mask; left != 0;) {
        const wm_culprit culprit = {warp, op, wm_first_lane(left)};
        const uint64_t address = wm_read(warp, op->in[0], culprit.lane);
        const uint64_t callee = address - wm_function_address(kernel->module, 0);
        if (callee >= ptx->function_count || ptx->functions[callee].kernel ||
            kernel->routines[callee].entry == WM_PTX_NO_INDEX) {
            return wm_fault(culprit, "calls through a pointer to no device function of its source "
                                     "file; one of another file needs -rdc=true");
        }
        party lanes = {warp, op, 0, op, (uint32_t)callee};
        WM_EACH_LANE (lane, left) {
            lanes.mask |= (uint32_t)(wm_read(warp, op->in[0], lane) == address) << lane;
            targets[lane] = kernel->routines[callee].entry;
        }
        if (!enter(&lanes)) {
            return WM_CONTROL_FAULT;
        }
        left &= ~lanes.mask;
    }
    wm_path_scatter(warp, mask, targets, 1);
    return WM_CONTROL_SWITCH;
}

wm_control wm_run_return(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_emu_kernel *kernel = warp->launch->kernel;
    uint32_t targets[WM_WARP_SIZE];
    const uint32_t depth = warp->path->depth - 1;
    const struct wm_calls *calls = &warp->calls[depth];
    for (uint32_t left = mask; left != 0;) {
        party lanes = {warp, op, 0, calls->sites[wm_first_lane(left)], op->routine};
        const wm_emu_routine *caller = &kernel->routines[lanes.site->routine];
        handover pending;
        WM_EACH_LANE (lane, left) {
            const bool along = calls->sites[lane] == lanes.site;
            lanes.mask |= (uint32_t)along << lane;
            *frame_of(warp, lane) -= along ? caller->frame_bytes : 0;
            targets[lane] = (uint32_t)(lanes.site - kernel->ops) + 1;
        }
        if (!pass_all(&lanes, true, &pending)) {
            return WM_CONTROL_FAULT;
        }
        for (uint32_t i = 0; i < saved_count(&lanes, depth); i++) {
            WM_EACH_LANE (lane, lanes.mask) {
                wm_write(warp, caller->registers[i], lane, calls->saved[i][lane]);
            }
        }
        hand_over(&lanes, &pending);
        left &= ~lanes.mask;
    }
    wm_path_scatter(warp, mask, targets, -1);
    return WM_CONTROL_SWITCH;
}

const wm_op *wm_call_of_user(wm_culprit culprit) {
    const wm_warp *warp = culprit.warp;
    uint32_t depth = 0;
    for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        depth = (path->mask >> culprit.lane) & 1 ? path->depth : depth;
    }
    while (depth > 0 && warp->calls[depth - 1].sites[culprit.lane]->source->location.of_library) {
        depth--;
    }
    return depth == 0 ? NULL : warp->calls[depth - 1].sites[culprit.lane];
}
