/* The published readings of the machine itself: its instruction counter, streams and L1. */
#ifndef WM_TESTS_VALIDATION_MACHINE_H
#define WM_TESTS_VALIDATION_MACHINE_H

#include "tests/validation/readings.h"
#include "tests/validation/scores.h"

typedef struct {
    const char *corpus;
    const char *folder; /* that keeps outcomes, and gets a file of details */
    FILE *details;
} places;

/* Of the survey's rows that have the counter, those within 5% of it. */
share check_instructions(const survey *of, FILE *details);
/* Rank correlations of the static profile with the share of loaded sectors that L2 was not asked
 * for. */
typedef struct {
    size_t count;
    double hit_rate;
    double degree; /* of coalescing */
} hit_agreement;

hit_agreement check_hits(const survey *of, FILE *details);

/* Its rank correlation once each estimate is scaled to the instructions that the published build
 * ran. */
double check_order_by_counter(const survey *of);
/* Each gives the share of every `step`th row within 15%. */
wm_status check_streams(wm_arena *arena, const places *at, size_t step, share *within,
                        wm_error *error);
wm_status check_l1(wm_arena *arena, const places *at, size_t step, share *within, wm_error *error);

#endif
