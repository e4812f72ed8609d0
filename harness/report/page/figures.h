/* The charts of the report: of each ladder, and of each parameter sweep. */
#ifndef WM_REPORT_PAGE_FIGURES_H
#define WM_REPORT_PAGE_FIGURES_H

#include "result/ladders.h"

/* Times with their intervals, samples and share of bandwidth, or else counts; then any series and
 * shared-memory layouts. */
wm_status wm_draw_ladder(FILE *stream, wm_arena *arena, const wm_ladder *ladder, wm_error *error);

/* A chart for each set of ladders that differ in one number. Sets *count to how many there are;
 * with a NULL stream it only counts. */
wm_status wm_draw_sweeps(FILE *stream, wm_arena *arena, const wm_ladders *ladders, size_t *count,
                         wm_error *error);

#endif
