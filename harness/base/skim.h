/* Reads a large JSON file without the members that the caller has no use for. */
#ifndef WM_BASE_SKIM_H
#define WM_BASE_SKIM_H

#include "base/json.h"

/* As wm_json_load. In objects that lie `depth` brackets deep, a member whose key is in `left_out`
 * and whose value has brackets becomes null, unchecked. A key that starts with a dot is looked for
 * one bracket deeper. The list ends with NULL. */
wm_status wm_json_skim(const char *path, uint64_t limit, int depth, const char *const *left_out,
                       json_t **document, wm_error *error);

#endif
