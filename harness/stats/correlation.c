#include "stats/correlation.h"

#include <math.h>

#define NORMAL_QUANTILE 1.959964 /* of 97.5% */

/* Twice its distance from the middle rank. */
static double centred_rank(const double *values, size_t count, size_t index) {
    double rank = 0;
    for (size_t i = 0; i < count; i++) {
        rank += (values[i] < values[index]) - (values[i] > values[index]);
    }
    return rank;
}

/* The interval is by Fisher's transform, with Bonett and Wright's variance for ranks. */
wm_interval wm_rank_correlation(const double *x, const double *y, size_t count) {
    double xy = 0;
    double xx = 0;
    double yy = 0;
    for (size_t i = 0; i < count; i++) {
        const double a = centred_rank(x, count, i);
        const double b = centred_rank(y, count, i);
        xy += a * b;
        xx += a * a;
        yy += b * b;
    }
    const double value = xy / sqrt(xx * yy);
    const double reach =
        count < 4 ? (double)NAN
                  : NORMAL_QUANTILE * sqrt((1 + value * value / 2) / (double)(count - 3));
    return (wm_interval){value, tanh(atanh(value) - reach), tanh(atanh(value) + reach)};
}
