#include "gate/revision.h"

#include "base/git.h"
#include "base/limits.h"
#include "base/workspace.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wm_status export_tree(const wm_repository *at, const char *commit, const char *target);

/* An entry of `git ls-tree` is "160000 commit HASH\tPATH". A submodule that is not checked out, or
 * lacks the commit, stays empty: the config may not need it. */
static wm_status export_submodule(const wm_repository *parent, char *entry, const char *target) {
    const char *commit = strsep(&entry, "\t") + strlen("160000 commit ");
    const wm_repository at = {parent->arena, wm_path_join(parent->arena, parent->folder, entry),
                              parent->index, false, parent->error};
    const char *inner = wm_path_join(at.arena, target, entry);
    wm_bytes unused;
    if (access(at.folder, F_OK) != 0) {
        return WM_OK;
    }
    const wm_status status = WM_GIT(&at, &unused, "cat-file", "-e", commit);
    if (status != WM_OK) {
        return status == WM_BAD_INPUT ? WM_OK : status;
    }
    return export_tree(&at, commit, inner);
}

static wm_status export_tree(const wm_repository *at, const char *commit, const char *target) {
    const char *prefix = wm_arena_format(at->arena, "--prefix=%s/", target);
    wm_bytes list;
    unlink(strchr(at->index, '=') + 1);
    WM_TRY(
        WM_GIT(at, &list, "read-tree", "--no-sparse-checkout", "--no-recurse-submodules", commit));
    WM_TRY(WM_GIT(at, &list, "checkout-index", "--all", prefix));
    WM_TRY(WM_GIT(at, &list, "ls-tree", "-r", "-z", commit));
    for (char *entry = list.data, *next = NULL; entry < list.data + list.size; entry = next) {
        next = entry + strlen(entry) + 1;
        if (strncmp(entry, "160000 ", strlen("160000 ")) == 0) {
            WM_TRY(export_submodule(at, entry, target));
        }
    }
    return WM_OK;
}

static wm_status copy_config(wm_arena *arena, const char *config, const char *exported,
                             wm_error *error) {
    wm_bytes text;
    WM_TRY(wm_file_read(arena, config, WM_LIMIT_JSON_BYTES, &text, error));
    WM_TRY(wm_file_prepare_target(exported, error));
    return wm_file_replace(exported, text.data, text.size, error);
}

wm_status wm_revision_find(wm_arena *arena, const char *config, const char *name,
                           wm_revision *revision, wm_error *error) {
    wm_repository at = {arena, wm_path_folder(arena, config), NULL, true, error};
    const char *wanted = wm_arena_format(arena, "%s^{commit}", name);
    wm_bytes root;
    wm_bytes prefix;
    wm_bytes commit;
    WM_TRY_AT(WM_GIT(&at, &root, "rev-parse", "--show-toplevel"), error,
              "%s must be in a git repository",
              strcmp(config, "./.") == 0 ? "the working folder" : config);
    WM_TRY(WM_GIT(&at, &prefix, "rev-parse", "--show-prefix"));
    at.folder = root.data;
    WM_TRY_AT(WM_GIT(&at, &commit, "rev-parse", "--verify", "--end-of-options", wanted), error,
              "--base: no revision \"%s\" (a shallow clone may lack it)", name);
    *revision = (wm_revision){root.data, commit.data, prefix.data};
    return WM_OK;
}

wm_status wm_revision_export(wm_arena *arena, const char *config, const char *work,
                             wm_revision *revision, wm_error *error) {
    /* An index of our own keeps git from touching the user's. */
    const wm_repository at = {arena, revision->root,
                              wm_arena_format(arena, "GIT_INDEX_FILE=%s/index", work), true, error};
    const char *tree = wm_path_join(arena, work, "tree");
    const char *draft = wm_path_join(arena, work, "draft");
    const char *borrowed = wm_path_join(arena, work, "borrowed");
    revision->work = work;
    revision->config =
        wm_arena_format(arena, "%s/%s%s", tree, revision->prefix, wm_path_name(config));
    if (access(tree, F_OK) != 0) {
        wm_folder_remove(draft);
        const wm_status status = export_tree(&at, revision->commit, draft);
        if (status != WM_OK) {
            WM_TRY(wm_workspace_check_room(work, error));
            return status;
        }
        rename(draft, tree);
    }
    WM_TRY(wm_folder_make(wm_path_folder(arena, revision->config), error));
    if (access(revision->config, F_OK) == 0 && access(borrowed, F_OK) != 0) {
        return WM_OK;
    }
    WM_TRY(wm_file_replace(borrowed, "", 0, error));
    return copy_config(arena, config, revision->config, error);
}

static bool is_under(const char *path, const char *folder) {
    char real[PATH_MAX];
    return realpath(folder, real) != NULL && strncmp(path, real, strlen(real)) == 0 &&
           path[strlen(real)] == '/';
}

void wm_revision_path(wm_arena *arena, const wm_revision *revision, const char *path,
                      const char **exported) {
    char real[PATH_MAX];
    *exported = path;
    if (realpath(path, real) != NULL && is_under(real, revision->root)) {
        *exported =
            wm_arena_format(arena, "%s/tree%s", revision->work, real + strlen(revision->root));
    }
}

wm_status wm_revision_place(wm_arena *arena, const wm_revision *revision, const char *path,
                            wm_place *place, wm_error *error) {
    char real[PATH_MAX];
    wm_bytes unused;
    *place = WM_PLACE_APART;
    if (realpath(path, real) == NULL || !is_under(real, revision->root) ||
        is_under(real, revision->work)) {
        return WM_OK;
    }
    const wm_repository at = {arena, revision->root, NULL, true, error};
    const wm_status status = WM_GIT(&at, &unused, "check-ignore", "--", real);
    *place = status == WM_OK ? WM_PLACE_IGNORED : WM_PLACE_WORK_TREE;
    return status == WM_BAD_INPUT ? WM_OK : status;
}
