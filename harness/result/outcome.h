/* Whether a run has passed: it ran, was checked, and was right. docs/commands.md gives the rules.
 */
#ifndef WM_RESULT_OUTCOME_H
#define WM_RESULT_OUTCOME_H

#include "result/results.h"

/* The gravest last. */
typedef enum {
    WM_OUTCOME_PASSED,
    WM_OUTCOME_UNPROVED,
    WM_OUTCOME_MACHINE_FAILED,
    WM_OUTCOME_BROKEN,
    WM_OUTCOME_UNUSABLE /* a program must be built otherwise */
} wm_outcome;

/* Whether the row is of a user's case of which no device ran any variant. */
bool wm_case_never_ran(const wm_results *results, const wm_row *row);

/* *why is set unless it has passed. */
wm_outcome wm_row_outcome(const wm_results *results, const wm_row *row, bool strict,
                          const char **why);

/* The gravest of its rows', and the first row that has it. */
wm_outcome wm_results_outcome(const wm_results *results, bool strict, const wm_row **row,
                              const char **why);

#endif
