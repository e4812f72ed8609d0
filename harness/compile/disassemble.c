#include "compile/disassemble.h"

#include "base/workspace.h"
#include "compile/toolkit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
