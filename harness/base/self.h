/* warpmark as a process: its exit codes, and running it again. */
#ifndef WM_BASE_SELF_H
#define WM_BASE_SELF_H

#include "base/process.h"

#include <string.h>

typedef enum {
    WM_EXIT_SUCCESS = 0,
    WM_EXIT_REGRESSION = 1,
    WM_EXIT_BAD_INPUT = 2,
    WM_EXIT_BROKEN = 3,
    WM_EXIT_NOT_COMPARABLE = 4,
    WM_EXIT_ENVIRONMENT = 5
} wm_exit;

/* Turns what such a run said as it failed into this one's error. */
static inline wm_status wm_self_failed(const wm_process_result *result, wm_error *error) {
    const char *cause = strstr(result->errors.data, "warpmark: ");
    return WM_FAIL(error, result->exit_code == WM_EXIT_BAD_INPUT ? WM_BAD_INPUT : WM_ENVIRONMENT,
                   "%s", cause == NULL ? result->errors.data : cause + strlen("warpmark: "));
}

#endif
