/* Each row's figure over the commits of many result files. docs/history.md gives the rules. */
#ifndef WM_HISTORY_HISTORY_H
#define WM_HISTORY_HISTORY_H

#include "base/map.h"
#include "history/changes.h"
#include "result/results.h"

#define WM_HISTORY_THRESHOLD 0.05

typedef struct {
    const char *path;
    const char *commit; /* NULL if the run recorded none */
    const char *title;
    const char *committed;
    const char *compiler;
    bool dirty;
    double depth;
    double date; /* of its commit, or else of its start, in seconds; 0 if unknown */
    double started;
    uint32_t number;   /* in the order added */
    uint32_t position; /* of its commit */
    uint64_t *cases;   /* the key of each of its ladders */
    size_t case_count;
} wm_history_run;

typedef struct {
    uint32_t position;
    double value;
    const wm_history_run *run; /* its latest */
    const char *driver;
    uint32_t runs;
} wm_history_point;

typedef struct {
    wm_row names; /* its workload, parameters and variant, and nothing else */
    wm_result_device card;
    const char *mode;
    const char *metric; /* "time", "estimate" or a figure's name */
    struct wm_history_sample *samples;
    size_t sample_count;
    wm_history_point *points; /* by position */
    size_t point_count;
    bool mixed;         /* its estimates are of several models or sizes */
    wm_changes changes; /* by position */
} wm_trend;

/* Starts as {0}, or with a metric. Free its arena at the end. */
typedef struct {
    wm_arena arena;
    const char *metric;   /* NULL for each row's time, or else estimate, or else instructions */
    wm_history_run *runs; /* once it is closed, oldest first */
    size_t run_count;
    size_t position_count;
    wm_trend *trends;
    size_t trend_count;
    wm_map trend_at;
    bool needs_counts;
} wm_history;

/* WM_BAD_INPUT unless it names something that rows have. */
wm_status wm_history_check_metric(const char *metric, wm_error *error);

/* Reads as little of the file as the history needs. Free `results` whatever the status. */
wm_status wm_history_add(wm_history *history, const char *path, wm_results *results,
                         wm_error *error);

/* Orders the runs, and finds the changes. Nothing can be added afterwards. */
wm_status wm_history_close(wm_history *history, double threshold, wm_error *error);

/* Sets `latest`, by the runs' order, for each that is the last to hold some case on some card. */
wm_status wm_history_find_latest(const wm_history *history, wm_arena *arena, bool **latest,
                                 wm_error *error);

/* The trend must have one at this position. */
const wm_history_point *wm_trend_point(const wm_trend *trend, uint32_t position);

#endif
