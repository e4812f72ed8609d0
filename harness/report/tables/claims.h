/* The papers' claims, and this project's own targets, beside what the results show. */
#ifndef WM_REPORT_TABLES_CLAIMS_H
#define WM_REPORT_TABLES_CLAIMS_H

#include "report/text/table.h"
#include "result/claim.h"

wm_status wm_print_claims(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                          const wm_ladders *ladders, wm_error *error);

wm_status wm_print_targets(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                           const wm_ladders *ladders, wm_error *error);

#endif
