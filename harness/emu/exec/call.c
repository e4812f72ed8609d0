#include "emu/exec/call.h"

#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/resolve.h"
#include "emu/paths.h"

#include <stdlib.h>

enum {
    DEEPEST_CALL = 1024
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

static bool frame_variable(wm_culprit culprit, uint64_t frame, uint32_t variable, bool write,
                           uint8_t **memory) {
    const wm_emu_kernel *kernel = culprit.warp->launch->kernel;
    const wm_range range = {frame + kernel->places[variable],
                            kernel->module->ptx->variables[variable].bytes, 1, write};
    return wm_resolve(culprit, range, memory);
}

bool wm_call_variable(wm_culprit culprit, uint32_t variable, bool write, uint8_t **memory) {
    return frame_variable(culprit, *frame_of(culprit.warp, culprit.lane), variable, write, memory);
}

/* Copies between the caller's variables in `actual` and the callee's in `formal`. */
static bool pass(wm_culprit culprit, const wm_ptx_operand *actual, const uint32_t *formal,
                 uint32_t count, uint64_t outer_frame, uint64_t inner_frame, bool inward) {
    const wm_ptx_variable *variables = culprit.warp->launch->kernel->module->ptx->variables;
    for (uint32_t i = 0; i < wm_min(count, actual->count); i++) {
        uint8_t *outer = NULL;
        uint8_t *inner = NULL;
        const uint32_t given = actual->items[i].index;
        if (!frame_variable(culprit, outer_frame, given, !inward, &outer) ||
            !frame_variable(culprit, inner_frame, formal[i], inward, &inner)) {
            return false;
        }
        memmove(inward ? inner : outer, inward ? outer : inner,
                wm_min(variables[given].bytes, variables[formal[i]].bytes));
    }
    return true;
}

static wm_control enter(wm_culprit culprit, uint32_t callee) {
    wm_warp *warp = culprit.warp;
    const wm_emu_kernel *kernel = warp->launch->kernel;
    const wm_emu_routine *caller = &kernel->routines[culprit.op->routine];
    const wm_ptx_function *function = &kernel->module->ptx->functions[callee];
    uint64_t *frame = frame_of(warp, culprit.lane);
    const uint64_t inner = *frame + caller->frame_bytes;
    if (warp->path->depth >= DEEPEST_CALL ||
        inner - wm_window_base(WM_WINDOW_LOCAL) + kernel->routines[callee].frame_bytes >
            kernel->local_bytes) {
        return wm_fault(culprit, "overflows its stack, %u calls deep", warp->path->depth);
    }
    if (!pass(culprit, &culprit.op->source->operands[2], function->params, function->param_count,
              *frame, inner, true)) {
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
        const uint64_t callee = wm_read(warp, op->in[0], lane) - wm_function_address(0);
        if (callee >= ptx->function_count || ptx->functions[callee].kernel ||
            kernel->routines[callee].entry == WM_PTX_NO_INDEX) {
            return wm_fault(culprit,
                            "calls through a pointer to no function that this kernel can reach");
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
    const wm_ptx_function *function = &kernel->module->ptx->functions[op->routine];
    uint32_t targets[WM_WARP_SIZE];
    WM_EACH_LANE (lane, mask) {
        struct wm_call *call = warp->calls[lane];
        const wm_emu_routine *caller = &kernel->routines[call->site->routine];
        uint64_t *frame = frame_of(warp, lane);
        if (!pass((wm_culprit){warp, op, lane}, &call->site->source->operands[0], function->results,
                  function->result_count, *frame - caller->frame_bytes, *frame, false)) {
            return WM_CONTROL_FAULT;
        }
        *frame -= caller->frame_bytes;
        for (uint32_t i = 0; i < call->saved_count; i++) {
            wm_write(warp, caller->registers[i], lane, call->saved[i]);
        }
        targets[lane] = (uint32_t)(call->site - kernel->ops) + 1;
        warp->calls[lane] = call->outer;
        free(call);
    }
    wm_path_scatter(warp, mask, targets, -1);
    return WM_CONTROL_SWITCH;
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
