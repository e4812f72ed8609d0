/* How much a figure may worsen before it has regressed. */
#ifndef WM_COMPARE_THRESHOLDS_H
#define WM_COMPARE_THRESHOLDS_H

#include "base/arena.h"
#include "result/row.h"

#define WM_METRIC_ESTIMATE "estimate"

typedef struct {
    const char *pattern; /* a glob on "suite/workload" or on "suite/workload/variant" */
    const char *metric;
    double share; /* infinite for a metric that only explains */
} wm_threshold_rule;

/* Starts as {.overall = NAN}. */
typedef struct {
    double overall; /* for every gated metric, as a share; NaN for the defaults */
    wm_threshold_rule *rules;
    size_t rule_count;
} wm_thresholds;

/* Adds the rules of a file such as {"patterns/life": {"time": 10, "occupancy": null}}. */
wm_status wm_thresholds_load(wm_arena *arena, const char *path, wm_thresholds *thresholds,
                             wm_error *error);

bool wm_threshold_rule_matches(const wm_threshold_rule *rule, const wm_row *row);

/* The last rule that matches; else the overall threshold if the metric is `gated`; else NaN. */
double wm_threshold_for(const wm_thresholds *thresholds, const wm_row *row, const char *metric,
                        bool gated);

#endif
