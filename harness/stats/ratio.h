/* Ratios of positive measurements, with Student's t on their logarithms. */
#ifndef WM_STATS_RATIO_H
#define WM_STATS_RATIO_H

#include "stats/summary.h"

/* The t that is exceeded with probability `tail`. */
double wm_student_quantile(double tail, double freedom);

/* The geometric mean of top[i] / bottom[i]. Each end of the interval errs with probability `tail`;
 * it is unknown for a single pair. */
wm_interval wm_ratio_paired(const double *top, const double *bottom, size_t count, double tail);

/* The ratio of two independent sets' geometric means, by Welch's method. Where one set is a single
 * value, the other's spread stands for both. */
wm_interval wm_ratio_unpaired(const double *top, size_t top_count, const double *bottom,
                              size_t bottom_count, double tail);

#endif
