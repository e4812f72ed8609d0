/* warpmark history */
#include "cli/common.h"
#include "report/tables/trends.h"

static wm_status print(wm_invocation *call, wm_history *history, wm_error *error) {
    double percent = 100 * WM_HISTORY_THRESHOLD;
    size_t style = WM_STYLE_PLAIN;
    WM_TRY(wm_option_real(call, "threshold", 0, 1e6, &percent, error));
    WM_TRY(wm_option_choice(call, "format", (const char *const[]){"table", "markdown", NULL},
                            &style, error));
    if (history->metric != NULL) {
        WM_TRY_AT(wm_history_check_metric(history->metric, error), error, "--metric");
    }
    WM_TRY(wm_cli_read_history(call, percent / 100, history, error));
    if (history->trend_count == 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "history: no row that is ok has %s",
                       history->metric == NULL ? "a time or counts" : history->metric);
    }
    size_t nameless = 0;
    for (size_t i = 0; i < history->run_count; i++) {
        nameless += history->runs[i].commit == NULL;
    }
    if (nameless > 0) {
        wm_say(stderr, "warning: no commit is recorded in %s, which the start orders instead",
               wm_text_amount(nameless, "run").text);
    }
    return wm_option_text(call, "json") != NULL
               ? wm_print_history_json(stdout, history, error)
               : wm_print_history(stdout, (wm_style)style, history, error);
}

static wm_status run(wm_invocation *call, wm_error *error) {
    wm_history history = {.metric = wm_option_text(call, "metric")};
    const wm_status status = print(call, &history, error);
    wm_arena_free(&history.arena);
    return status;
}

static const wm_option options[] = {
    {"metric", "NAME", "a count, time or estimate; by default the best that each row has"},
    {"threshold", "PCT", "the least change to report; 5 by default"},
    {"format", "F", "table or markdown"},
    {"json", NULL, "print every point and change as JSON"},
    {0},
};

const wm_command wm_history_command = {
    .name = "history",
    .operands = "RESULTS...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "order results by commit, and find each row's steps and slow drift",
    .options = options,
    .run = run,
};
