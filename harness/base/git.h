/* Asks git, without a shell. */
#ifndef WM_BASE_GIT_H
#define WM_BASE_GIT_H

#include "base/file.h"

typedef struct {
    wm_arena *arena;
    const char *folder;
    const char *index; /* "GIT_INDEX_FILE=PATH"; NULL for the repository's own */
    bool own;          /* GIT_DIR and GIT_WORK_TREE, where both are set, speak of it */
    wm_error *error;
} wm_repository;

/* Gives the output without its last line break. `words` ends with NULL. WM_BAD_INPUT with git's
 * first line if it refuses, and WM_ENVIRONMENT if there is no git. */
wm_status wm_git(const wm_repository *at, const char *const *words, wm_bytes *output);

#define WM_GIT(at, output, ...) wm_git(at, (const char *const[]){__VA_ARGS__, NULL}, output)

#endif
