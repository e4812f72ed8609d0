#include "stats/ratio.h"

#include <math.h>

/* The regularised incomplete beta function by its hypergeometric series, for x up to a half. */
static double incomplete_beta(double x, double a, double b) {
    double term = 1;
    double sum = 1;
    for (uint32_t n = 0; term > 1e-16 * sum && sum < 1e290; n++) {
        term *= x * (a + b + n) / (a + 1 + n);
        sum += term;
    }
    int sign = 0;
    const double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
    return sum < 1e290 ? exp(a * log(x) + b * log1p(-x) - log_beta + log(sum / a)) : 1;
}

static double student_tail(double t, double freedom) {
    const double x = freedom / (freedom + t * t);
    return x <= 0.5 ? incomplete_beta(x, freedom / 2, 0.5) / 2
                    : (1 - incomplete_beta(1 - x, 0.5, freedom / 2)) / 2;
}

double wm_student_quantile(double tail, double freedom) {
    double low = 0;
    double high = 1;
    while (high < 1e15 && student_tail(high, freedom) > tail) {
        low = high;
        high *= 2;
    }
    while (high - low > 1e-9 * high) {
        const double middle = (low + high) / 2;
        *(student_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return high;
}

typedef struct {
    double mean;
    double variance;
} moments;

/* Of log(top[i] / bottom[i]); `bottom` may be NULL. */
static moments log_moments(const double *top, const double *bottom, size_t count) {
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = log(bottom == NULL ? top[i] : top[i] / bottom[i]);
        const double step = value - mean;
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    return (moments){count > 0 ? mean : (double)NAN,
                     count > 1 ? squares / (double)(count - 1) : (double)NAN};
}

static wm_interval interval(double mean, double variance_of_mean, double freedom, double tail) {
    const double reach = variance_of_mean > 0
                             ? wm_student_quantile(tail, freedom) * sqrt(variance_of_mean)
                             : variance_of_mean;
    return (wm_interval){exp(mean), exp(mean - reach), exp(mean + reach)};
}

wm_interval wm_ratio_paired(const double *top, const double *bottom, size_t count, double tail) {
    const moments logs = log_moments(top, bottom, count);
    return interval(logs.mean, logs.variance / (double)count, (double)count - 1, tail);
}

wm_interval wm_ratio_unpaired(const double *top, size_t top_count, const double *bottom,
                              size_t bottom_count, double tail) {
    const moments above = log_moments(top, NULL, top_count);
    const moments below = log_moments(bottom, NULL, bottom_count);
    const double m = (double)top_count;
    const double n = (double)bottom_count;
    if (top_count == 1 || bottom_count == 1) {
        return interval(above.mean - below.mean,
                        (top_count == 1 ? below : above).variance * (1 / m + 1 / n), m + n - 2,
                        tail);
    }
    const double a = above.variance / m;
    const double b = below.variance / n;
    return interval(above.mean - below.mean, a + b,
                    (a + b) * (a + b) / (a * a / (m - 1) + b * b / (n - 1)), tail);
}
