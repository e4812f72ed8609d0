#include "compare/revision.h"

#include "base/json.h"
#include "base/limits.h"
#include "base/process.h"

#include <limits.h>
#include <stdlib.h>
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

/* A string of the config that leads into the work tree, by name or through a link; or NULL. */
static const char *leads_back(wm_arena *arena, json_t *value, const char *folder,
                              const char *inside, const char *work) {
    const char *text = json_string_value(value);
    const char *path = text == NULL ? NULL : wm_path_join(arena, folder, text);
    char real[PATH_MAX];
    if (path != NULL) {
        const bool linked = realpath(path, real) != NULL &&
                            strncmp(real, inside, strlen(inside)) == 0 &&
                            strstr(real, wm_path_name(work)) == NULL;
        return linked || strstr(text, inside) != NULL ? text : NULL;
    }
    const char *found = NULL;
    const char *key = NULL;
    json_t *item = NULL;
    for (size_t i = 0; i < json_array_size(value) && found == NULL; i++) {
        found = leads_back(arena, json_array_get(value, i), folder, inside, work);
    }
    json_object_foreach (value, key, item) {
        const bool of_code = json_is_array(item) || strcmp(key, "source") == 0;
        found = found == NULL && of_code ? leads_back(arena, item, folder, inside, work) : found;
    }
    return found;
}

/* Otherwise the gate would compare the work tree with itself, and pass. */
static wm_status check_apart(wm_arena *arena, const char *exported, const char *root,
                             const char *work, wm_error *error) {
    const char *folder = wm_path_folder(arena, exported);
    const char *inside = wm_arena_format(arena, "%s/", root);
    json_t *document = NULL;
    if (folder == NULL || inside == NULL) {
        return WM_NO_MEMORY(error);
    }
    WM_TRY(wm_json_load(exported, WM_LIMIT_JSON_BYTES, &document, error));
    const char *found = leads_back(arena, document, folder, inside, work);
    const wm_status status = found == NULL ? WM_OK
                                           : WM_FAIL(error, WM_BAD_INPUT,
                                                     "%s: \"%s\" leads into the work tree at every "
                                                     "revision; use a path relative to the config",
                                                     wm_path_name(exported), found);
    json_decref(document);
    return status;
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
    WM_TRY(access(*exported, F_OK) == 0 ? WM_OK : copy_config(arena, config, *exported, error));
    return check_apart(arena, *exported, root, work, error);
}
