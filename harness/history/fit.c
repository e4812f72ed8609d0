#include "history/fit.h"

#include "base/sizes.h"
#include "stats/ratio.h"

#include <math.h>

#define LEAST_NOISE 0.002
#define MAD_OF_NORMAL 0.6745
#define OUTLYING 3.5      /* deviations */
#define RAMP_PENALTY 0.75 /* of a break's */
/* Differences share their terms, so there is less to learn from them than their number says. */
#define FREEDOM_PER_DIFFERENCE 0.6

enum {
    LEAST_RUNS = WM_LEAST_TIMED_RUNS / 2, /* at a level */
    LEAST_RAMP_RUNS = 6,
    WINDOW = 2 * LEAST_RUNS - 1,
    LONGEST_SEGMENT = 1000
};

/* Of the readings before one. */
typedef struct {
    double x;
    double y;
    double xx;
    double xy;
    double yy;
} sums;

typedef struct {
    double cost; /* of the best fit of the readings up to here */
    size_t start;
    bool ramp;
} ending;

static double median(double *values, size_t count) {
    wm_sort(values, count);
    return wm_quantile(values, count, 0.5);
}

/* From the differences between neighbours, which a drift shifts and a step hardly touches. */
static double noise_of(const wm_reading *readings, const double *logs, size_t count,
                       double *spare) {
    const size_t differences = count - 1;
    for (size_t i = 0; i < count; i++) {
        spare[i] = readings[i].error;
    }
    const double least = fmax(median(spare, count), LEAST_NOISE);
    for (size_t i = 0; i < differences; i++) {
        spare[i] = logs[i + 1] - logs[i];
    }
    const double middle = median(spare, differences);
    for (size_t i = 0; i < differences; i++) {
        spare[i] = fabs(spare[i] - middle);
    }
    const double reach = 1.5 * OUTLYING * fmax(median(spare, differences) / MAD_OF_NORMAL, least);
    double squares = 0;
    size_t kept = 0;
    for (; kept < differences && spare[kept] <= reach; kept++) {
        squares += spare[kept] * spare[kept];
    }
    return fmax(sqrt(squares / (2 * fmax((double)kept - 1, 1))), least);
}

/* A disturbed run or two take their neighbours' median. Near an end these lie to one side, so a
 * run that goes on with their slope is kept too. */
static void drop_outliers(const double *logs, size_t count, double reach, double *kept) {
    for (size_t i = 0; i < count; i++) {
        const size_t first = wm_min(i - wm_min(i, WINDOW / 2), count - WINDOW);
        double near[WINDOW];
        double rises[WINDOW];
        for (size_t j = 0; j < WINDOW; j++) {
            near[j] = logs[first + j];
            rises[j] = near[j] - near[j - (j > 0)];
        }
        const double slope = median(rises + 1, WINDOW - 1);
        const double middle = median(near, WINDOW);
        const double ahead = middle + slope * ((double)i - (double)first - (WINDOW - 1) / 2.0);
        kept[i] = fmin(fabs(logs[i] - middle), fabs(logs[i] - ahead)) > reach ? middle : logs[i];
    }
}

/* Round their means, which are left in x and y. */
static inline sums centred(const sums *all, size_t start, size_t end) {
    const double share = 1 / (double)(end - start);
    const double x = all[end].x - all[start].x;
    const double y = all[end].y - all[start].y;
    return (sums){x * share, y * share, all[end].xx - all[start].xx - x * x * share,
                  all[end].xy - all[start].xy - x * y * share,
                  all[end].yy - all[start].yy - y * y * share};
}

/* The least squares, with a penalty for each break and each ramp. Breaks lie between commits. */
static void partition(const wm_reading *readings, const sums *all, size_t count, double penalty,
                      ending *endings) {
    for (size_t end = 1; end <= count; end++) {
        ending best = {.cost = INFINITY};
        const bool between = end == count || readings[end].position != readings[end - 1].position;
        for (size_t length = LEAST_RUNS;
             between && length <= end && (length <= LONGEST_SEGMENT || isinf(best.cost));
             length++) {
            const size_t start = end - length;
            const sums own = centred(all, start, end);
            const double level = endings[start].cost + penalty + own.yy;
            const bool sloping = length >= LEAST_RAMP_RUNS &&
                                 readings[end - 1].position > readings[start].position + 1;
            const double saved = sloping ? own.xy * own.xy / own.xx - RAMP_PENALTY * penalty : 0;
            const double cost = saved > 0 ? level - saved : level;
            if (cost < best.cost) {
                best = (ending){cost, start, saved > 0};
            }
        }
        endings[end] = best;
    }
}

static void fill_in(const wm_reading *readings, const sums *all, const ending *endings,
                    size_t count, double penalty, wm_fitted *fitted) {
    double later = 0; /* the variance of the next segment's first value, over the noise's */
    for (size_t end = count; end > 0; end = endings[end].start) {
        const size_t start = endings[end].start;
        const sums own = centred(all, start, end);
        const double slope = endings[end].ramp ? own.xy / own.xx : 0;
        const double variance = (endings[end].ramp ? 4 : 1) / (double)(end - start);
        for (size_t i = start; i < end; i++) {
            fitted[i] = (wm_fitted){own.y + slope * (readings[i].position - own.x), INFINITY};
        }
        if (end < count) {
            fitted[end].doubt = sqrt(penalty * (variance + later));
        }
        later = variance;
    }
}

wm_status wm_fit_readings(wm_arena *arena, const wm_reading *readings, size_t count,
                          wm_sensitivity sensitivity, wm_fitted *fitted, wm_error *error) {
    double *logs = NULL;
    double *kept = NULL;
    sums *all = NULL;
    ending *endings = NULL;
    if (count < WM_LEAST_TIMED_RUNS) {
        return WM_OK;
    }
    WM_NEW(arena, logs, count, error);
    WM_NEW(arena, kept, count, error);
    WM_NEW(arena, all, count + 1, error);
    WM_NEW(arena, endings, count + 1, error);
    for (size_t i = 0; i < count; i++) {
        logs[i] = log(readings[i].value / readings[0].value);
    }
    const double noise = noise_of(readings, logs, count, kept);
    drop_outliers(logs, count, fmax(OUTLYING * noise, log1p(sensitivity.threshold) / 2), kept);
    for (size_t i = 0; i < count; i++) {
        const double x = readings[i].position;
        all[i + 1] = (sums){all[i].x + x, all[i].y + kept[i], all[i].xx + x * x,
                            all[i].xy + x * kept[i], all[i].yy + kept[i] * kept[i]};
    }
    const double places = (double)(count - WM_LEAST_TIMED_RUNS + 1);
    const double bar =
        noise * wm_student_quantile(sensitivity.tail / (2 * places),
                                    1 + FREEDOM_PER_DIFFERENCE * (double)(count - 1));
    partition(readings, all, count, bar * bar, endings);
    fill_in(readings, all, endings, count, bar * bar, fitted);
    return WM_OK;
}
