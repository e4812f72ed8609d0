#include "compare/revision.h"

#include "base/limits.h"
#include "base/process.h"

#include <string.h>
#include <unistd.h>

/* Gives the first line of git's output. */
static wm_status git(wm_arena *arena, const char *folder, const char *const *arguments,
                     const char **line, wm_error *error) {
    wm_process_result result;
    WM_TRY(wm_process_run(arena, folder, arguments, &result, error));
    result.output.data[strcspn(result.output.data, "\n")] = '\0';
    *line = result.output.data;
    if (result.exit_code != 0) {
        return WM_FAIL(error, result.exit_code == 127 ? WM_ENVIRONMENT : WM_BAD_INPUT, "%.*s",
                       (int)strcspn(result.errors.data, "\n"), result.errors.data);
    }
    return WM_OK;
}

#define GIT(folder, line, ...)                                                                     \
    git(arena, folder, (const char *const[]){__VA_ARGS__, NULL}, line, error)

static wm_status copy_config(wm_arena *arena, const char *config, const char *exported,
                             wm_error *error) {
    const char *folder = wm_path_folder(arena, exported);
    wm_bytes text;
    WM_NEED(folder, error);
    WM_TRY(wm_file_read(arena, config, WM_LIMIT_JSON_BYTES, &text, error));
    WM_TRY(wm_folder_make(folder, error));
    return wm_file_replace(exported, text.data, text.size, error);
}

wm_status wm_revision_export(wm_arena *arena, const char *config, const char *revision,
                             const char *work, const char **exported, wm_error *error) {
    const char *folder = wm_path_folder(arena, config);
    const char *wanted = wm_arena_format(arena, "%s^{commit}", revision);
    const char *index = wm_arena_format(arena, "GIT_INDEX_FILE=%s/index", work);
    const char *target = wm_arena_format(arena, "--prefix=%s/tree/", work);
    const char *root = NULL;
    const char *prefix = NULL;
    const char *commit = NULL;
    const char *unused = NULL;
    if (folder == NULL || wanted == NULL || index == NULL || target == NULL) {
        return WM_NO_MEMORY(error);
    }
    WM_TRY_AT(GIT(folder, &root, "git", "rev-parse", "--show-toplevel"), error,
              "%s must be in a git repository", config);
    WM_TRY(GIT(folder, &prefix, "git", "rev-parse", "--show-prefix"));
    WM_TRY_AT(GIT(root, &commit, "git", "rev-parse", "--verify", "--end-of-options", wanted), error,
              "--base: no revision \"%s\" (a shallow clone may lack it)", revision);
    /* An index of our own keeps git from touching the user's. */
    WM_TRY(GIT(root, &unused, "env", index, "git", "read-tree", "--no-sparse-checkout", commit));
    WM_TRY(GIT(root, &unused, "env", index, "git", "checkout-index", "--all", target));
    WM_NEED(*exported = wm_arena_format(arena, "%s/tree/%s%s", work, prefix, wm_path_name(config)),
            error);
    return access(*exported, F_OK) == 0 ? WM_OK : copy_config(arena, config, *exported, error);
}
