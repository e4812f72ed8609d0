/* A user's own kernels as a workload: a config's entry with "source". */
#ifndef WM_RUN_OWN_OWN_H
#define WM_RUN_OWN_OWN_H

#include "base/json.h"
#include "compile/builds.h"
#include "run/workload.h"

/* The keys that such an entry may have; ends with NULL. */
extern const char *const wm_own_keys[];

/* Whether an entry is of this kind. */
bool wm_own_is_entry(const json_t *entry);

/* The workload lives in the arena, and borrows `entry` and `folder`, which its paths are relative
 * to. A message starts with the place inside the entry. */
wm_status wm_own_workload(wm_arena *arena, json_t *entry, const char *folder, wm_builds *builds,
                          const wm_workload **workload, wm_error *error);

#endif
