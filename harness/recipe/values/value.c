#include "recipe/values/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

wm_status wm_value_expected(const char *wanted, const wm_value *found, wm_error *error) {
    return WM_FAIL(error, WM_BAD_INPUT, "expected %s, found %.80s", wanted,
                   found->kind == WM_VALUE_ABSENT ? "nothing" : found->spelling);
}

wm_status wm_value_evaluate(const wm_value *given, const wm_scope *scope, wm_number *number,
                            wm_error *error) {
    *number = (wm_number){given->number, given->kind == WM_VALUE_REAL};
    if (given->kind == WM_VALUE_INTEGER || given->kind == WM_VALUE_REAL) {
        return WM_OK;
    }
    if (given->text == NULL) {
        return wm_value_expected("a number or an expression", given, error);
    }
    /* A parameter's name need not be one that an expression can spell. */
    const wm_binding *binding = wm_scope_find(scope, given->text);
    if (binding != NULL && binding->value.type == WM_PARAM_REAL) {
        return wm_binding_number(binding, number, error);
    }
    return wm_expression_evaluate(&given->expression, scope, number, error);
}

wm_status wm_value_number(const wm_value *given, const wm_scope *scope, long double *value,
                          wm_error *error) {
    wm_number number;
    const wm_status status = wm_value_evaluate(given, scope, &number, error);
    *value = number.value;
    return status;
}

wm_status wm_value_check_real(const wm_value *given, const wm_scope *scope, wm_error *error) {
    wm_number number;
    WM_TRY(wm_value_evaluate(given, scope, &number, error));
    return !number.inexact ? WM_OK
                           : WM_FAIL(error, WM_BAD_INPUT,
                                     "\"%.80s\" stands for a real, but divides integers and gives "
                                     "%.19Lg; make one of them a real, as in 1.0/n",
                                     given->text, number.value);
}

wm_status wm_value_whole(const wm_value *given, const wm_scope *scope, uint64_t least,
                         uint64_t most, uint64_t *value, wm_error *error) {
    long double number = 0;
    WM_TRY(wm_value_number(given, scope, &number, error));
    if (number != floorl(number) || number < (long double)least || number > (long double)most) {
        wm_error_set(error, "expected a whole number from %" PRIu64 " to %" PRIu64 ", found %.19Lg",
                     least, most, number);
        if (given->text != NULL) {
            wm_error_append(error, " (\"%.80s\")", given->text);
        }
        return WM_BAD_INPUT;
    }
    *value = (uint64_t)number;
    return WM_OK;
}

wm_status wm_value_text(wm_arena *arena, const wm_value *given, const wm_scope *scope,
                        const char **text, wm_error *error) {
    enum {
        LONGEST = 4096
    };
    const char *rest = given->text;
    if (rest == NULL || rest[0] == '\0') {
        return wm_value_expected("a string", given, error);
    }
    char expanded[LONGEST + sizeof(wm_params_text)] = "";
    for (char *end = expanded; *rest != '\0'; end += strlen(end)) {
        const size_t length = *rest == '{' ? wm_name_length(rest + 1) : 0;
        const wm_binding *binding = NULL;
        if (end - expanded >= LONGEST) {
            return WM_FAIL(error, WM_BAD_INPUT, "it is longer than the limit of %d bytes", LONGEST);
        }
        if (length > 0 && rest[length + 1] == '}') {
            WM_TRY(wm_scope_get(scope, rest + 1, length, &binding, error));
            snprintf(end, sizeof(wm_params_text), "%s", wm_param_format(&binding->value).text);
            rest += length + 2;
        } else {
            *end = *rest++;
        }
    }
    *text = wm_arena_copy(arena, expanded, strlen(expanded));
    return WM_OK;
}
