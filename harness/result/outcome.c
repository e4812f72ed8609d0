#include "result/outcome.h"

#include "result/keys.h"

#include <string.h>

/* A GPU has other sizes than the emulator, so between the two only the workload tells. */
static bool is_same_case(const wm_results *results, const wm_row *a, const wm_row *b) {
    return strcmp(a->workload, b->workload) == 0 &&
           (wm_case_key(a) == wm_case_key(b) ||
            strcmp(wm_results_device(results, a)->kind, wm_results_device(results, b)->kind) != 0);
}

bool wm_case_never_ran(const wm_results *results, const wm_row *row) {
    const size_t index = (size_t)(row - results->rows);
    bool ran = !row->own;
    /* Outwards from the row, since its own case's lie beside it. */
    for (size_t step = 0; !ran && step < 2 * results->row_count; step++) {
        const size_t other = step % 2 == 0 ? index + step / 2 : index - step / 2 - 1;
        ran = other < results->row_count && results->rows[other].status != WM_ROW_SKIPPED &&
              is_same_case(results, row, &results->rows[other]);
    }
    return !ran;
}

wm_outcome wm_row_outcome(const wm_results *results, const wm_row *row, bool strict,
                          const char **why) {
    *why = row->reason;
    if (wm_row_has_flag(row, WM_FLAG_UNUSABLE)) {
        return WM_OUTCOME_UNUSABLE;
    }
    if (row->status == WM_ROW_WRONG || row->status == WM_ROW_FAULT) {
        return WM_OUTCOME_BROKEN;
    }
    if (wm_row_has_flag(row, WM_FLAG_ENVIRONMENT)) {
        return WM_OUTCOME_MACHINE_FAILED;
    }
    if (strict && wm_row_untolerated_warning(row) != NULL) {
        *why = wm_row_untolerated_warning(row);
        return WM_OUTCOME_BROKEN;
    }
    if (row->status == WM_ROW_OK) {
        *why = row->weakness;
        return wm_row_is_sound(row) ? WM_OUTCOME_PASSED : WM_OUTCOME_UNPROVED;
    }
    return (strict && row->standing != WM_VENDOR) || wm_case_never_ran(results, row)
               ? WM_OUTCOME_UNPROVED
               : WM_OUTCOME_PASSED;
}

wm_outcome wm_results_outcome(const wm_results *results, bool strict, const wm_row **row,
                              const char **why) {
    wm_outcome gravest = WM_OUTCOME_PASSED;
    bool ran = false;
    for (const wm_row *next = results->rows; next < results->rows + results->row_count; next++) {
        const char *cause = NULL;
        ran |= next->status != WM_ROW_SKIPPED;
        const wm_outcome outcome = wm_row_outcome(results, next, strict, &cause);
        if (outcome > gravest) {
            gravest = outcome;
            *row = next;
            *why = cause;
        }
    }
    if (gravest == WM_OUTCOME_PASSED && !ran && results->row_count > 0) {
        *row = results->rows;
        *why = results->rows->reason;
        return WM_OUTCOME_UNPROVED;
    }
    return gravest;
}
