/* One screen of answers. */
#ifndef WM_REPORT_TABLES_SUMMARY_H
#define WM_REPORT_TABLES_SUMMARY_H

#include "answers/headlines.h"
#include "report/text/table.h"

enum {
    WM_SUMMARY_COLUMNS = 100,
    WM_SUMMARY_LINES = 38 /* which leaves two of 40 for the paths of the results and the report */
};

/* Never more than that, whatever the results. Of a case that several files hold, the last counts.
 */
wm_status wm_print_summary(FILE *stream, const wm_ladders *ladders, wm_error *error);

/* Every case, in a table for each kind of evidence. */
wm_status wm_print_headlines(FILE *stream, wm_style style, const wm_techniques *techniques,
                             wm_error *error);

#endif
