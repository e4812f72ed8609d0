#include "base/workspace.h"

#include "base/file.h"
#include "base/sizes.h"

sigset_t wm_ending_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < WM_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&set, numbers[i]);
        }
    }
    return set;
}

wm_status wm_workspace_open(wm_arena *arena, wm_workspace *space, wm_error *error) {
    const sigset_t ending = wm_ending_signals();
    sigprocmask(SIG_BLOCK, &ending, &space->mask);
    const wm_status status = wm_folder_make_temporary(arena, &space->path, error);
    if (status != WM_OK) {
        sigprocmask(SIG_SETMASK, &space->mask, NULL);
    }
    return status;
}

void wm_workspace_close(const wm_workspace *space) {
    wm_folder_remove(space->path);
    sigprocmask(SIG_SETMASK, &space->mask, NULL);
}
