/* Expressions over a case's parameters, with C's operators and precedence. */
#ifndef WM_RECIPE_VALUES_EXPRESSION_H
#define WM_RECIPE_VALUES_EXPRESSION_H

#include "base/arena.h"
#include "recipe/values/number.h"
#include "recipe/values/scope.h"

/* Parsed once, and worked out for each case. */
typedef struct {
    const char *text;
    struct wm_expression_step *steps; /* in postfix order */
    size_t count;
    const char *flaw; /* why the text is no expression, or NULL */
} wm_expression;

/* Borrows `text`. It fails only for lack of memory: a text may be meant as a name or a path. */
wm_status wm_expression_parse(wm_arena *arena, const char *text, wm_expression *expression,
                              wm_error *error);

/* WM_BAD_INPUT for a flaw too. */
wm_status wm_expression_evaluate(const wm_expression *expression, const wm_scope *scope,
                                 wm_number *result, wm_error *error);

/* WM_BAD_INPUT for text. */
wm_status wm_binding_number(const wm_binding *binding, wm_number *number, wm_error *error);

#endif
