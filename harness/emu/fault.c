#include "emu/fault.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

WM_PRINTF(3, 0)
static void describe(wm_culprit culprit, wm_error *message, const char *format, va_list arguments) {
    const wm_launch_state *launch = culprit.warp->launch;
    const wm_op *op = culprit.op;
    while (op->source == NULL && op > launch->kernel->ops) {
        op--;
    }
    const wm_ptx_location location =
        (op->source == NULL ? launch->kernel->function->instructions : op->source)->location;
    const wm_dim3 block = culprit.warp->block->index;
    const wm_dim3 thread =
        wm_dim3_at(launch->shape.block, wm_thread_of(culprit.warp, culprit.lane));
    char cause[sizeof message->text / 2];
    vsnprintf(cause, sizeof cause, format, arguments);
    wm_error_set(message, "%s (%s:%u): block (%u,%u,%u) thread (%u,%u,%u) %s", launch->kernel->name,
                 location.file, location.line, block.x, block.y, block.z, thread.x, thread.y,
                 thread.z, cause);
}

wm_control wm_fault(wm_culprit culprit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    describe(culprit, culprit.warp->launch->error, format, arguments);
    va_end(arguments);
    culprit.warp->launch->failure = WM_FAULT;
    return WM_CONTROL_FAULT;
}

bool wm_trip(wm_culprit culprit, wm_emu_check check, const char *format, ...) {
    wm_launch_state *launch = culprit.warp->launch;
    const wm_emu_options *options = &launch->emu->options;
    const uint32_t bit = 1U << check;
    if (!wm_is_checking(launch, check)) {
        return true;
    }
    wm_error message;
    va_list arguments;
    va_start(arguments, format);
    describe(culprit, &message, format, arguments);
    va_end(arguments);
    if (((options->tolerated | WM_EMU_ADVICE) & bit) == 0) {
        launch->failure = WM_FAIL(launch->error, WM_FAULT, "%s [check: %s]", message.text,
                                  wm_emu_check_names[check]);
        return false;
    }
    launch->warned |= bit;
    if (options->warn != NULL) {
        options->warn(options->context, check, message.text);
    }
    return true;
}

wm_control wm_fault_no_memory(const wm_warp *warp) {
    warp->launch->failure = WM_NO_MEMORY(warp->launch->error);
    return WM_CONTROL_FAULT;
}

wm_phrase wm_describe_miss(bool write, uint64_t bytes, uint64_t offset, const char *kind,
                           const char *name, uint64_t size) {
    wm_phrase miss;
    snprintf(miss.text, sizeof miss.text,
             "%s %" PRIu64 " bytes %s of %s\"%.200s\" (%" PRIu64 " bytes), at offset %" PRId64,
             write ? "writes" : "reads", bytes,
             (int64_t)offset < 0 ? "before the start" : "past the end", kind, name, size,
             (int64_t)offset);
    return miss;
}
