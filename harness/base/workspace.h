/* A temporary folder that a signal cannot leave behind. */
#ifndef WM_BASE_WORKSPACE_H
#define WM_BASE_WORKSPACE_H

#include "base/arena.h"

#include <signal.h>

typedef struct {
    const char *path;
    sigset_t mask; /* as it was */
} wm_workspace;

/* Holds back the signals that end a process until the folder is closed. They still end whatever
 * wm_process_run waits for, which then fails. */
wm_status wm_workspace_open(wm_arena *arena, wm_workspace *space, wm_error *error);

/* Removes the folder. The process ends here if such a signal has come. */
void wm_workspace_close(const wm_workspace *space);

/* For a tool that has failed there: WM_ENVIRONMENT, with the cause before the message, if the
 * folder has too little room for what a compiler writes, or a name that nvcc's shell splits. Tools
 * say that in too many ways. */
wm_status wm_workspace_check_room(const char *path, wm_error *error);

/* Those that ask a process to end, less any that it ignores, as under nohup. */
sigset_t wm_ending_signals(void);

#endif
