/* The report: one HTML page that needs no network and no script. */
#ifndef WM_REPORT_PAGE_PAGE_H
#define WM_REPORT_PAGE_PAGE_H

#include "history/history.h"
#include "result/claim.h"
#include "result/results.h"

/* `files` are oldest first, and are those of the history that hold some case's latest run. */
wm_status wm_print_page(FILE *stream, const wm_suite_claims *const *suites,
                        const wm_history *history, const wm_results *files, size_t file_count,
                        wm_error *error);

#endif
