/* The arithmetic of expressions: as in C, on 64-bit integers and doubles, but nothing overflows. */
#ifndef WM_RECIPE_VALUES_NUMBER_H
#define WM_RECIPE_VALUES_NUMBER_H

#include "base/error.h"

#include <stdbool.h>

typedef struct {
    long double value; /* which holds either kind exactly */
    bool real;
    bool inexact; /* a division of integers has dropped a remainder */
} wm_number;

typedef enum {
    WM_EQUAL,
    WM_UNEQUAL,
    WM_LESS,
    WM_AT_MOST,
    WM_MORE,
    WM_AT_LEAST,
    WM_ADD,
    WM_SUBTRACT,
    WM_MULTIPLY,
    WM_DIVIDE,
    WM_MINIMUM,
    WM_MAXIMUM,
    WM_ROOT, /* of the left operand */
    /* The rest take integers. */
    WM_REMAINDER,
    WM_DIVIDE_UP,
    WM_SHIFT_LEFT,
    WM_SHIFT_RIGHT,
    WM_BIT_AND,
    WM_BIT_OR
} wm_operator;

/* The result replaces `left`. WM_BAD_INPUT for overflow and for what is undefined. */
wm_status wm_number_apply(wm_operator does, wm_number *left, wm_number right, wm_error *error);

#endif
