/* The papers' claims, and this project's own targets, beside what the results show. */
#ifndef WM_REPORT_CLAIMS_H
#define WM_REPORT_CLAIMS_H

#include "report/table.h"
#include "result/claim.h"

/* Each claim is reproduced, in the same direction, not reproduced, or needs a GPU. */
wm_status wm_print_claims(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                          const wm_ladders *ladders, wm_error *error);

/* Each speed target is met or missed; or not judged, away from its card and size; or not run on a
 * GPU. */
wm_status wm_print_targets(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                           const wm_ladders *ladders, wm_error *error);

#endif
