#include "base/git.h"

#include "base/process.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

/* A hook is given GIT_DIR alone, with which git would take any folder for the work tree's root. */
wm_status wm_git(const wm_repository *at, const char *const *words, wm_bytes *output) {
    const bool located = at->own && getenv("GIT_WORK_TREE") != NULL;
    const char *const plain[] = {"env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_COMMON_DIR"};
    const char **arguments = NULL;
    size_t count = 0;
    wm_process_result result;
    for (size_t i = 0; i < (located ? 1 : WM_COUNT(plain)); i++) {
        WM_PUSH(at->arena, arguments, count, plain[i]);
    }
    WM_PUSH(at->arena, arguments, count, at->index == NULL ? "-uGIT_INDEX_FILE" : at->index);
    WM_PUSH(at->arena, arguments, count, "git");
    do {
        WM_PUSH(at->arena, arguments, count, *words);
    } while (*words++ != NULL);
    WM_TRY(wm_process_run(at->arena, at->folder, arguments, &result, at->error));
    *output = result.output;
    if (output->size > 0 && output->data[output->size - 1] == '\n') {
        output->data[--output->size] = '\0';
    }
    if (result.exit_code != 0) {
        return WM_FAIL(at->error, result.exit_code == 127 ? WM_ENVIRONMENT : WM_BAD_INPUT, "%.*s",
                       (int)strcspn(result.errors.data, "\n"), result.errors.data);
    }
    return WM_OK;
}
