/* What the paper claims, and what we aim at. */
#include "suites/coalescing/common.h"

static const wm_claim papers[] = {
    {"coalescing/*", "Kim et al.: the static profile correlates with L1 use", WM_CORRELATION, NAN,
     .metric = WM_STATIC_L1_METRIC},
    {0},
};

static const wm_claim targets[] = {
    {"coalescing/copy", "98% of copy bandwidth", WM_COPY_SHARE, 0.98, .params = "size=134217728"},
    {"coalescing/transpose", "90% of copy bandwidth", WM_COPY_SHARE, 0.90, .params = "size=8192"},
    {0},
};

const wm_suite_claims wm_coalescing_claims = {papers, targets};
