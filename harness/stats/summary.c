#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

void wm_sort(double *values, size_t count) {
    if (count > 1) {
        qsort(values, count, sizeof *values, ascending);
    }
}

double wm_quantile(const double *sorted, size_t count, double share) {
    if (count == 0) {
        return NAN;
    }
    const double place = share * (double)(count - 1);
    const size_t below = (size_t)place;
    return below + 1 >= count
               ? sorted[below]
               : sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

/* The largest k for which fewer than k of `count` values fall below the true median at most 2.5% of
 * the time. */
static size_t tail_rank(size_t count) {
    const double n = (double)count;
    double log_chance = -n * M_LN2;
    double tail = exp(log_chance);
    size_t rank = 0;
    while (tail <= 0.025) {
        rank++;
        log_chance += log((n - (double)rank + 1) / (double)rank);
        tail += exp(log_chance);
    }
    return rank;
}

wm_interval wm_median_interval(double *values, size_t count) {
    wm_sort(values, count);
    const size_t rank = tail_rank(count);
    const double median = wm_quantile(values, count, 0.5);
    return rank == 0 ? (wm_interval){median, NAN, NAN}
                     : (wm_interval){median, values[rank - 1], values[count - rank]};
}

/* All the samples in one array, each round's sorted. */
static wm_status pool(wm_arena *arena, const wm_round *rounds, size_t count, double **samples,
                      size_t *total, wm_error *error) {
    *total = 0;
    for (size_t i = 0; i < count; i++) {
        *total += rounds[i].count;
    }
    WM_NEW(arena, *samples, *total, error);
    double *next = *samples;
    for (size_t i = 0; i < count; next += rounds[i++].count) {
        memcpy(next, rounds[i].samples, rounds[i].count * sizeof *next);
        wm_sort(next, rounds[i].count);
    }
    return WM_OK;
}

wm_status wm_round_medians(wm_arena *arena, const wm_round *rounds, size_t count, double **medians,
                           wm_error *error) {
    double *samples = NULL;
    size_t total = 0;
    WM_TRY(pool(arena, rounds, count, &samples, &total, error));
    WM_NEW(arena, *medians, count, error);
    for (size_t i = 0; i < count; samples += rounds[i++].count) {
        (*medians)[i] = wm_quantile(samples, rounds[i].count, 0.5);
    }
    return WM_OK;
}

static void describe(double *samples, size_t count, wm_summary *summary) {
    wm_sort(samples, count);
    summary->min = wm_quantile(samples, count, 0);
    summary->p5 = wm_quantile(samples, count, 0.05);
    summary->q1 = wm_quantile(samples, count, 0.25);
    summary->q3 = wm_quantile(samples, count, 0.75);
    summary->p95 = wm_quantile(samples, count, 0.95);
    summary->max = wm_quantile(samples, count, 1);
    const double centre = wm_quantile(samples, count, 0.5);
    const double fence = 1.5 * (summary->q3 - summary->q1);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += samples[i];
        summary->outliers += samples[i] < summary->q1 - fence || samples[i] > summary->q3 + fence;
    }
    summary->mean = sum / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (samples[i] - summary->mean) * (samples[i] - summary->mean);
        samples[i] = fabs(samples[i] - centre);
    }
    summary->deviation = count > 1 ? sqrt(squares / (double)(count - 1)) : (double)NAN;
    wm_sort(samples, count);
    summary->mad = wm_quantile(samples, count, 0.5);
}

static wm_status summarise(wm_arena *arena, const wm_round *rounds, size_t count,
                           wm_summary *summary, wm_error *error) {
    double *medians = NULL;
    double *samples = NULL;
    size_t total = 0;
    WM_TRY(wm_round_medians(arena, rounds, count, &medians, error));
    WM_TRY(pool(arena, rounds, count, &samples, &total, error));
    *summary = (wm_summary){.median = wm_median_interval(medians, count)};
    describe(samples, total, summary);
    return WM_OK;
}

wm_status wm_summarise(const wm_round *rounds, size_t count, wm_summary *summary, wm_error *error) {
    wm_arena arena = {0};
    const wm_status status = summarise(&arena, rounds, count, summary, error);
    wm_arena_free(&arena);
    return status;
}
