/* What source lines cost, so that unlike counts can be ranked together. */
#ifndef WM_RESULT_EXPENSE_H
#define WM_RESULT_EXPENSE_H

#include "result/row.h"

typedef enum {
    WM_SPENT_ON_INSTRUCTIONS,
    WM_SPENT_ON_GLOBAL,
    WM_SPENT_ON_SHARED,
    WM_SPENT_ON_ATOMICS,
    WM_SPENT_ON_LOCAL,
    WM_SPENT_ON_ALL
} wm_expense;

/* Roughly, in cycles of one SM. It says which of a line's counts matters most, and ranks lines only
 * where there is no estimate. */
double wm_expense_of(const wm_counts *counts, wm_expense expense);

/* That which grew most from `base`, which may be all zeros. */
wm_expense wm_expense_chief(const wm_counts *base, const wm_counts *now);

/* That which a figure counts; WM_SPENT_ON_ALL for any other name. */
wm_expense wm_expense_named(const char *figure);

static inline double wm_counts_global_requests(const wm_counts *counts) {
    return wm_count(counts, WM_COUNT_GLOBAL_LOAD_REQUESTS) +
           wm_count(counts, WM_COUNT_GLOBAL_STORE_REQUESTS);
}

/* Sectors beyond those that the bytes used would fill. */
double wm_counts_wasted_sectors(const wm_counts *counts);

typedef struct {
    const wm_line *line;
    /* The line that a reader would change: itself, or where it is in a helper of a line or two, or
     * in a file outside the project, the line that calls it. */
    const wm_line *focus;
    double share; /* of the row's estimate; with none, of its expenses */
} wm_ranked_line;

/* Whether its lines have their parts of its estimate. */
bool wm_lines_are_estimated(const wm_row *row);

/* The row's lines in their own order, or costliest first. */
wm_status wm_lines_weigh(wm_arena *arena, const wm_row *row, wm_ranked_line **lines,
                         wm_error *error);
wm_status wm_lines_rank(wm_arena *arena, const wm_row *row, wm_ranked_line **lines,
                        wm_error *error);

/* NULL for a line of the kernel itself. */
static inline const wm_line *wm_line_caller(const wm_row *row, const wm_line *line) {
    return line->caller == 0 ? NULL : &row->lines[line->caller - 1];
}

/* Without its indentation; "" if unknown. */
static inline const char *wm_line_text(const wm_line *line) {
    return line->text == NULL ? "" : line->text + strspn(line->text, " \t");
}

#endif
