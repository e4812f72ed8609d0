/* The rules for one key that is ok on both sides. Each adds its reasons to `why`. */
#ifndef WM_COMPARE_JUDGE_H
#define WM_COMPARE_JUDGE_H

#include "compare/compare.h"

/* The chance of a false alarm in a whole comparison. */
#define WM_FALSE_ALARM_CHANCE 0.005

/* Starts the next reason. */
#define WM_EXPLAIN(why, ...)                                                                       \
    (wm_error_append(why, "%s", (why)->text[0] == '\0' ? "" : "; "),                               \
     wm_error_append(why, __VA_ARGS__))

void wm_judge_counts(const wm_thresholds *thresholds, wm_finding *finding, wm_error *why);

/* `tail` is the chance with which each end of the interval may err. Sets comparison->weak. */
wm_status wm_judge_times(wm_arena *arena, wm_comparison *comparison, double tail,
                         wm_finding *finding, wm_error *why, wm_error *error);

/* Adds the resources that differ between the two sides. */
void wm_explain_resources(const wm_finding *finding, wm_error *why);

#endif
