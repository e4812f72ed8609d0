/* The well-known cure for what holds a row back. */
#ifndef WM_ANSWERS_ADVICE_H
#define WM_ANSWERS_ADVICE_H

#include "result/expense.h"

typedef struct {
    const char *text;
    const char *workload; /* of ours that shows it, with its variant; or NULL */
    const char *variant;
} wm_cure;

/* Ends with one whose text is NULL. */
extern const wm_cure wm_cures[];

/* By the bound of the row's estimate, or of its longest part's; or by the counts alone, without
 * one. NULL if there is no advice. */
const wm_cure *wm_cure_for(const wm_row *row);

/* For a line whose expense has risen; NULL if there is none. */
const wm_cure *wm_cure_for_rise(wm_expense expense, const wm_counts *base, const wm_counts *now);

/* Where to start on a row. */
typedef struct {
    const wm_line *line; /* the costliest, as its reader would know it; or NULL */
    const wm_counts *counts;
    wm_expense expense;
    double share;
    const wm_cure *cure; /* for a program, that of its longest kernel; or NULL */
} wm_advice;

wm_status wm_advise(wm_arena *arena, const wm_row *row, wm_advice *advice, wm_error *error);

/* With the workload and the variant in brackets. */
const char *wm_cure_text(const wm_cure *cure, wm_error *text);

#endif
