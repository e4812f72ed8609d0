/* Published times, each beside its estimate. */
#ifndef WM_TESTS_VALIDATION_READINGS_H
#define WM_TESTS_VALIDATION_READINGS_H

#include "model/estimate.h"

#include <stdio.h>

typedef struct {
    const char *name;
    const char *card;
    double seconds;
    wm_prediction predicted;
    bool known; /* a constant was set from it */
} reading;

typedef struct {
    reading *items;
    size_t count;
} readings;

typedef struct {
    size_t count;
    double mean_error;
    double worst; /* a factor, as the next is */
    double median_range;
    double in_range;
} agreement;

/* Of those on one card, or with NULL on all. */
agreement readings_agreement(const readings *all, const char *card, bool with_known);

/* The factor by which the ratio of two neighbours is furthest off. */
double readings_worst_step(const readings *ladder);

/* For each bound: its rows, and the factor that holds nine in ten. */
void readings_print_doubts(const readings *all);
void readings_write(FILE *details, const readings *all);

#endif
