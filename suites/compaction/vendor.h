/* Finds the optional CUB library. */
#ifndef WM_SUITES_COMPACTION_VENDOR_H
#define WM_SUITES_COMPACTION_VENDOR_H

#include "base/error.h"
#include "kernels/compaction/vendor/cub_select.h"

/* Looks beside the file `program`, and then in ../lib/warpmark from there. WM_SKIPPED if it is in
 * neither place or does not load. The library stays loaded until the process ends. */
wm_status wm_vendor_load(const char *program, wm_cub_select_function **select, wm_error *error);

#endif
