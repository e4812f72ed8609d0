/* The published readings of the machine itself: its instruction counter, streams and L1. */
#ifndef WM_TESTS_VALIDATION_MACHINE_H
#define WM_TESTS_VALIDATION_MACHINE_H

#include "tests/validation/scores.h"

typedef struct {
    const char *corpus;
    const char *folder; /* that keeps outcomes, and gets a file of details */
    FILE *details;
} places;

/* Of the survey's rows that have the counter, those within 5% of it. */
share check_instructions(const survey *of, FILE *details);
/* Each gives the share of every `step`th row within 15%. */
wm_status check_streams(wm_arena *arena, const places *at, size_t step, share *within,
                        wm_error *error);
wm_status check_l1(wm_arena *arena, const places *at, size_t step, share *within, wm_error *error);

#endif
