/* Which commit of the user's repository a run is of. */
#ifndef WM_RUN_SUBJECT_H
#define WM_RUN_SUBJECT_H

#include "base/json.h"

/* The `run.subject` of a revision, or with NULL of the work tree, in the repository that holds
 * `folder`. A new reference, which is null outside a repository; NULL when memory runs out. */
json_t *wm_subject_of(const char *folder, const char *revision);

#endif
