/* What the best variant gains over naive, for each technique and card. */
#ifndef WM_REPORT_ANSWER_H
#define WM_REPORT_ANSWER_H

#include "report/table.h"
#include "result/ladders.h"

/* For each card a table of techniques, with a table of their cases folded below it. HTML only. */
wm_status wm_print_answer(FILE *stream, wm_arena *arena, const wm_ladders *ladders,
                          wm_error *error);

#endif
