/* What the paper claims, and what we aim at. */
#include "suites/registry.h"

static const wm_claim papers[] = {
    {"coalescing/*", "Kim et al.: coalescing bears on cache use (ours: sectors saved)",
     WM_SECTORS_SAVED, NAN, .counted = true},
    {0},
};

static const wm_claim targets[] = {
    {"coalescing/copy", "98% of copy bandwidth", WM_COPY_SHARE, 0.98, .params = "size=134217728"},
    {"coalescing/transpose", "90% of copy bandwidth", WM_COPY_SHARE, 0.90, .params = "size=8192"},
    {0},
};

const wm_suite_claims wm_coalescing_claims = {papers, targets};
