/* The table of one case: each variant, whether it was verified, and what it cost. */
#ifndef WM_REPORT_TABLES_LADDER_H
#define WM_REPORT_TABLES_LADDER_H

#include "report/text/table.h"
#include "result/ladders.h"

/* Names the case, the device and the kind of its figures. */
const char *wm_ladder_title(const wm_ladder *ladder, wm_error *title);

/* The table, then its parts, then the reasons and warnings of its rows. */
wm_status wm_print_ladder(FILE *stream, wm_style style, const wm_ladder *ladder, wm_error *error);

/* A heading and a table for each ladder; the host's references share one table at the end. */
wm_status wm_print_ladders(FILE *stream, wm_style style, const wm_ladders *ladders,
                           wm_error *error);

/* A line for each row that is not ok or is weakly checked, with the reason. */
void wm_print_unproved(FILE *stream, wm_style style, const wm_ladders *ladders);

#endif
