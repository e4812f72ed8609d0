/* plan-kernels separate|coloured|packed IN.ptx OUT.ptx [dynamic]
 *
 * The build's use of the scratchpad pass. Besides rewriting, it leaves out each kernel that is over
 * the limit of static shared memory, for which ptxas would refuse the whole file, and from a
 * planned file each that has no shared arrays. It ends the file with every kernel's layout.
 * With `dynamic`, the arrays of the file's one kernel become dynamic shared memory, which has no
 * such limit. */
#include "base/file.h"
#include "base/limits.h"
#include "card/card.h"
#include "kernels/scratchpad/layout.h"
#include "scratchpad/rewrite.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_layout(FILE *stream, const wm_plan *plan) {
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        fprintf(stream, SCRATCHPAD_LAYOUT_MARK "%s %s %" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64,
                plan->name, buffer->name, buffer->offset, buffer->size, buffer->lower,
                buffer->upper - 1);
    }
}

static void print_module(FILE *stream, const wm_ptx_module *module, const wm_kernel_plans *plans,
                         bool planned) {
    size_t printed = 0;
    for (size_t i = 0; i < plans->count; i++) {
        const wm_plan *plan = &plans->items[i].plan;
        const wm_ptx_function *kernel = wm_ptx_find_kernel(module, plan->name);
        if ((plan->bytes_after > WM_STATIC_SHARED_BYTES && !plans->items[i].launch_sized) ||
            (planned && plan->count == 0)) {
            fwrite(module->text + printed, 1, kernel->span.offset - printed, stream);
            printed = (size_t)kernel->span.offset + kernel->span.length;
        }
    }
    fputs(module->text + printed, stream);
    for (size_t i = 0; i < plans->count; i++) {
        print_layout(stream, &plans->items[i].plan);
    }
    fputc('\n', stream);
}

static wm_status run(wm_arena *arena, const char *variant, const char *in, const char *out,
                     bool dynamic, wm_error *error) {
    const bool packed = strcmp(variant, wm_planner_names[WM_PLANNER_PACKED]) == 0;
    const bool planned = packed || strcmp(variant, wm_planner_names[WM_PLANNER_COLOURED]) == 0;
    wm_bytes source;
    wm_ptx_module module;
    wm_kernel_plans plans;
    const char *rewritten = NULL;
    WM_TRY(wm_file_read_text(arena, in, WM_LIMIT_TEXT_BYTES, &source, error));
    WM_TRY(wm_ptx_parse(arena, in, source.data, &module, error));
    WM_TRY(wm_kernel_plans_make(arena, &module, packed ? WM_PLANNER_PACKED : WM_PLANNER_COLOURED,
                                WM_PLAN_KERNEL_STEPS, &plans, error));
    for (size_t i = 0; i < plans.count; i++) {
        plans.items[i].launch_sized = dynamic;
        if (!planned) {
            wm_plan_separate(&plans.items[i].plan);
        }
    }
    WM_TRY(wm_rewrite_module(arena, &module, &plans, &rewritten, error));
    wm_ptx_module result;
    WM_TRY(wm_ptx_parse(arena, out, rewritten, &result, error));
    FILE *stream = fopen(out, "w");
    if (stream == NULL) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot create %s", out);
    }
    print_module(stream, &result, &plans, planned);
    const bool failed = ferror(stream) != 0;
    return fclose(stream) != 0 || failed ? WM_FAIL(error, WM_ENVIRONMENT, "cannot write %s", out)
                                         : WM_OK;
}

int main(int count, char **arguments) {
    wm_arena arena = {0};
    wm_error error = {"usage: plan-kernels separate|coloured|packed IN.ptx OUT.ptx [dynamic]"};
    const wm_status status = count == 4 || count == 5 ? run(&arena, arguments[1], arguments[2],
                                                            arguments[3], count == 5, &error)
                                                      : WM_BAD_INPUT;
    wm_arena_free(&arena);
    if (status != WM_OK) {
        fprintf(stderr, "plan-kernels: %s\n", error.text);
    }
    return status == WM_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
