/* Why a row has its verdict: the source lines, the figures and the cure. */
#ifndef WM_REPORT_CI_REASONS_H
#define WM_REPORT_CI_REASONS_H

#include "base/map.h"
#include "compare/compare.h"
#include "report/text/table.h"

/* The source lines that have been named, so that each is explained once however many rows it slows.
 * It starts as {0}; free its arena. */
typedef struct {
    wm_arena arena;
    wm_map places;
} wm_told;

void wm_print_reasons(FILE *stream, wm_style style, const wm_judgement *judgement, bool name_card,
                      wm_told *told);

/* All the figures' changes on one line, for g_free. */
char *wm_reasons_text(const wm_judgement *judgement);

/* Adds "lines" and "advice". */
void wm_reasons_put(json_t **object, const wm_judgement *judgement);

/* GitHub's workflow commands: one for each line that is to blame, or else one for the row. */
void wm_print_annotations(FILE *stream, const wm_comparison *comparison,
                          const wm_judgement *judgement, wm_told *told);
void wm_print_annotation(FILE *stream, const char *level, const char *title, const char *message);

#endif
