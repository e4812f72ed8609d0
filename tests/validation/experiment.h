/* Runs one launch through the estimator, as a case at a GPU's size does. */
#ifndef WM_TESTS_VALIDATION_EXPERIMENT_H
#define WM_TESTS_VALIDATION_EXPERIMENT_H

#include "locality/figures.h"
#include "model/demand.h"
#include "tests/validation/spaces.h"

/* It holds no pointers, so that it can be kept in a file. */
typedef struct {
    bool ran; /* false if the card cannot launch our kernel in this shape */
    wm_demand demand;
    wm_resources resources;
    wm_locality_figures locality; /* these two if it is profiled */
    double loaded_sectors;
} outcome;

/* An outcome that `folder` already holds is not made again. */
wm_status experiment_run(const char *folder, const experiment *wanted, const wm_card *card,
                         outcome *made, wm_error *error);

#endif
