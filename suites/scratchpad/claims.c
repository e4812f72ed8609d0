/* What the paper claims, and what we aim at. */
#include "suites/registry.h"

static const wm_claim papers[] = {
    {"scratchpad/*", "Moazeni et al.: colouring saves up to 37% of the time", WM_TIME_SAVED, 0.37,
     .before = "separate", .after = "coloured", .up_to = true},
    {0},
};

static const wm_claim targets[] = {
    {"scratchpad/denoise", "60% of copy bandwidth", WM_COPY_SHARE, 0.6, .params = "size=6144"},
    {"scratchpad/edges", "60% of copy bandwidth", WM_COPY_SHARE, 0.6, .params = "size=6144"},
    {"scratchpad/register", "60% of copy bandwidth", WM_COPY_SHARE, 0.6, .params = "size=6144"},
    {"scratchpad/volume", "colouring saves 20% of the time", WM_TIME_SAVED, 0.2,
     .params = "size=512 slices=256", .after = "coloured"},
    {0},
};

const wm_suite_claims wm_scratchpad_claims = {papers, targets};
