#include "base/lock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

wm_status wm_lock_take(wm_arena *arena, const char *path, wm_lock *lock, wm_error *error) {
    struct stat facts;
    char real[PATH_MAX];
    if (wm_path_is_stream(path)) {
        return WM_OK;
    }
    const char *own = wm_arena_format(arena, "%s.lock", realpath(path, real) == NULL ? path : real);
    while (lock->path == NULL) {
        const int descriptor = open(own, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            return WM_FAIL(error, WM_ENVIRONMENT, "%s: cannot write: %s", path, strerror(errno));
        }
        if (lockf(descriptor, F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
            close(descriptor);
            return WM_FAIL(
                error, WM_BAD_INPUT,
                "%s: another run is writing this file; wait for it, or give another --out", path);
        }
        /* Its last holder may have removed it meanwhile. */
        if (fstat(descriptor, &facts) == 0 && facts.st_nlink == 0) {
            close(descriptor);
        } else {
            *lock = (wm_lock){own, descriptor};
        }
    }
    return WM_OK;
}

void wm_lock_release(wm_lock *lock) {
    if (lock->path != NULL) {
        unlink(lock->path);
        close(lock->descriptor);
    }
    *lock = (wm_lock){0};
}
