#include "emu/exec/call.h"

#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/resolve.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

#include <stdlib.h>

enum {
    DEEPEST_CALL = 1024,
    MOST_REGISTER_ACTUALS = 256
};

/* One lane's call. A function that can be entered again has its registers kept here. */
struct wm_call {
    struct wm_call *outer;
    const wm_op *site;
    uint32_t saved_count;
    uint64_t saved[];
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
    uint64_t values[MOST_REGISTER_ACTUALS];
    size_t count;
} handover;

static bool pass_all(wm_culprit culprit, const wm_op *call, uint32_t callee, bool results,
                     uint64_t outer_frame, handover *pending) {
    const wm_emu_kernel *kernel = culprit.warp->launch->kernel;
    const wm_ptx_function *function = &kernel->module->ptx->functions[callee];
    const uint64_t inner_frame = outer_frame + kernel->routines[call->routine].frame_bytes;
    const uint64_t count = results ? wm_min(function->result_count, call->source->operands[0].count)
                                   : wm_min(function->param_count, call->source->operands[2].count);
    pending->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const holder actual = actual_at(call, results, i, outer_frame);
        const holder formal = formal_at(kernel, callee, results, i, inner_frame);
        const holder to = results ? actual : formal;
        if (pending->count == MOST_REGISTER_ACTUALS) {
            wm_fault(culprit, "passes over %d values in registers", MOST_REGISTER_ACTUALS - 1);
            return false;
        }
        if (!pass(culprit, results ? formal : actual, to, &pending->values[pending->count])) {
            return false;
        }
        pending->slots[pending->count] = to.slot;
        pending->count += to.variable == WM_PTX_NO_INDEX;
    }
    return true;
}

static void hand_over(const wm_warp *warp, uint32_t lane, const handover *pending) {
    for (size_t i = 0; i < pending->count; i++) {
        wm_write(warp, pending->slots[i], lane, pending->values[i]);
    }
}

static wm_control enter(wm_culprit culprit, uint32_t callee) {
    wm_warp *warp = culprit.warp;
    const wm_emu_kernel *kernel = warp->launch->kernel;
    const wm_emu_routine *caller = &kernel->routines[culprit.op->routine];
    uint64_t *frame = frame_of(warp, culprit.lane);
    const uint64_t inner = *frame + caller->frame_bytes;
    if (warp->path->depth >= DEEPEST_CALL ||
        inner - wm_window_base(WM_WINDOW_LOCAL) + kernel->routines[callee].frame_bytes >
            kernel->local_bytes) {
        return wm_fault(culprit, "overflows its stack, %u calls deep", warp->path->depth);
    }
    handover pending;
    if (!pass_all(culprit, culprit.op, callee, false, *frame, &pending)) {
        return WM_CONTROL_FAULT;
    }
    const uint32_t count = warp->path->depth == 0 ? 0 : caller->register_count;
    struct wm_call *call = malloc(sizeof *call + count * sizeof call->saved[0]);
    if (call == NULL) {
        return wm_fault_no_memory(warp);
    }
    *call = (struct wm_call){warp->calls[culprit.lane], culprit.op, count};
    for (uint32_t i = 0; i < count; i++) {
        call->saved[i] = wm_read(warp, caller->registers[i], culprit.lane);
    }
    hand_over(warp, culprit.lane, &pending);
    warp->calls[culprit.lane] = call;
    *frame = inner;
    return WM_CONTROL_SWITCH;
}

wm_control wm_run_call(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_emu_kernel *kernel = warp->launch->kernel;
    const wm_ptx_module *ptx = kernel->module->ptx;
    uint32_t targets[WM_WARP_SIZE];
    WM_EACH_LANE (lane, mask) {
        const wm_culprit culprit = {warp, op, lane};
        const uint64_t callee =
            wm_read(warp, op->in[0], lane) - wm_function_address(kernel->module, 0);
        if (callee >= ptx->function_count || ptx->functions[callee].kernel ||
            kernel->routines[callee].entry == WM_PTX_NO_INDEX) {
            return wm_fault(culprit, "calls through a pointer to no device function of its source "
                                     "file; one of another file needs -rdc=true");
        }
        if (enter(culprit, (uint32_t)callee) == WM_CONTROL_FAULT) {
            return WM_CONTROL_FAULT;
        }
        targets[lane] = kernel->routines[callee].entry;
    }
    wm_path_scatter(warp, mask, targets, 1);
    return WM_CONTROL_SWITCH;
}

wm_control wm_run_return(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_emu_kernel *kernel = warp->launch->kernel;
    uint32_t targets[WM_WARP_SIZE];
    WM_EACH_LANE (lane, mask) {
        struct wm_call *call = warp->calls[lane];
        const wm_emu_routine *caller = &kernel->routines[call->site->routine];
        uint64_t *frame = frame_of(warp, lane);
        handover pending;
        *frame -= caller->frame_bytes;
        if (!pass_all((wm_culprit){warp, op, lane}, call->site, op->routine, true, *frame,
                      &pending)) {
            return WM_CONTROL_FAULT;
        }
        for (uint32_t i = 0; i < call->saved_count; i++) {
            wm_write(warp, caller->registers[i], lane, call->saved[i]);
        }
        hand_over(warp, lane, &pending);
        targets[lane] = (uint32_t)(call->site - kernel->ops) + 1;
        warp->calls[lane] = call->outer;
        free(call);
    }
    wm_path_scatter(warp, mask, targets, -1);
    return WM_CONTROL_SWITCH;
}

const wm_op *wm_call_of_user(wm_culprit culprit) {
    const struct wm_call *call = culprit.warp->calls[culprit.lane];
    while (call != NULL && call->site->source->location.of_library) {
        call = call->outer;
    }
    return call == NULL ? NULL : call->site;
}

void wm_call_abandon(wm_warp *warp) {
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        while (warp->calls[lane] != NULL) {
            struct wm_call *call = warp->calls[lane];
            warp->calls[lane] = call->outer;
            free(call);
        }
    }
}
