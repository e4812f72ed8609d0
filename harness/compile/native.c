#include "compile/native.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/workspace.h"
#include "compile/toolkit.h"

#include <dlfcn.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Floats round as written, as in the emulator's own build. */
#define FLAGS                                                                                      \
    "-O2 -ftree-vectorize -fno-strict-aliasing -ffp-contract=off -fno-math-errno "                 \
    "-fno-trapping-math -fPIC -shared -nostdlib -pipe -w"
#define WIDE_FLAGS " -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt"

static const char *flags_for(bool wide) {
    return wide ? FLAGS WIDE_FLAGS : FLAGS;
}

static uint64_t key_of(const char *source, bool wide) {
    struct utsname system = {0};
    uname(&system);
    return wm_hash_text(wm_hash_text(wm_hash_text(0, system.machine), flags_for(wide)), source);
}

/* The loader knows a library by its path, so the file stays open for as long as that is loaded. */
static wm_status load(wm_bytes code, wm_native_library *library, wm_error *error) {
    char path[32];
    const int file = memfd_create("kernel", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    void *handle =
        write(file, code.data, code.size) == (ssize_t)code.size ? dlopen(path, RTLD_NOW) : NULL;
    if (handle == NULL) {
        close(file);
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot load a translated kernel");
    }
    *library = (wm_native_library){(void (*)(void))dlsym(handle, WM_NATIVE_ENTRY), handle, file};
    return WM_OK;
}

void wm_native_recall(const char *source, bool wide, wm_native_library *library) {
    wm_arena arena = {0};
    wm_bytes code;
    if (wm_toolkit_recall(&arena, key_of(source, wide), "so", &code)) {
        load(code, library, &(wm_error){""});
    }
    wm_arena_free(&arena);
}

static wm_status compile_in(wm_arena *arena, const char *folder, const char *source, bool wide,
                            wm_bytes *code, wm_error *error) {
    g_auto(GStrv) words =
        g_strsplit(wm_arena_format(arena, "env TMPDIR=. cc %s -o kernel.so kernel.c -lm -lgcc",
                                   flags_for(wide)),
                   " ", -1);
    wm_process_result result;
    WM_TRY(wm_file_replace(wm_path_join(arena, folder, "kernel.c"), source, strlen(source), error));
    WM_TRY(wm_process_run(arena, folder, (const char *const *)words, &result, error));
    if (result.exit_code != 0) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cc cannot compile a translated kernel:\n%s",
                       result.errors.data);
    }
    return wm_file_read(arena, wm_path_join(arena, folder, "kernel.so"), WM_LIMIT_DATA_BYTES, code,
                        error);
}

wm_status wm_native_compile(const char *source, bool wide, wm_native_library *library,
                            wm_error *error) {
    wm_arena arena = {0};
    wm_workspace work;
    wm_bytes code = {0};
    wm_status status = wm_workspace_open(&arena, &work, error);
    if (status == WM_OK) {
        status = compile_in(&arena, work.path, source, wide, &code, error);
        wm_workspace_close(&work);
    }
    if (status == WM_OK) {
        wm_toolkit_keep(&arena, key_of(source, wide), "so", code.data, code.size);
        status = load(code, library, error);
    }
    wm_arena_free(&arena);
    return status;
}

void wm_native_close(const wm_native_library *library) {
    if (library->handle != NULL) {
        dlclose(library->handle);
        close(library->file);
    }
}
