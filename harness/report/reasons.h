/* Why a row has its verdict: the source lines, the figures and the cure. */
#ifndef WM_REPORT_REASONS_H
#define WM_REPORT_REASONS_H

#include "compare/compare.h"
#include "report/table.h"

void wm_print_reasons(FILE *stream, wm_style style, const wm_finding *finding);

/* All the figures' changes on one line. */
const char *wm_reasons_text(const wm_finding *finding, wm_error *text);

/* Adds "lines" and "advice". */
void wm_reasons_put(json_t **object, const wm_finding *finding);

/* GitHub's workflow commands: one for each line that is to blame, or else one for the row. */
void wm_print_annotations(FILE *stream, const wm_comparison *comparison, const wm_finding *finding);
void wm_print_annotation(FILE *stream, const char *level, const char *title, const char *message);

#endif
