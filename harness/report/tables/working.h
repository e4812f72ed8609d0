/* How each estimate came about. docs/internals.md derives the formulas. */
#ifndef WM_REPORT_TABLES_WORKING_H
#define WM_REPORT_TABLES_WORKING_H

#include "report/text/table.h"
#include "result/ladders.h"

/* WM_BAD_INPUT if no row has any. */
wm_status wm_print_workings(FILE *stream, wm_style style, const wm_ladders *ladders,
                            wm_error *error);

#endif
