/* warpmark show */
#include "cli/common.h"
#include "report/ladder.h"

static wm_status show(wm_invocation *call, wm_result_files *files, wm_error *error) {
    size_t format = 0;
    WM_TRY(wm_option_choice(call, "format", (const char *const[]){"table", "markdown", NULL},
                            &format, error));
    for (size_t i = 0; i < call->operand_count; i++) {
        WM_TRY(wm_cli_add_results(call, call->operands[i], files, error));
    }
    wm_ladders ladders;
    WM_TRY(wm_ladders_gather(&call->arena, files->items, files->count, &ladders, error));
    return wm_print_ladders(stdout, format == 0 ? WM_STYLE_PLAIN : WM_STYLE_MARKDOWN, &ladders,
                            error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_result_files files = {0};
    const wm_status status = show(call, &files, error);
    wm_cli_free_results(&files);
    return status;
}

const wm_command wm_show_command = {
    .name = "show",
    .operands = "RESULTS...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "print result files",
    .options = (const wm_option[]){{"format", "F", "table or markdown"}, {0}},
    .run = run,
};
