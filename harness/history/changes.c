#include "history/changes.h"

#include "history/fit.h"
#include "stats/summary.h"

#include <math.h>

/* Lesser moves than this share of a drift's mean one are no part of its ends. */
#define STILL 0.1

/* A commit's fitted value, with the steps before it taken out. */
typedef struct {
    uint32_t position;
    double level;
} point;

/* Exact values repeat, so a commit's runs differ only if something else has: the median stands. */
static void take_exactly(const wm_reading *readings, size_t count, double *spare,
                         wm_fitted *fitted) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        for (; end < count && readings[end].position == readings[start].position; end++) {
            spare[end - start] = readings[end].value;
        }
        wm_sort(spare, end - start);
        for (size_t i = start; i < end; i++) {
            fitted[i].level = log(wm_quantile(spare, end - start, 0.5));
        }
    }
}

static void add_drift(wm_arena *arena, const point *first, const point *last, double least,
                      wm_changes *changes) {
    const double still = STILL * fabs(last->level - first->level) / (double)(last - first);
    while (last - first > 1 && fabs(first[1].level - first->level) < still) {
        first++;
    }
    while (last - first > 1 && fabs(last->level - last[-1].level) < still) {
        last--;
    }
    /* One jump that did not clear the noise is no drift either. */
    if (last - first > 1 && fabs(last->level - first->level) > least) {
        WM_PUSH(
            arena, changes->items, changes->count,
            (wm_change){true, first->position, last->position, exp(last->level - first->level)});
    }
}

/* A swing runs from one extreme to the next, and ends when the values turn by `least`. */
static void find_drifts(wm_arena *arena, const point *points, size_t count, double least,
                        wm_changes *changes) {
    const point *low = points;
    const point *high = points;
    int direction = 0;
    for (const point *next = points + 1; next < points + count; next++) {
        if (direction <= 0 && next->level - low->level > least) {
            if (direction < 0) {
                add_drift(arena, high, low, least, changes);
            }
            direction = 1;
            high = next;
        } else if (direction >= 0 && high->level - next->level > least) {
            if (direction > 0) {
                add_drift(arena, low, high, least, changes);
            }
            direction = -1;
            low = next;
        }
        high = direction >= 0 && next->level > high->level ? next : high;
        low = direction <= 0 && next->level < low->level ? next : low;
    }
    if (direction != 0) {
        add_drift(arena, direction > 0 ? low : high, direction > 0 ? high : low, least, changes);
    }
}

static wm_status find(wm_arena *arena, wm_arena *scratch, const wm_reading *readings, size_t count,
                      wm_sensitivity sensitivity, wm_changes *changes, wm_error *error) {
    /* A change of exactly the threshold is none, however it rounds. */
    const double least = log1p(sensitivity.threshold) + 1e-9;
    wm_fitted *fitted = NULL;
    point *points = NULL;
    double *spare = NULL;
    WM_NEW(scratch, fitted, count, error);
    WM_NEW(scratch, points, count, error);
    WM_NEW(scratch, spare, count, error);
    if (sensitivity.tail > 0) {
        WM_TRY(wm_fit_readings(scratch, readings, count, sensitivity, fitted, error));
    } else {
        take_exactly(readings, count, spare, fitted);
    }
    size_t commits = 1;
    points[0].position = readings[0].position;
    for (size_t i = 1; i < count; i++) {
        const double jump = fitted[i].level - fitted[i - 1].level;
        const bool step = fabs(jump) > fmax(least, fitted[i].doubt);
        if (step) {
            WM_PUSH(arena, changes->items, changes->count,
                    (wm_change){false, readings[i - 1].position, readings[i].position, exp(jump)});
        }
        if (readings[i].position != readings[i - 1].position) {
            points[commits] =
                (point){readings[i].position, points[commits - 1].level + (step ? 0 : jump)};
            commits++;
        }
    }
    find_drifts(arena, points, commits, least, changes);
    return WM_OK;
}

wm_status wm_changes_find(wm_arena *arena, const wm_reading *readings, size_t count,
                          wm_sensitivity sensitivity, wm_changes *changes, wm_error *error) {
    wm_arena scratch = {0};
    const wm_status status =
        count == 0 ? WM_OK : find(arena, &scratch, readings, count, sensitivity, changes, error);
    wm_arena_free(&scratch);
    return status;
}
