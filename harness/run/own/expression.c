#include "run/own/expression.h"

#include "base/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *next;
    const wm_params *params;
    uint32_t depth;
    bool inexact; /* a division has dropped a remainder */
    wm_error *error;
} reader;

static wm_status read_sum(reader *state, int64_t *value);

static char peek(reader *state) {
    state->next += strspn(state->next, " \t\r\n");
    return *state->next;
}

static wm_status unexpected(const reader *state, const char *wanted) {
    return *state->next == '\0'
               ? WM_FAIL(state->error, WM_BAD_INPUT, "expected %s at the end", wanted)
               : WM_FAIL(state->error, WM_BAD_INPUT, "expected %s at \"%.20s\"", wanted,
                         state->next);
}

static wm_status overflow(const reader *state) {
    return WM_FAIL(state->error, WM_BAD_INPUT, "the value overflows 64 bits");
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

static wm_status find_param(const wm_params *params, const char *start, size_t length,
                            const wm_param **param, wm_error *error) {
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)wm_min(length, sizeof name), start);
    *param = wm_params_find(params, name);
    if (*param != NULL) {
        return WM_OK;
    }
    wm_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < params->count; i++) {
        wm_suggest_offer(&suggestion, params->items[i].name);
    }
    wm_error_set(error, "unknown parameter \"%s\"", name);
    wm_suggest_append(&suggestion, error);
    return WM_BAD_INPUT;
}

static wm_status read_leaf(reader *state, int64_t *value) {
    if (isdigit((unsigned char)*state->next)) {
        char *end = NULL;
        errno = 0;
        *value = strtoll(state->next, &end, strncasecmp(state->next, "0x", 2) == 0 ? 16 : 10);
        state->next = end;
        return errno == 0 ? WM_OK : overflow(state);
    }
    const size_t length = name_length(state->next);
    const wm_param *param = NULL;
    WM_TRY(length == 0 ? unexpected(state, "a number, a parameter or a bracket")
                       : find_param(state->params, state->next, length, &param, state->error));
    state->next += length;
    *value = param->integer;
    return param->type == WM_PARAM_INTEGER
               ? WM_OK
               : WM_FAIL(state->error, WM_BAD_INPUT, "the parameter \"%s\" is not a whole number",
                         param->name);
}

static wm_status read_factor(reader *state, int64_t *value) {
    const char mark = peek(state);
    if (mark != '(' && mark != '-' && mark != '+') {
        return read_leaf(state, value);
    }
    if (++state->depth > WM_LIMIT_NESTING) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "it nests deeper than the limit of %d",
                       WM_LIMIT_NESTING);
    }
    state->next++;
    WM_TRY(mark == '(' ? read_sum(state, value) : read_factor(state, value));
    state->depth--;
    if (mark == '(') {
        WM_TRY(peek(state) == ')' ? WM_OK : unexpected(state, "a closing bracket"));
        state->next++;
    }
    return mark == '-' && __builtin_sub_overflow(0, *value, value) ? overflow(state) : WM_OK;
}

static wm_status read_product(reader *state, int64_t *value) {
    WM_TRY(read_factor(state, value));
    for (char mark = peek(state); mark == '*' || mark == '/' || mark == '%'; mark = peek(state)) {
        int64_t right = 0;
        state->next++;
        WM_TRY(read_factor(state, &right));
        if (mark != '*' && right == 0) {
            return WM_FAIL(state->error, WM_BAD_INPUT, "division by zero");
        }
        if (mark == '*' ? __builtin_mul_overflow(*value, right, value)
                        : *value == INT64_MIN && right == -1) {
            return overflow(state);
        }
        state->inexact |= mark == '/' && *value % right != 0;
        *value = mark == '*' ? *value : mark == '/' ? *value / right : *value % right;
    }
    return WM_OK;
}

