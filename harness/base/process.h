/* Runs another program, without a shell. */
#ifndef WM_BASE_PROCESS_H
#define WM_BASE_PROCESS_H

#include "base/file.h"

typedef struct {
    int exit_code;   /* 128 plus the signal, if one ended it */
    wm_bytes output; /* standard output */
    wm_bytes errors; /* standard error */
} wm_process_result;

/* Runs arguments[0], found on PATH, in `folder` unless that is NULL, and waits for it. The list
 * ends with NULL. A signal that ends this process ends the program first, with all that it started.
 * WM_ENVIRONMENT when the program cannot start; its own failure is the caller's to judge. */
wm_status wm_process_run(wm_arena *arena, const char *folder, const char *const *arguments,
                         wm_process_result *result, wm_error *error);

/* The same in the working folder, and with this process's own standard input. */
wm_status wm_process_run_with_input(wm_arena *arena, const char *const *arguments,
                                    wm_process_result *result, wm_error *error);

#endif
