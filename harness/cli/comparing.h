/* What `compare` and `gate` share. */
#ifndef WM_CLI_COMPARING_H
#define WM_CLI_COMPARING_H

#include "cli/common.h"
#include "compare/compare.h"

#define WM_COMPARE_OPTIONS                                                                         \
    {"threshold", "PCT", "for every gated figure; by default 5, and 1 with --by counts"},          \
        {"by", "WHAT", "how emulated rows are judged: both, estimate or counts"},                  \
        {"thresholds", "FILE", "thresholds by workload and metric"},                               \
        {"strict", NULL,                                                                           \
         "warnings, known findings, skipped rows and inconclusive times fail too"},                \
        {"allow-missing", NULL, "a row that is only in the base does not fail"}, {                 \
        "format", "F", "table, markdown, junit, json or github"                                    \
    }

typedef struct {
    wm_compare_options options;
    size_t format;
    const char *keep; /* a folder for the verdicts in each other format, or NULL */
} wm_compare_request;

wm_status wm_cli_read_compare_options(wm_invocation *call, wm_compare_request *request,
                                      wm_error *error);

/* Compares two files or folders, prints the verdicts, and sets the exit code. */
wm_status wm_cli_compare(wm_invocation *call, const wm_compare_request *request, const char *base,
                         const char *now, wm_error *error);

#endif