static wm_status read_sum(reader *state, int64_t *value) {
    WM_TRY(read_product(state, value));
    for (char mark = peek(state); mark == '+' || mark == '-'; mark = peek(state)) {
        int64_t right = 0;
        state->next++;
        WM_TRY(read_product(state, &right));
        if (mark == '+' ? __builtin_add_overflow(*value, right, value)
                        : __builtin_sub_overflow(*value, right, value)) {
            return overflow(state);
        }
    }
    return WM_OK;
}

wm_status wm_expression_evaluate(const char *text, const wm_params *params, int64_t *value,
                                 wm_error *error) {
    reader state = {.next = text, .params = params, .error = error};
    wm_status status = read_sum(&state, value);
    status =
        status == WM_OK && peek(&state) != '\0' ? unexpected(&state, "one of + - * / %") : status;
    WM_TRY_AT(status, error, "in \"%.80s\"", text);
    return WM_OK;
}

wm_status wm_value_number(const json_t *given, const wm_params *params, long double *value,
                          wm_error *error) {
    if (json_is_string(given)) {
        const wm_param *param = wm_params_find(params, json_string_value(given));
        int64_t whole = 0;
        const bool real = param != NULL && param->type == WM_PARAM_REAL;
        WM_TRY(real ? WM_OK
                    : wm_expression_evaluate(json_string_value(given), params, &whole, error));
        *value = real ? (long double)param->real : (long double)whole;
        return WM_OK;
    }
    *value = json_is_integer(given) ? (long double)json_integer_value(given)
             : json_is_real(given)  ? (long double)json_real_value(given)
                                    : json_is_true(given);
    return json_is_number(given) || json_is_boolean(given)
               ? WM_OK
               : wm_json_expected("a number or an expression", given, error);
}

wm_status wm_value_check_real(wm_arena *arena, const json_t *given, const wm_params *params,
                              const char **warning, wm_error *error) {
    reader state = {.next = json_string_value(given), .params = params, .error = error};
    int64_t value = 0;
    if (state.next != NULL && read_sum(&state, &value) == WM_OK && state.inexact) {
        WM_NEED(*warning = wm_arena_format(arena,
                                           "integer-division: \"%.80s\" stands for a real, but "
                                           "divides integers and gives %" PRId64
                                           "; give the real as a number or a parameter",
                                           json_string_value(given), value),
                error);
    }
    return WM_OK;
}

wm_status wm_value_whole(const json_t *given, const wm_params *params, uint64_t least,
                         uint64_t most, uint64_t *value, wm_error *error) {
    long double number = 0;
    WM_TRY(wm_value_number(given, params, &number, error));
    if (number != floorl(number) || number < (long double)least || number > (long double)most) {
        wm_error_set(error, "expected a whole number from %" PRIu64 " to %" PRIu64 ", found %.19Lg",
                     least, most, number);
        if (json_is_string(given)) {
            wm_error_append(error, " (\"%.80s\")", json_string_value(given));
        }
        return WM_BAD_INPUT;
    }
    *value = (uint64_t)number;
    return WM_OK;
}

wm_status wm_value_text(wm_arena *arena, const json_t *given, const wm_params *params,
                        const char **text, wm_error *error) {
    enum {
        LONGEST = 4096
    };
    const char *rest = json_string_value(given);
    if (rest == NULL || rest[0] == '\0') {
        return wm_json_expected("a string", given, error);
    }
    char expanded[LONGEST + sizeof(wm_params_text)] = "";
    for (char *end = expanded; *rest != '\0'; end += strlen(end)) {
        const size_t length = *rest == '{' ? name_length(rest + 1) : 0;
        const wm_param *param = NULL;
        if (end - expanded >= LONGEST) {
            return WM_FAIL(error, WM_BAD_INPUT, "it is longer than the limit of %d bytes", LONGEST);
        }
        if (length > 0 && rest[length + 1] == '}') {
            WM_TRY(find_param(params, rest + 1, length, &param, error));
            snprintf(end, sizeof(wm_params_text), "%s", wm_param_format(param).text);
            rest += length + 2;
        } else {
            *end = *rest++;
        }
    }
    WM_NEED(*text = wm_arena_copy(arena, expanded, strlen(expanded)), error);
    return WM_OK;
}
