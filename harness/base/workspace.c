#include "base/workspace.h"

#include "base/file.h"
#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NEEDED_BYTES (64 * WM_MIB)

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

wm_status wm_workspace_check_room(const char *path, wm_error *error) {
    if (strpbrk(path, " \t\n\"'`$&;|<>()\\") != NULL) {
        wm_error_prefix(error, "nvcc cannot work in %s; set TMPDIR to a plainer path", path);
        return WM_ENVIRONMENT;
    }
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/room", path);
    const int file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const int cause = file < 0 ? errno : posix_fallocate(file, 0, NEEDED_BYTES);
    if (file >= 0) {
        close(file);
        unlink(name);
    }
    if (cause != ENOSPC && cause != EDQUOT && cause != EFBIG) {
        return WM_OK;
    }
    wm_error_prefix(error,
                    "the temporary folder has no room for %d MiB (%s); free some, or set TMPDIR",
                    (int)(NEEDED_BYTES / WM_MIB), strerror(cause));
    return WM_ENVIRONMENT;
}

void wm_workspace_close(const wm_workspace *space) {
    wm_folder_remove(space->path);
    sigprocmask(SIG_SETMASK, &space->mask, NULL);
}
