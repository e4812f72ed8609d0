#include "recipe/values/number.h"

#include <math.h>
#include <stdint.h>

static bool holds(wm_operator does, long double left, long double right) {
    const bool answers[] = {
        [WM_EQUAL] = left == right,   [WM_UNEQUAL] = left != right, [WM_LESS] = (left < right),
        [WM_AT_MOST] = left <= right, [WM_MORE] = (left > right),   [WM_AT_LEAST] = left >= right};
    return answers[does];
}

/* The operands fit in 64 bits, and a result that does not is only ever refused. */
static long double on_integers(wm_operator does, int64_t left, int64_t right) {
    const bool overflows = left == INT64_MIN && right == -1;
    switch (does) {
    case WM_ADD:
        return (long double)left + (long double)right;
    case WM_SUBTRACT:
        return (long double)left - (long double)right;
    case WM_MULTIPLY:
        return (long double)left * (long double)right;
    case WM_DIVIDE:
    case WM_DIVIDE_UP:
    case WM_REMAINDER: {
        if (overflows) {
            return HUGE_VALL;
        }
        const int64_t rest = left % right;
        const int64_t quotient =
            left / right + (does == WM_DIVIDE_UP && rest != 0 && (rest < 0) == (right < 0));
        return (long double)(does == WM_REMAINDER ? rest : quotient);
    }
    case WM_SHIFT_LEFT:
        return ldexpl((long double)left, (int)right);
    case WM_SHIFT_RIGHT:
        return floorl(ldexpl((long double)left, -(int)right));
    case WM_BIT_AND:
        return (long double)(left & right);
    default:
        return (long double)(left | right);
    }
}

static double on_reals(wm_operator does, double left, double right) {
    switch (does) {
    case WM_ADD:
        return left + right;
    case WM_SUBTRACT:
        return left - right;
    case WM_MULTIPLY:
        return left * right;
    case WM_DIVIDE:
        return left / right;
    default:
        return sqrt(left);
    }
}

static wm_status check_operands(wm_operator does, wm_number left, wm_number right,
                                wm_error *error) {
    if (does >= WM_REMAINDER && (left.real || right.real)) {
        return WM_FAIL(error, WM_BAD_INPUT, "%% << >> & | and ceil_div take whole numbers");
    }
    if ((does == WM_DIVIDE || does == WM_DIVIDE_UP || does == WM_REMAINDER) && right.value == 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "division by zero");
    }
    if ((does == WM_SHIFT_LEFT || does == WM_SHIFT_RIGHT) &&
        (right.value < 0 || right.value > 63)) {
        return WM_FAIL(error, WM_BAD_INPUT, "a shift must be by 0 to 63, not %.0Lf", right.value);
    }
    return does == WM_ROOT && left.value < 0
               ? WM_FAIL(error, WM_BAD_INPUT, "the square root of a negative number")
               : WM_OK;
}

wm_status wm_number_apply(wm_operator does, wm_number *left, wm_number right, wm_error *error) {
    WM_TRY(check_operands(does, *left, right, error));
    if (does <= WM_AT_LEAST) {
        *left = (wm_number){holds(does, left->value, right.value)};
        return WM_OK;
    }
    left->real |= right.real || does == WM_ROOT;
    left->inexact |=
        right.inexact || (does == WM_DIVIDE && !left->real && fmodl(left->value, right.value) != 0);
    if (does == WM_MINIMUM || does == WM_MAXIMUM) {
        left->value = (does == WM_MINIMUM ? fminl : fmaxl)(left->value, right.value);
    } else if (left->real) {
        left->value = (long double)on_reals(does, (double)left->value, (double)right.value);
    } else {
        left->value = on_integers(does, (int64_t)left->value, (int64_t)right.value);
    }
    const bool fits =
        left->real ? isfinite(left->value) : left->value >= -0x1p63L && left->value < 0x1p63L;
    return fits ? WM_OK : WM_FAIL(error, WM_BAD_INPUT, "the value overflows 64 bits");
}
