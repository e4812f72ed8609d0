/* How well estimates agree with published times. */
#ifndef WM_TESTS_VALIDATION_SCORES_H
#define WM_TESTS_VALIDATION_SCORES_H

#include "model/estimate.h"
#include "tests/validation/experiment.h"

typedef struct {
    size_t row;     /* of its table */
    double seconds; /* as published */
    outcome made;
} point;

typedef struct {
    const space *of;
    const wm_card *card;
    table rows;
    point *points;
    size_t count;
} survey;

typedef struct {
    double hits;
    double total;
} share;

static inline void share_add(share *to, bool hit) {
    to->hits += hit;
    to->total++;
}

static inline double share_of(share counted) {
    return counted.hits / counted.total;
}

/* All but the correlation add up over surveys. */
typedef struct {
    double correlation; /* Spearman's */
    share ordered;      /* of pairs over 20% apart */
    share scaled_error; /* after the survey's own factor */
    share error;
    share in_range;
    share slowdowns; /* of one parameter and over 20%, that the default gate fails */
    share speedups;
    share ties; /* changes of one parameter that were measured within 2% */
} score;

/* Adds to all of `total` but its correlation, which it sets. */
void score_survey(const survey *of, wm_overlaps overlaps, score *total);

/* Those with the least error, before and after each survey's factor together, on one family;
 * FAMILIES for all. */
wm_overlaps fit_overlaps(const survey *surveys, size_t count, family on);

#endif
