#include "compile/disassemble.h"

#include "base/workspace.h"
#include "compile/toolkit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ENTRY_ELF = 2
};

typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t header_bytes;
    uint64_t bytes;
} fatbin_header;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t unused[3];
    uint32_t arch;
} fatbin_entry;

wm_status wm_disassembler_find(wm_arena *arena, const char **path, wm_error *error) {
    const char *given = getenv("NVDISASM");
    if (given != NULL && given[0] != '\0') {
        char *real = NULL;
        WM_NEW(arena, real, PATH_MAX, error);
        *path = realpath(given, real);
        return *path != NULL && access(*path, X_OK) == 0
                   ? WM_OK
                   : WM_FAIL(error, WM_SKIPPED, "there is no nvdisasm where $NVDISASM says");
    }
    wm_toolkit toolkit;
    char program[PATH_MAX] = "";
    wm_toolkit_find(arena, &toolkit);
    const char *own =
        wm_path_folder(arena, realpath("/proc/self/exe", program) != NULL ? program : ".");
    char *rest = wm_arena_format(arena, "%s:%s:%s/../.toolkit/bin:%s/../lib/warpmark",
                                 toolkit.folder != NULL ? toolkit.folder : "",
                                 getenv("PATH") != NULL ? getenv("PATH") : "", own, own);
    while (rest != NULL) {
        *path = wm_arena_format(arena, "%s/nvdisasm", strsep(&rest, ":"));
        if (**path == '/' && access(*path, X_OK) == 0) {
            return WM_OK;
        }
    }
    return WM_FAIL(error, WM_SKIPPED,
                   "nvdisasm is not installed; `make setup` installs it, or set $NVDISASM");
}

wm_cubin wm_cubin_of(const void *binary, uint32_t arch) {
    if (binary == NULL || strncmp(binary, "\x50\xed\x55\xba", 4) != 0) {
        return (wm_cubin){0};
    }
    fatbin_header header;
    memcpy(&header, binary, sizeof header);
    const char *entries = (const char *)binary + header.header_bytes;
    for (uint64_t at = 0; at < header.bytes;) {
        fatbin_entry entry;
        memcpy(&entry, entries + at, sizeof entry);
        if (entry.kind == ENTRY_ELF && entry.arch == arch) {
            return (wm_cubin){entries + at + entry.header_bytes, entry.bytes};
        }
        at += entry.header_bytes + entry.bytes;
    }
    return (wm_cubin){0};
}

static wm_status run_in(wm_arena *arena, const char *work, const char *program, wm_cubin cubin,
                        char **text, wm_error *error) {
    const char *path = wm_path_join(arena, work, "kernel.cubin");
    const char *const arguments[] = {program,
                                     "--print-code",
                                     "--print-line-info-ptx",
                                     "--print-instruction-encoding",
                                     "--no-dataflow",
                                     "kernel.cubin",
                                     NULL};
    wm_process_result result;
    WM_TRY(wm_file_replace(path, cubin.data, cubin.size, error));
    WM_TRY(wm_process_run(arena, work, arguments, &result, error));
    *text = result.output.data;
    if (result.exit_code == 0) {
        return WM_OK;
    }
    wm_error_set(error, "nvdisasm failed with status %d%s%.*s", result.exit_code,
                 result.errors.size > 0 ? ": " : "", (int)strcspn(result.errors.data, "\n"),
                 result.errors.data);
    WM_TRY(wm_workspace_check_room(work, error));
    return WM_SKIPPED;
}

wm_status wm_disassemble(wm_arena *arena, const char *program, wm_cubin cubin, char **text,
                         wm_error *error) {
    wm_workspace work;
    WM_TRY(wm_workspace_open(arena, &work, error));
    const wm_status status = run_in(arena, work.path, program, cubin, text, error);
    wm_workspace_close(&work);
    return status;
}
