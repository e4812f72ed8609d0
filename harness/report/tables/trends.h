/* A history, for people and as JSON. */
#ifndef WM_REPORT_TABLES_TRENDS_H
#define WM_REPORT_TABLES_TRENDS_H

#include "history/history.h"
#include "report/page/chart.h"
#include "report/text/table.h"

/* "1a2b3c4d", "1a2b3c4d-dirty", or without a commit the file's name. */
wm_text wm_text_run(const wm_history_run *run);

wm_formatter wm_trend_formatter(const wm_trend *trend);

typedef struct {
    const wm_trend *trend;
    const wm_change *change;
} wm_trend_change;

/* Every change, largest rise first. */
void wm_history_rank(wm_arena *arena, const wm_history *history, wm_trend_change **changes,
                     size_t *count);

/* "mine/k n=4, v, on h100: estimate stepped 1.10x at 1a2b3c4d (its title)" */
const char *wm_change_text(wm_trend_change found, wm_error *text);

/* "300 runs of 290 commits, 12 rows: 1 step and 2 drifts." */
const char *wm_history_tally(const wm_history *history, wm_error *text);

/* Each row's course, then the changes. */
wm_status wm_print_history(FILE *stream, wm_style style, const wm_history *history,
                           wm_error *error);

/* Written a row at a time, because the whole would take much memory. */
wm_status wm_print_history_json(FILE *stream, const wm_history *history, wm_error *error);

#endif
