/* What it takes to repeat a run, as the "run" of a result file. */
#ifndef WM_RUN_PROVENANCE_H
#define WM_RUN_PROVENANCE_H

#include "run/config/config.h"

/* A new reference, or NULL when memory runs out. `arguments` ends with NULL. */
json_t *wm_provenance_run(const wm_config *config, const char *const *arguments);

/* Calls `tell` for each fact about the build, the host or a device that differs between an earlier
 * result file and now. */
void wm_provenance_differences(const json_t *earlier, const json_t *run, const json_t *devices,
                               void (*tell)(const char *fact, const char *before, const char *now));

#endif
