/* A config, and the files round it, as they stood at a git revision. */
#ifndef WM_GATE_REVISION_H
#define WM_GATE_REVISION_H

#include "base/arena.h"

typedef struct {
    const char *root; /* of the work tree */
    const char *commit;
    const char *prefix; /* the config's folder, from there */
    const char *work;   /* that the revision's files are under */
    const char *config; /* its path there */
} wm_revision;

/* Finds the revision in the repository that holds `config`. */
wm_status wm_revision_find(wm_arena *arena, const char *config, const char *name,
                           wm_revision *revision, wm_error *error);

/* Writes its files under the folder `work`, unless they are there; also those of each submodule
 * whose commit is at hand. Where the revision lacks the config, today's is used. The repository's
 * work tree, index and references stay untouched. */
wm_status wm_revision_export(wm_arena *arena, const char *config, const char *work,
                             wm_revision *revision, wm_error *error);

/* Where a file of the work tree lies among the revision's; one outside it stays where it is. */
void wm_revision_path(wm_arena *arena, const wm_revision *revision, const char *path,
                      const char **exported);

typedef enum {
    WM_PLACE_APART,   /* in the revision's files, or outside the repository */
    WM_PLACE_IGNORED, /* in the work tree, where git ignores it */
    WM_PLACE_WORK_TREE
} wm_place;

/* Where a path leads, through any links. */
wm_status wm_revision_place(wm_arena *arena, const wm_revision *revision, const char *path,
                            wm_place *place, wm_error *error);

#endif
