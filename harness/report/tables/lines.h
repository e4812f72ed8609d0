/* The emulator's counts by source line. */
#ifndef WM_REPORT_TABLES_LINES_H
#define WM_REPORT_TABLES_LINES_H

#include "report/text/table.h"
#include "report/text/text.h"
#include "result/expense.h"
#include "result/ladders.h"

/* "16.5 sectors a request"; with a base, which may be NULL, "2.5 -> 16.5 sectors a request". */
wm_text wm_text_expense(wm_expense expense, const wm_counts *base, const wm_counts *now);

/* A table for each row that has them, costliest line first. WM_BAD_INPUT if no row has. */
wm_status wm_print_lines(FILE *stream, wm_style style, const wm_ladders *ladders, wm_error *error);

#endif
