/* Estimates in tables. They are always called estimates, and have columns of their own. */
#ifndef WM_REPORT_TABLES_ESTIMATES_H
#define WM_REPORT_TABLES_ESTIMATES_H

#include "report/text/table.h"
#include "report/text/text.h"
#include "result/ladders.h"

/* Its range as an interval; NaN without one. */
wm_interval wm_forecast_range(const wm_forecast *forecast);
/* "dram 92%", as a share of that unit's limit; a wait or a launch has no limit, and no share. */
wm_text wm_text_bound(const wm_forecast *forecast);

void wm_add_estimate_headings(wm_table *table);
void wm_add_estimate_cells(wm_table *table, const wm_ladder *ladder, const wm_row *row);
/* What size the ladder's estimates are for, and why some rows have none. */
void wm_print_estimate_notes(FILE *stream, wm_style style, const wm_ladder *ladder);

/* Each estimate beside the time that a card of its model took, if the ladders have both. */
wm_status wm_print_estimate_errors(FILE *stream, wm_style style, const wm_ladders *ladders,
                                   wm_error *error);

#endif
