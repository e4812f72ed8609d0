#include "emu/fault.h"

#include "base/hash.h"
#include "emu/exec/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const wm_op *wm_site_to_blame(wm_culprit culprit) {
    const wm_op *op = culprit.op;
    while (op->source == NULL && op > culprit.warp->launch->kernel->ops) {
        op--;
    }
    const wm_op *call =
        op->source != NULL && op->source->location.of_library ? wm_call_of_user(culprit) : NULL;
    return call != NULL ? call : op;
}

static const wm_ptx_location *locate(wm_culprit culprit) {
    const wm_ptx_instruction *source = wm_site_to_blame(culprit)->source;
    return &(source != NULL ? source : culprit.warp->launch->kernel->function->instructions)
                ->location;
}

WM_PRINTF(3, 0)
static void describe(wm_culprit culprit, wm_error *message, const char *format, va_list arguments) {
    const wm_launch_state *launch = culprit.warp->launch;
    const wm_ptx_location location = *locate(culprit);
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

static uint64_t key_of(wm_culprit culprit, wm_check check, const wm_op *rival) {
    return wm_hash_number(wm_hash_number(check, (uintptr_t)wm_site_to_blame(culprit)),
                          (uintptr_t)rival);
}

bool wm_is_news(wm_culprit culprit, wm_check check, const wm_op *rival) {
    wm_launch_state *launch = culprit.warp->launch;
    return launch->emu->options.report != NULL &&
           (*wm_map_insert_number(&launch->reported, &launch->arena,
                                  key_of(culprit, check, rival)))++ == 0;
}

void wm_pass_on(wm_launch_state *launch, wm_note note) {
    const wm_emu_options *options = &launch->emu->options;
    const char *text = note.finding.message;
    if (note.finding.kernel == NULL) {
        launch->totals.printed_bytes += strlen(text);
    }
    if (launch->crew != NULL) {
        note.finding.message = wm_arena_copy(&launch->arena, text, strlen(text));
        WM_PUSH(&launch->arena, launch->notes, launch->note_count, note);
    } else if (note.finding.kernel != NULL) {
        options->report(options->context, &note.finding);
    } else if (options->print != NULL) {
        options->print(options->context, text);
    }
}

void wm_report(wm_culprit culprit, wm_check check, const wm_op *rival, const char *format, ...) {
    wm_launch_state *launch = culprit.warp->launch;
    wm_error message;
    va_list arguments;
    va_start(arguments, format);
    describe(culprit, &message, format, arguments);
    va_end(arguments);
    const wm_emu_finding finding = {check, launch->kernel->name, locate(culprit),
                                    rival == NULL ? NULL : &rival->source->location, message.text};
    launch->has_raced |= check == WM_CHECK_GLOBAL_RACE;
    wm_pass_on(launch,
               (wm_note){culprit.warp->block->number, key_of(culprit, check, rival), finding});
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
