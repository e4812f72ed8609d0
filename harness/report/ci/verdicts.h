/* A comparison, for people and for CI. */
#ifndef WM_REPORT_CI_VERDICTS_H
#define WM_REPORT_CI_VERDICTS_H

#include "compare/compare.h"
#include "report/text/table.h"

/* Worst first, with the reasons; unchanged rows are listed only while there are few rows. */
wm_status wm_print_verdicts(FILE *stream, wm_style style, const wm_comparison *comparison,
                            wm_error *error);

/* As annotations for GitHub Actions. */
void wm_print_verdicts_github(FILE *stream, const wm_comparison *comparison);

void wm_print_verdicts_junit(FILE *stream, const wm_comparison *comparison);

/* A new reference, or NULL when memory runs out. */
json_t *wm_verdicts_to_json(const wm_comparison *comparison);

#endif
