/* The emulator's counts by source line. */
#ifndef WM_REPORT_LINES_H
#define WM_REPORT_LINES_H

#include "report/table.h"
#include "result/ladders.h"

/* A table for each row that has them, worst line first. WM_BAD_INPUT if no row has. */
wm_status wm_print_lines(FILE *stream, wm_style style, const wm_ladders *ladders, wm_error *error);

#endif
