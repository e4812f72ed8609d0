/* What a user wrote in one place of a recipe. Its meaning depends on the case's parameters, and
 * for an argument on the kernel's signature. */
#ifndef WM_RECIPE_VALUES_VALUE_H
#define WM_RECIPE_VALUES_VALUE_H

#include "recipe/values/expression.h"

typedef enum {
    WM_VALUE_ABSENT,
    WM_VALUE_NULL,
    WM_VALUE_INTEGER, /* or a boolean */
    WM_VALUE_REAL,
    WM_VALUE_TEXT, /* a name, a path or an expression */
    WM_VALUE_OTHER
} wm_value_kind;

typedef struct {
    wm_value_kind kind;
    long double number;
    const char *text; /* NULL unless that is its kind */
    wm_expression expression;
    const char *spelling; /* for messages */
} wm_value;

typedef struct {
    wm_value *items;
    size_t count;
} wm_values;

/* WM_BAD_INPUT, saying what was wanted and what was found. */
wm_status wm_value_expected(const char *wanted, const wm_value *found, wm_error *error);
/* A number, the name of a parameter that is a number, or an expression. */
wm_status wm_value_evaluate(const wm_value *given, const wm_scope *scope, wm_number *number,
                            wm_error *error);
wm_status wm_value_number(const wm_value *given, const wm_scope *scope, long double *value,
                          wm_error *error);
/* The same, which must be a whole number in the range. */
wm_status wm_value_whole(const wm_value *given, const wm_scope *scope, uint64_t least,
                         uint64_t most, uint64_t *value, wm_error *error);
/* For a value that feeds a real: WM_BAD_INPUT if a division in it drops a remainder. */
wm_status wm_value_check_real(const wm_value *given, const wm_scope *scope, wm_error *error);
/* Its text, with each {parameter} replaced by its value. */
wm_status wm_value_text(wm_arena *arena, const wm_value *given, const wm_scope *scope,
                        const char **text, wm_error *error);

#endif
