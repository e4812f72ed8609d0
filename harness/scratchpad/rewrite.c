#include "scratchpad/rewrite.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    wm_ptx_span span;
    const char *text;
} edit;

typedef struct {
    wm_arena *arena;
    wm_error *error;
    const wm_ptx_module *module;
    const char *name;          /* of each kernel's arena */
    const char **replacements; /* by variable, in the kernel in hand */
    edit *edits;
    size_t count;
    wm_status status; /* of the visitor */
} editor;

static wm_status add_edit(editor *state, wm_ptx_span span, const char *text) {
    WM_PUSH(state->arena, state->edits, state->count, (edit){span, text});
    return WM_OK;
}

static void rename_operand(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    editor *state = context;
    if (state->status == WM_OK && operand->kind == WM_PTX_OPERAND_VARIABLE &&
        state->replacements[operand->index] != NULL) {
        state->status = add_edit(state, operand->span, state->replacements[operand->index]);
    }
}

/* A declaration outside the kernel, or one that lists other names too, stays: ptxas gives a kernel
 * storage only for what it names. */
static bool can_remove(const editor *state, uint32_t index) {
    const wm_ptx_variable *variable = &state->module->variables[index];
    const char *text = state->module->text + variable->span.offset;
    return variable->owner != WM_PTX_NO_INDEX && strcspn(text, ",\n") >= variable->span.length;
}

static wm_status declare_arena(editor *state, const wm_kernel_plan *plan, uint64_t alignment) {
    const wm_ptx_function *kernel = plan->flow.kernel;
    if (plan->launch_sized) {
        return add_edit(state, (wm_ptx_span){kernel->span.offset, 0},
                        wm_arena_format(state->arena,
                                        ".extern .shared .align %" PRIu64 " .b8 %s[]; ", alignment,
                                        state->name));
    }
    return add_edit(state, (wm_ptx_span){kernel->body_offset, 0},
                    wm_arena_format(state->arena,
                                    " .shared .align %" PRIu64 " .b8 %s[%" PRIu64 "];", alignment,
                                    state->name, plan->arena_bytes));
}

static wm_status edit_kernel(editor *state, const wm_kernel_plan *plan) {
    const wm_ptx_function *kernel = plan->flow.kernel;
    uint64_t alignment = 1;
    WM_NEW(state->arena, state->replacements, state->module->variable_count, state->error);
    for (uint32_t i = 0; i < plan->flow.array_count; i++) {
        const uint32_t variable = plan->variables[i];
        alignment = wm_max(alignment, plan->plan.buffers[i].alignment);
        state->replacements[variable] =
            wm_arena_format(state->arena, "%s+%" PRIu64, state->name, plan->plan.buffers[i].offset);
        if (can_remove(state, variable)) {
            WM_TRY(add_edit(state, state->module->variables[variable].span, ""));
        }
    }
    WM_TRY(declare_arena(state, plan, alignment));
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        wm_ptx_visit(&kernel->instructions[i], rename_operand, state);
    }
    return state->status;
}

static int by_place(const void *left, const void *right) {
    const wm_ptx_span a = ((const edit *)left)->span;
    const wm_ptx_span b = ((const edit *)right)->span;
    return a.offset != b.offset ? (a.offset > b.offset) - (a.offset < b.offset)
                                : (a.length > b.length) - (a.length < b.length);
}

static wm_status apply(editor *state, const char **rewritten) {
    const char *text = state->module->text;
    size_t bytes = strlen(text) + 1;
    for (size_t i = 0; i < state->count; i++) {
        bytes += strlen(state->edits[i].text);
    }
    char *next = NULL;
    WM_NEW(state->arena, next, bytes, state->error);
    *rewritten = next;
    if (state->count > 0) {
        qsort(state->edits, state->count, sizeof *state->edits, by_place);
    }
    size_t copied = 0;
    for (size_t i = 0; i < state->count; i++) {
        const edit *change = &state->edits[i];
        next = stpcpy(mempcpy(next, text + copied, change->span.offset - copied), change->text);
        copied = (size_t)change->span.offset + change->span.length;
    }
    memcpy(next, text + copied, strlen(text + copied) + 1);
    return WM_OK;
}

wm_status wm_rewrite_module(wm_arena *arena, const wm_ptx_module *module,
                            const wm_kernel_plans *plans, const char **rewritten, wm_error *error) {
    editor state = {.arena = arena, .error = error, .module = module, .name = "shared_arena"};
    for (uint32_t number = 2; strstr(module->text, state.name) != NULL; number++) {
        state.name = wm_arena_format(arena, "shared_arena%u", number);
    }
    for (size_t i = 0; i < plans->count; i++) {
        if (wm_kernel_plan_gains(&plans->items[i]) || plans->items[i].launch_sized) {
            WM_TRY(edit_kernel(&state, &plans->items[i]));
        }
    }
    return apply(&state, rewritten);
}
