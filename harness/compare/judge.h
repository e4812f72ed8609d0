/* The rules for one key that is measured on both sides. Each adds its reasons to `why`. */
#ifndef WM_COMPARE_JUDGE_H
#define WM_COMPARE_JUDGE_H

#include "compare/compare.h"

/* The chance of a false alarm in a whole comparison. */
#define WM_FALSE_ALARM_CHANCE 0.005

/* By counts, the estimate or both. Adds each gated figure that a side lacks to `unchecked`, and
 * changes that say nothing new to `asides`. */
void wm_judge_emulated(const wm_compare_options *options, wm_judgement *judgement);

/* Makes it broken for a finding that the base lacks, and names those that the base has. With
 * --strict, those and warnings break it too. */
void wm_judge_findings(wm_comparison *comparison, wm_judgement *judgement, wm_reasons *why);

/* Of a new row that is measured, against the base's. Lowers judgement->outputs, and may make it
 * broken. */
wm_status wm_judge_outputs(const wm_compare_options *options, const wm_row *base, const wm_row *now,
                           wm_judgement *judgement, wm_reasons *why, wm_reasons *unchecked,
                           wm_error *error);

/* `tail` is the chance with which each end of the interval may err. Sets comparison->weak. */
wm_status wm_judge_times(wm_arena *arena, wm_comparison *comparison, double tail,
                         wm_judgement *judgement, wm_reasons *why, wm_error *error);

/* Adds the resources that differ between the two sides. */
void wm_explain_resources(const wm_judgement *judgement, wm_reasons *why);

/* Whether it is a program that draws other inputs in every run, and launches what it did. */
bool wm_only_inputs_differ(const wm_judgement *judgement);

bool wm_launches_are_alike(wm_arena *arena, const wm_row *base, const wm_row *now);

/* Names the changes in a program's copies and waits. */
void wm_explain_transfers(const wm_row *base, const wm_row *now, wm_reasons *why);

/* Names each kernel of a program whose code or launches differ. */
void wm_explain_kernels(const wm_row *base, const wm_row *now, wm_reasons *why);

/* Adds a judgement, not yet judged, for each tuned variant that has a good point on both sides. */
void wm_add_best_points(wm_arena *arena, wm_comparison *comparison);

#endif
