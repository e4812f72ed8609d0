/* Integer expressions over a case's parameters: + - * / %, signs and brackets. */
#ifndef WM_RECIPE_EXPRESSION_H
#define WM_RECIPE_EXPRESSION_H

#include "base/arena.h"
#include "base/params.h"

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

typedef struct {
    int64_t value;
    bool inexact; /* a division has dropped a remainder */
} wm_quotient;

/* Division rounds towards zero, as in C. WM_BAD_INPUT for a flaw, and for overflow too. */
wm_status wm_expression_evaluate(const wm_expression *expression, const wm_params *params,
                                 wm_quotient *result, wm_error *error);

/* The length of the name that a text starts with. */
size_t wm_name_length(const char *text);
/* The parameter named by `length` bytes; WM_BAD_INPUT suggests another. */
wm_status wm_param_named(const wm_params *params, const char *start, size_t length,
                         const wm_param **param, wm_error *error);

#endif
