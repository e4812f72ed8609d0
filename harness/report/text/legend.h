/* What the tables' words mean. */
#ifndef WM_REPORT_TEXT_LEGEND_H
#define WM_REPORT_TEXT_LEGEND_H

#include "report/text/table.h"
#include "result/ladders.h"

enum {
    WM_EXPLAIN_COUNTS = 1,
    WM_EXPLAIN_ESTIMATES = 2,
    WM_EXPLAIN_LINES = 4
};

/* Those that the ladders' own tables need. */
unsigned wm_legend_topics(const wm_ladders *ladders);

void wm_print_legend(FILE *stream, wm_style style, unsigned topics);

#endif
