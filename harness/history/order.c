#include "history/order.h"

#include <glib.h>
#include <stdlib.h>

double wm_date_seconds(const char *date) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) when = date == NULL ? NULL : g_date_time_new_from_iso8601(date, utc);
    return when == NULL
               ? 0
               : (double)g_date_time_to_unix(when) + 1e-6 * g_date_time_get_microsecond(when);
}

static int in_order(const void *left, const void *right, void *by_depth) {
    double keys[2][6];
    for (size_t i = 0; i < 2; i++) {
        const wm_history_run *run = i == 0 ? left : right;
        const double depth = fmax(run->depth, 0);
        const double own[] = {
            *(bool *)by_depth ? depth : 0, run->date, depth, run->started, run->dirty, run->number};
        memcpy(keys[i], own, sizeof own);
    }
    for (size_t i = 0; i < WM_COUNT(keys[0]); i++) {
        if (keys[0][i] != keys[1][i]) {
            return keys[0][i] < keys[1][i] ? -1 : 1;
        }
    }
    return 0;
}

static int by_position(const void *left, const void *right) {
    const wm_history_run *a = left;
    const wm_history_run *b = right;
    return a->position != b->position ? (a->position > b->position) - (a->position < b->position)
                                      : in_order(a, b, &(bool){false});
}

void wm_history_order(wm_history *history) {
    wm_history_run *end = history->runs + history->run_count;
    wm_map clean = {0};
    wm_map placed = {0};
    /* Dates can tie or run backwards. A commit's ancestors are always fewer than its child's. */
    bool by_depth = true;
    for (wm_history_run *run = history->runs; run < end; run++) {
        by_depth &= run->depth > 0;
        if (run->commit != NULL && !run->dirty) {
            wm_map_insert(&clean, &history->arena, run->commit, strlen(run->commit));
        }
    }
    qsort_r(history->runs, history->run_count, sizeof *history->runs, in_order, &by_depth);
    for (wm_history_run *run = history->runs; run < end; run++) {
        uint64_t *position = NULL;
        /* An edited tree comes after its commit, whichever ran first. */
        if (run->commit != NULL && wm_map_find(&clean, run->commit, strlen(run->commit)) != NULL) {
            position = wm_map_insert(&placed, &history->arena, run->commit, strlen(run->commit));
            *position = *position == 0 ? ++history->position_count : *position;
        }
        run->position =
            (uint32_t)(position != NULL && !run->dirty ? *position - 1 : history->position_count++);
    }
    qsort(history->runs, history->run_count, sizeof *history->runs, by_position);
}
