/* A config as it stood at a git revision. */
#ifndef WM_COMPARE_REVISION_H
#define WM_COMPARE_REVISION_H

#include "base/arena.h"

/* Writes the files of the revision, from the repository that holds `config`, under the empty folder
 * `work`, and gives the config's path there. Where the revision lacks the config, today's is used.
 * The repository's work tree, index and references stay untouched. */
wm_status wm_revision_export(wm_arena *arena, const char *config, const char *revision,
                             const char *work, const char **exported, wm_error *error);

#endif
