/* What the paper claims, and what we aim at. */
#include "suites/registry.h"

static const wm_claim papers[] = {
    {"scratchpad/*", "Moazeni et al.: colouring saves up to 37% of the time", WM_TIME_SAVED, 0.37,
     .before = "separate", .after = "coloured"},
    {0},
};

static const wm_claim targets[] = {
    {0},
};

const wm_suite_claims wm_scratchpad_claims = {papers, targets};
