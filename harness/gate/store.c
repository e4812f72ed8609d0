#include "gate/store.h"

#include "base/hash.h"
#include "compile/toolkit.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEPT_BASES = 4
};

static int by_latest_use(const void *left, const void *right) {
    struct stat a = {0};
    struct stat b = {0};
    stat(*(char *const *)left, &a);
    stat(*(char *const *)right, &b);
    return a.st_mtime != b.st_mtime ? (a.st_mtime < b.st_mtime) - (a.st_mtime > b.st_mtime)
                                    : (int)(b.st_mtim.tv_nsec - a.st_mtim.tv_nsec);
}

static void make_room(wm_arena *arena, const char *store) {
    glob_t found;
    if (glob(wm_path_join(arena, store, "*"), 0, NULL, &found) == 0) {
        qsort(found.gl_pathv, found.gl_pathc, sizeof(char *), by_latest_use);
    }
    for (size_t i = KEPT_BASES; i < found.gl_pathc; i++) {
        const int folder = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0) {
            wm_folder_remove(found.gl_pathv[i]);
        }
        close(folder);
    }
    globfree(&found);
}

const char *wm_store_take(wm_arena *arena, uint64_t key) {
    const char *store = wm_path_join(arena, wm_cache_folder(arena), "bases");
    const char *path = wm_path_join(arena, store, wm_hash_format(key).text);
    char *real = wm_arena_claim(arena, PATH_MAX, 1);
    const int folder =
        wm_folder_make(path, &(wm_error){""}) == WM_OK ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0 || flock(folder, LOCK_EX) != 0 || futimens(folder, NULL) != 0) {
        close(folder);
        return NULL;
    }
    make_room(arena, store);
    return realpath(path, real);
}
