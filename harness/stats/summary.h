/* Order statistics of timings. */
#ifndef WM_STATS_SUMMARY_H
#define WM_STATS_SUMMARY_H

#include "base/arena.h"

/* NaN is unknown. */
typedef struct {
    double value;
    double low;
    double high;
} wm_interval;

/* Samples taken one after another, and so correlated. */
typedef struct {
    double *samples;
    size_t count;
    double sm_clock;      /* in hertz; NaN if unknown */
    const char *throttle; /* why the clock was held down, or NULL */
} wm_round;

typedef struct {
    wm_interval median; /* of the rounds' medians, with its 95% interval */
    /* The rest describe all the samples together. */
    double mean;
    double deviation;
    double min;
    double p5;
    double q1;
    double q3;
    double p95;
    double max;
    double mad;
    size_t outliers; /* more than 1.5 interquartile ranges outside the quartiles */
} wm_summary;

void wm_sort(double *values, size_t count);

/* Of sorted values, interpolating between neighbours; NaN of none. */
double wm_quantile(const double *sorted, size_t count, double share);

/* Sorts the values. The interval covers at least 95% whatever their distribution; it is unknown for
 * fewer than six. */
wm_interval wm_median_interval(double *values, size_t count);

/* Each round's median, in a new array in the arena. */
wm_status wm_round_medians(wm_arena *arena, const wm_round *rounds, size_t count, double **medians,
                           wm_error *error);

wm_status wm_summarise(const wm_round *rounds, size_t count, wm_summary *summary, wm_error *error);

#endif
