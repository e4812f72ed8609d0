/* Integer expressions in operands, which inline PTX gets from macros: [%r1 + 4 * 32]. */
#include "ptx/parse/parser.h"

#include <string.h>

enum {
    DEEPEST_EXPRESSION = 64,
    UNARY = 7
};

static wm_status read_expression(wm_ptx_parser *parser, int least, int depth,
                                 wm_ptx_operand *value);

/* 0 if no binary operator comes next. */
static int precedence(const wm_ptx_parser *parser) {
    static const char *const levels[] = {"|", "^", "&", "<>", "+-", "*/"};
    const char *text = parser->token.text;
    for (size_t i = 0; parser->token.kind == WM_TOKEN_MARK && i < WM_COUNT(levels); i++) {
        if (strchr(levels[i], text[0]) != NULL) {
            return strchr("<>", text[0]) == NULL || text[1] == text[0] ? (int)i + 1 : 0;
        }
    }
    return 0;
}

/* Returns false for a division by zero, and where the result would depend on the signs. */
static bool apply(char mark, uint64_t *left, uint64_t right) {
    switch (mark) {
    case '|':
        *left |= right;
        return true;
    case '^':
        *left ^= right;
        return true;
    case '&':
        *left &= right;
        return true;
    case '+':
        *left += right;
        return true;
    case '-':
        *left -= right;
        return true;
    case '*':
        *left *= right;
        return true;
    case '<':
        *left <<= right & 63;
        return right < 64;
    default:
        break;
    }
    if (*left > INT64_MAX || right > (mark == '>' ? 63 : INT64_MAX) ||
        (mark == '/' && right == 0)) {
        return false;
    }
    *left = mark == '/' ? *left / right : *left >> right;
    return true;
}

static wm_status read_term(wm_ptx_parser *parser, int depth, wm_ptx_operand *value) {
    if (depth > DEEPEST_EXPRESSION) {
        return WM_PARSER_FAIL(parser, "an expression is nested more than %d deep",
                              DEEPEST_EXPRESSION);
    }
    if (wm_parser_accept(parser, "(")) {
        WM_TRY(read_expression(parser, 1, depth + 1, value));
        return wm_parser_expect(parser, ")");
    }
    const bool negates =
        wm_parser_at(parser, "-") && wm_token_after(parser->token).kind != WM_TOKEN_NUMBER;
    if (!negates && !wm_parser_at(parser, "~")) {
        return wm_parser_literal(parser, value);
    }
    wm_parser_take(parser);
    WM_TRY(read_expression(parser, UNARY, depth + 1, value));
    value->value = ~value->value + negates;
    return value->kind == WM_PTX_OPERAND_INTEGER ? WM_OK : wm_parser_expected(parser, "an integer");
}

static wm_status read_expression(wm_ptx_parser *parser, int least, int depth,
                                 wm_ptx_operand *value) {
    WM_TRY(read_term(parser, depth, value));
    for (int level = precedence(parser); level >= least; level = precedence(parser)) {
        const char mark = *wm_parser_take(parser).text;
        if (mark == '<' || mark == '>') {
            wm_parser_take(parser);
        }
        wm_ptx_operand right = {0};
        WM_TRY(read_expression(parser, level + 1, depth + 1, &right));
        if (value->kind != WM_PTX_OPERAND_INTEGER || right.kind != WM_PTX_OPERAND_INTEGER ||
            !apply(mark, &value->value, right.value)) {
            return WM_PARSER_FAIL(parser, "cannot evaluate the operator %c on these numbers", mark);
        }
    }
    return WM_OK;
}

wm_status wm_parser_constant(wm_ptx_parser *parser, wm_ptx_operand *value) {
    return read_expression(parser, 1, 0, value);
}
