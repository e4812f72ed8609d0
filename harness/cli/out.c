/* --out replaces only a file of the kind that it writes. */
#include "cli/common.h"
#include "result/write.h"

#include <fnmatch.h>
#include <sys/stat.h>

enum {
    HEAD_BYTES = 4096
};

static const struct {
    const char *noun;
    const char *head; /* a glob */
} kinds[] = {[WM_OUT_RESULTS] = {"result file",
                                 "{*([[:space:]])\"format\":*([[:space:]])\"" WM_RESULT_FORMAT
                                 "\"*"},
             [WM_OUT_REPORT] = {"report", "<!DOCTYPE html>*<title>warpmark report</title>*"},
             [WM_OUT_PTX] = {"PTX file", "?(*\n).version *.target *"},
             [WM_OUT_CARD] = {"calibrated card's file",
                              "{*([[:space:]])\"description\": \"calibrated from *"},
             [WM_OUT_PLAN] = {"plan", "id,lower,upper,size,?(alignment,)offset*"}};

wm_status wm_cli_prepare_out(const char *path, wm_out_kind kind, bool *replaces, wm_error *error) {
    struct stat facts;
    char head[HEAD_BYTES] = "";
    WM_TRY(wm_file_prepare_target(path, error));
    const bool taken = stat(path, &facts) == 0 && !wm_path_is_stream(path) && facts.st_size > 0;
    if (replaces != NULL) {
        *replaces = taken;
    }
    if (!taken) {
        return WM_OK;
    }
    FILE *file = fopen(path, "rbe");
    if (file != NULL) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    return fnmatch(kinds[kind].head, head, FNM_EXTMATCH) == 0
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT,
                         "%s: --out names a file that is no %s, which would be lost; remove it, or "
                         "name another",
                         path, kinds[kind].noun);
}
