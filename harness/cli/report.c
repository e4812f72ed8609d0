/* warpmark report */
#include "cli/common.h"
#include "report/page/page.h"
#include "suites/registry.h"

/* Of a long history, only the runs that hold some case's latest rows are read whole. */
static wm_status load_latest(wm_invocation *call, const wm_history *history, wm_result_files *files,
                             wm_error *error) {
    bool *latest = NULL;
    WM_TRY(wm_history_find_latest(history, &call->arena, &latest, error));
    WM_NEW(&call->arena, files->items, history->run_count, error);
    for (size_t i = 0; i < history->run_count; i++) {
        if (latest[i]) {
            WM_TRY(wm_results_load(history->runs[i].path, &files->items[files->count++], error));
        }
    }
    return WM_OK;
}

static wm_status report(wm_invocation *call, wm_history *history, wm_result_files *files,
                        wm_error *error) {
    const char *path = wm_option_text(call, "out");
    if (path == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "report: --out FILE.html is needed");
    }
    WM_TRY(wm_cli_read_history(call, WM_HISTORY_THRESHOLD, history, error));
    WM_TRY(wm_cli_prepare_out(path, WM_OUT_REPORT, NULL, error));
    WM_TRY(load_latest(call, history, files, error));
    wm_bytes page = {0};
    FILE *stream = open_memstream(&page.data, &page.size);
    WM_NEED(stream, error);
    wm_status status =
        wm_print_page(stream, wm_builtin_claims, history, files->items, files->count, error);
    WM_TRY(wm_cli_save_draft(stream, &page, status, path, error));
    wm_say(stdout, "Report: %s", path);
    return WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_history history = {0};
    wm_result_files files = {0};
    const wm_status status = report(call, &history, &files, error);
    wm_cli_free_results(&files);
    wm_arena_free(&history.arena);
    return status;
}

const wm_command wm_report_command = {
    .name = "report",
    .operands = "RESULTS...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "write one HTML page across runs and cards",
    .options = (const wm_option[]){{"out", "FILE.html", "the page to write"}, {0}},
    .run = run,
};
