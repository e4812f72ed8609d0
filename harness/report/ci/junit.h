/* JUnit XML: a test case for each row. */
#ifndef WM_REPORT_CI_JUNIT_H
#define WM_REPORT_CI_JUNIT_H

#include "result/results.h"

typedef enum {
    WM_JUNIT_PASSED,
    WM_JUNIT_FAILURE,
    WM_JUNIT_SKIPPED
} wm_junit_outcome;

void wm_junit_begin(FILE *stream, const char *name, size_t tests, size_t failures, size_t skipped);

/* `row` and `device` may be NULL, for a case about the whole; `message` may be NULL. */
void wm_junit_case(FILE *stream, const wm_row *row, const wm_result_device *device,
                   wm_junit_outcome outcome, const char *type, const char *message);

void wm_junit_end(FILE *stream);

#endif
