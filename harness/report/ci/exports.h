/* Results in other tools' formats. A stand-in's times are never exported. */
#ifndef WM_REPORT_CI_EXPORTS_H
#define WM_REPORT_CI_EXPORTS_H

#include "result/ladders.h"

/* A line for each row, with a column for each count and each metric. */
void wm_export_csv(FILE *stream, const wm_ladders *ladders, wm_arena *arena);

void wm_export_junit(FILE *stream, const wm_ladders *ladders);

/* github-action-benchmark's customSmallerIsBetter: a new reference, or NULL. */
json_t *wm_export_github(const wm_ladders *ladders);

#endif
