#include "compile/runtime.h"

#include "base/hash.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

uint64_t wm_runtime_hash(void) {
    uint64_t hash = 0;
    for (const wm_embedded_file *file = wm_runtime_files; file->path != NULL; file++) {
        hash = wm_hash_text(hash, file->text);
    }
    return hash;
}

wm_status wm_runtime_unpack(wm_arena *arena, const char *folder, wm_error *error) {
    for (const wm_embedded_file *file = wm_runtime_files; file->path != NULL; file++) {
        const char *path = wm_path_join(arena, folder, file->path);
        const char *parent = wm_path_folder(arena, path);
        WM_TRY(wm_folder_make(parent, error));
        /* These last for one build, so they need not wait for the disk. */
        FILE *stream = fopen(path, "we");
        const bool written = stream != NULL && fputs(file->text, stream) >= 0;
        if (stream == NULL || fclose(stream) != 0 || !written) {
            return WM_FAIL(error, WM_ENVIRONMENT, "cannot write %s: %s", path, strerror(errno));
        }
    }
    return WM_OK;
}
