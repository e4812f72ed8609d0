#include "recipe/expression.h"

#include "base/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    NUMBER,
    NAME,
    NEGATE,
    ADD = '+',
    SUBTRACT = '-',
    MULTIPLY = '*',
    DIVIDE = '/',
    REMAINDER = '%'
} operation;

typedef struct wm_expression_step {
    operation does;
    int64_t number;
    const char *name; /* within the text */
} step;

/* The marks of the binary operators, loosest first. */
static const char *const levels[] = {"+-", "*/%"};

typedef struct {
    wm_arena *arena;
    wm_expression *made;
    const char *next;
    uint32_t depth;
    wm_error *error;
} reader;

static wm_status read_level(reader *state, size_t level);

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

static wm_status overflow(wm_error *error) {
    return WM_FAIL(error, WM_BAD_INPUT, "the value overflows 64 bits");
}

size_t wm_name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

wm_status wm_param_named(const wm_params *params, const char *start, size_t length,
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

static wm_status emit(reader *state, step next) {
    WM_PUSH(state->arena, state->made->steps, state->made->count, state->error, next);
    return WM_OK;
}

static wm_status read_leaf(reader *state) {
    const char *start = state->next;
    if (isdigit((unsigned char)*start)) {
        char *end = NULL;
        errno = 0;
        const int64_t number = strtoll(start, &end, strncasecmp(start, "0x", 2) == 0 ? 16 : 10);
        state->next = end;
        return errno == 0 ? emit(state, (step){NUMBER, number}) : overflow(state->error);
    }
    state->next += wm_name_length(start);
    return state->next == start ? unexpected(state, "a number, a parameter or a bracket")
                                : emit(state, (step){.does = NAME, .name = start});
}

static wm_status read_factor(reader *state) {
    const char mark = peek(state);
    if (mark != '(' && mark != '-' && mark != '+') {
        return read_leaf(state);
    }
    if (++state->depth > WM_LIMIT_NESTING) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "it nests deeper than the limit of %d",
                       WM_LIMIT_NESTING);
    }
    state->next++;
    WM_TRY(read_level(state, mark == '(' ? 0 : WM_COUNT(levels)));
    state->depth--;
    if (mark == '(' && peek(state) != ')') {
        return unexpected(state, "a closing bracket");
    }
    state->next += mark == '(';
    return mark == '-' ? emit(state, (step){NEGATE}) : WM_OK;
}

static wm_status read_level(reader *state, size_t level) {
    if (level == WM_COUNT(levels)) {
        return read_factor(state);
    }
    WM_TRY(read_level(state, level + 1));
    while (peek(state) != '\0' && strchr(levels[level], *state->next) != NULL) {
        const operation does = (operation)*state->next++;
        WM_TRY(read_level(state, level + 1));
        WM_TRY(emit(state, (step){does}));
    }
    return WM_OK;
}

wm_status wm_expression_parse(wm_arena *arena, const char *text, wm_expression *expression,
                              wm_error *error) {
    *expression = (wm_expression){.text = text};
    reader state = {.arena = arena, .made = expression, .next = text, .error = error};
    wm_status status = read_level(&state, 0);
    if (status == WM_OK && peek(&state) != '\0') {
        status = unexpected(&state, "one of + - * / %");
    }
    if (status != WM_BAD_INPUT) {
        return status;
    }
    WM_NEED(expression->flaw = wm_arena_format(arena, "%s", error->text), error);
    return WM_OK;
}

static wm_status look_up(const wm_params *params, const char *name, int64_t *value,
                         wm_error *error) {
    const wm_param *param = NULL;
    WM_TRY(wm_param_named(params, name, wm_name_length(name), &param, error));
    *value = param->integer;
    return param->type == WM_PARAM_INTEGER
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "the parameter \"%s\" is not a whole number",
                         param->name);
}

static wm_status apply(operation does, int64_t left, int64_t right, int64_t *value, bool *inexact,
                       wm_error *error) {
    if (does != DIVIDE && does != REMAINDER) {
        const bool overflows = does == ADD        ? __builtin_add_overflow(left, right, value)
                               : does == SUBTRACT ? __builtin_sub_overflow(left, right, value)
                                                  : __builtin_mul_overflow(left, right, value);
        return overflows ? overflow(error) : WM_OK;
    }
    if (right == 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "division by zero");
    }
    if (left == INT64_MIN && right == -1) {
        return overflow(error);
    }
    *inexact |= does == DIVIDE && left % right != 0;
    *value = does == DIVIDE ? left / right : left % right;
    return WM_OK;
}

static wm_status work_out(const wm_expression *expression, const wm_params *params,
                          wm_quotient *result, wm_error *error) {
    /* Within each bracket, one operand may wait at each level. */
    int64_t stack[(WM_LIMIT_NESTING + 2) * WM_COUNT(levels)] = {0};
    int64_t *top = stack;
    if (expression->flaw != NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s", expression->flaw);
    }
    for (size_t i = 0; i < expression->count; i++) {
        const step *next = &expression->steps[i];
        if (next->does == NUMBER) {
            *++top = next->number;
        } else if (next->does == NAME) {
            WM_TRY(look_up(params, next->name, ++top, error));
        } else if (next->does == NEGATE) {
            WM_TRY(apply(SUBTRACT, 0, *top, top, &result->inexact, error));
        } else {
            top--;
            WM_TRY(apply(next->does, top[0], top[1], top, &result->inexact, error));
        }
    }
    result->value = *top;
    return WM_OK;
}

wm_status wm_expression_evaluate(const wm_expression *expression, const wm_params *params,
                                 wm_quotient *result, wm_error *error) {
    *result = (wm_quotient){0};
    WM_TRY_AT(work_out(expression, params, result, error), error, "in \"%.80s\"", expression->text);
    return WM_OK;
}
