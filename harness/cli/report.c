/* warpmark report */
#include "cli/common.h"
#include "report/page.h"
#include "suites/registry.h"

#include <stdlib.h>

static wm_status report(wm_invocation *call, const wm_result_files *files, wm_error *error) {
    const char *path = wm_option_text(call, "out");
    WM_TRY(path != NULL ? wm_file_prepare_target(path, error)
                        : WM_FAIL(error, WM_BAD_INPUT, "report: --out FILE.html is needed"));
    for (size_t i = 0; i < files->count; i++) {
        if (wm_path_is_same_file(path, files->items[i].path)) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "%s: --out names one of the result files, which would be lost", path);
        }
    }
    wm_bytes page = {0};
    FILE *stream = open_memstream(&page.data, &page.size);
    WM_NEED(stream, error);
    wm_status status = wm_print_page(stream, wm_builtin_claims, files->items, files->count, error);
    const bool whole = !ferror(stream);
    if (fclose(stream) != 0 || !whole) {
        status = WM_NO_MEMORY(error);
    }
    status = status == WM_OK ? wm_file_replace(path, page.data, page.size, error) : status;
    free(page.data);
    WM_TRY(status);
    wm_say(stdout, "Report: %s", path);
    return WM_OK;
}

static wm_status run(wm_invocation *call, wm_error *error) {
    return wm_cli_with_results(call, report, error);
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
