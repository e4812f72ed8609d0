#include "base/file.h"

#include "base/hash.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static wm_status cannot_read(const char *path, wm_error *error) {
    return WM_FAIL(error, WM_BAD_INPUT, "%s: cannot read: %s", path, strerror(errno));
}

static wm_status measure(const char *path, int descriptor, uint64_t limit, size_t *size,
                         wm_error *error) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0) {
        return cannot_read(path, error);
    }
    if (!S_ISREG(facts.st_mode)) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: is %s, not a file", path,
                       S_ISDIR(facts.st_mode) ? "a folder" : "a pipe or device");
    }
    if ((uint64_t)facts.st_size > limit) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: is larger than the limit of %" PRIu64 " MiB", path,
                       limit / WM_MIB);
    }
    *size = (size_t)facts.st_size;
    return WM_OK;
}

/* The size is that of the file opened, even if another takes its name. A pipe is not waited for. */
static wm_status open_regular(const char *path, uint64_t limit, FILE **file, size_t *size,
                              wm_error *error) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        return cannot_read(path, error);
    }
    wm_status status = measure(path, descriptor, limit, size, error);
    if (status == WM_OK && (*file = fdopen(descriptor, "rb")) == NULL) {
        status = cannot_read(path, error);
    }
    if (status != WM_OK) {
        close(descriptor);
    }
    return status;
}

wm_status wm_file_read(wm_arena *arena, const char *path, uint64_t limit, wm_bytes *bytes,
                       wm_error *error) {
    FILE *file = NULL;
    WM_TRY(open_regular(path, limit, &file, &bytes->size, error));
    wm_status status = WM_OK;
    bytes->data = wm_arena_take(arena, bytes->size + 1, 1);
    if (bytes->data == NULL) {
        status = WM_NO_MEMORY(error);
    } else {
        bytes->size = fread(bytes->data, 1, bytes->size, file);
        status = ferror(file) ? cannot_read(path, error) : WM_OK;
    }
    fclose(file);
    return status;
}

wm_status wm_file_read_text(wm_arena *arena, const char *path, uint64_t limit, wm_bytes *text,
                            wm_error *error) {
    WM_TRY(wm_file_read(arena, path, limit, text, error));
    if (memchr(text->data, 0, text->size) != NULL) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "%s: holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text",
                       path);
    }
    if (strncmp(text->data, "\xEF\xBB\xBF", 3) == 0) {
        text->data += 3;
        text->size -= 3;
    }
    return WM_OK;
}

wm_status wm_file_hash(const char *path, uint64_t *hash, wm_error *error) {
    FILE *file = NULL;
    size_t size = 0;
    WM_TRY(open_regular(path, WM_LIMIT_DATA_BYTES, &file, &size, error));
    char piece[64 * 1024];
    *hash = 0;
    while ((size = fread(piece, 1, sizeof piece, file)) > 0) {
        *hash = wm_hash_bytes(*hash, piece, size);
    }
    const wm_status status = ferror(file) ? cannot_read(path, error) : WM_OK;
    fclose(file);
    return status;
}

static bool write_and_close(FILE *file, const void *data, size_t size, bool durable) {
    if (file == NULL) {
        return false;
    }
    const bool written = fwrite(data, 1, size, file) == size && fflush(file) == 0 &&
                         (!durable || fsync(fileno(file)) == 0);
    const int cause = errno;
    const bool closed = fclose(file) == 0;
    errno = written ? errno : cause;
    return written && closed;
}

static bool replace_regular(const char *path, const struct stat *earlier, const void *data,
                            size_t size) {
    char real[PATH_MAX];
    char partial[PATH_MAX + 32];
    const char *target = realpath(path, real) == NULL ? path : real;
    snprintf(partial, sizeof partial, "%s.%d.part", target, (int)getpid());
    if (write_and_close(fopen(partial, "wbe"), data, size, true) &&
        (earlier == NULL || chmod(partial, earlier->st_mode & 0777) == 0) &&
        rename(partial, target) == 0) {
        return true;
    }
    const int cause = errno;
    unlink(partial);
    errno = cause;
    return false;
}

wm_status wm_file_replace(const char *path, const void *data, size_t size, wm_error *error) {
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    const bool done = exists && !S_ISREG(facts.st_mode)
                          ? write_and_close(fopen(path, "wbe"), data, size, false)
                          : replace_regular(path, exists ? &facts : NULL, data, size);
    return done ? WM_OK
                : WM_FAIL(error, WM_ENVIRONMENT, "%s: cannot write: %s", path, strerror(errno));
}

wm_status wm_file_prepare_target(const char *path, wm_error *error) {
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (*wm_path_name(path) == '\0' || (exists && S_ISDIR(facts.st_mode))) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: is a folder; name a file to write", path);
    }
    if (exists && !S_ISREG(facts.st_mode)) {
        return WM_OK;
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    const bool absent = !exists && errno == ENOENT;
    if (absent && wm_folder_make(folder, error) != WM_OK) {
        return WM_BAD_INPUT;
    }
    if ((!exists && !absent) || access(folder, W_OK | X_OK) != 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: cannot write in the folder %s: %s", path, folder,
                       strerror(errno));
    }
    return WM_OK;
}

wm_status wm_folder_make(const char *path, wm_error *error) {
    char prefix[PATH_MAX];
    const size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0') {
            continue;
        }
        snprintf(prefix, sizeof prefix, "%.*s/", (int)end, path);
        if (mkdir(prefix, 0777) != 0 && (errno != EEXIST || access(prefix, F_OK) != 0)) {
            return WM_FAIL(error, WM_ENVIRONMENT, "%s: cannot make the folder: %s", prefix,
                           strerror(errno));
        }
    }
    return WM_OK;
}

const char *wm_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

char *wm_path_folder(wm_arena *arena, const char *path) {
    char *copy = wm_arena_format(arena, "%s", path);
    return copy == NULL ? NULL : wm_arena_format(arena, "%s", dirname(copy));
}

char *wm_path_join(wm_arena *arena, const char *folder, const char *path) {
    if (path[0] == '/' || strcmp(folder, ".") == 0) {
        return wm_arena_format(arena, "%s", path);
    }
    return wm_arena_format(arena, "%s/%s", folder, path);
}

bool wm_path_is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool wm_path_has_suffix(const char *path, const char *suffix) {
    const size_t length = strlen(path);
    return length >= strlen(suffix) && strcasecmp(path + length - strlen(suffix), suffix) == 0;
}

wm_status wm_folder_make_temporary(wm_arena *arena, const char **path, wm_error *error) {
    const char *parent = getenv("TMPDIR");
    char *name = wm_arena_format(arena, "%s/warpmark-XXXXXX",
                                 parent != NULL && parent[0] == '/' ? parent : P_tmpdir);
    WM_NEED(name, error);
    *path = name;
    return mkdtemp(name) != NULL ? WM_OK
                                 : WM_FAIL(error, WM_ENVIRONMENT, "%s: cannot make the folder: %s",
                                           name, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

void wm_folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
