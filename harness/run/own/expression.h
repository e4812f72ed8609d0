/* Integer expressions over a case's parameters: + - * / %, signs and brackets. */
#ifndef WM_RUN_OWN_EXPRESSION_H
#define WM_RUN_OWN_EXPRESSION_H

#include "base/json.h"
#include "base/params.h"

/* Division rounds towards zero, as in C. WM_BAD_INPUT for overflow too. */
wm_status wm_expression_evaluate(const char *text, const wm_params *params, int64_t *value,
                                 wm_error *error);

/* A JSON number or boolean, the name of a parameter that is a number, or an expression. */
wm_status wm_value_number(const json_t *given, const wm_params *params, long double *value,
                          wm_error *error);

/* The same, which must be a whole number in the range. */
wm_status wm_value_whole(const json_t *given, const wm_params *params, uint64_t least,
                         uint64_t most, uint64_t *value, wm_error *error);

/* For a value that feeds a real: sets *warning if a division in it drops a remainder. */
wm_status wm_value_check_real(wm_arena *arena, const json_t *given, const wm_params *params,
                              const char **warning, wm_error *error);

/* A JSON string, with each {parameter} replaced by its value. */
wm_status wm_value_text(wm_arena *arena, const json_t *given, const wm_params *params,
                        const char **text, wm_error *error);

#endif
