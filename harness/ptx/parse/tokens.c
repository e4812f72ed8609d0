/* Taking tokens and literals. */
#include "base/bits.h"
#include "ptx/parse/parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

wm_token wm_parser_take(wm_ptx_parser *parser) {
    parser->previous = parser->token;
    parser->token = wm_token_after(parser->token);
    return parser->previous;
}

bool wm_parser_at(const wm_ptx_parser *parser, const char *text) {
    return wm_ptx_word_is(parser->token.text, parser->token.length, text);
}

bool wm_parser_accept(wm_ptx_parser *parser, const char *text) {
    const bool found = wm_parser_at(parser, text);
    if (found) {
        wm_parser_take(parser);
    }
    return found;
}

wm_status wm_parser_expected(wm_ptx_parser *parser, const char *wanted) {
    if (parser->token.kind == WM_TOKEN_END) {
        return WM_PARSER_FAIL(parser, "expected %s, but the file ends", wanted);
    }
    return WM_PARSER_FAIL(parser, "expected %s, found \"%.*s\"", wanted,
                          (int)wm_min(parser->token.length, 60), parser->token.text);
}

wm_status wm_parser_expect(wm_ptx_parser *parser, const char *text) {
    return wm_parser_accept(parser, text) ? WM_OK : wm_parser_expected(parser, text);
}

wm_status wm_parser_name(wm_ptx_parser *parser, wm_token *name) {
    *name = parser->token;
    if (name->kind != WM_TOKEN_WORD) {
        return wm_parser_expected(parser, "a name");
    }
    wm_parser_take(parser);
    return WM_OK;
}

/* Returns the end of the number. */
static const char *read_number(wm_token token, wm_ptx_operand *literal) {
    const int prefix =
        token.text[0] == '0' && token.length > 2 ? tolower((unsigned char)token.text[1]) : 0;
    char *end = NULL;
    if (prefix == 'f' || prefix == 'd') {
        literal->kind = prefix == 'f' ? WM_PTX_OPERAND_F32 : WM_PTX_OPERAND_F64;
        literal->value = strtoull(token.text + 2, &end, 16);
        return end;
    }
    literal->kind = WM_PTX_OPERAND_INTEGER;
    literal->value =
        prefix == 'b' ? strtoull(token.text + 2, &end, 2) : strtoull(token.text, &end, 0);
    if (*end == '.' || *end == 'e' || *end == 'E') {
        literal->kind = WM_PTX_OPERAND_F64;
        literal->value = wm_bits_of_f64(strtod(token.text, &end));
    }
    return *end == 'U' ? end + 1 : end;
}

wm_status wm_parser_literal(wm_ptx_parser *parser, wm_ptx_operand *literal) {
    const bool negative = wm_parser_accept(parser, "-");
    const wm_token token = parser->token;
    errno = 0;
    if (token.kind != WM_TOKEN_NUMBER || read_number(token, literal) != token.text + token.length ||
        errno != 0) {
        return wm_parser_expected(parser, "a number");
    }
    wm_parser_take(parser);
    if (negative && literal->kind == WM_PTX_OPERAND_INTEGER) {
        literal->value = 0 - literal->value;
    } else if (negative) {
        literal->value ^= UINT64_C(1) << (literal->kind == WM_PTX_OPERAND_F32 ? 31 : 63);
    }
    return WM_OK;
}

wm_status wm_parser_count(wm_ptx_parser *parser, uint32_t *count) {
    wm_ptx_operand literal = {0};
    WM_TRY(wm_parser_literal(parser, &literal));
    if (literal.kind != WM_PTX_OPERAND_INTEGER || literal.value > UINT32_MAX) {
        return WM_PARSER_FAIL(parser, "expected a count from 0 to %u", UINT32_MAX);
    }
    *count = (uint32_t)literal.value;
    return WM_OK;
}

void wm_parser_skip_line(wm_ptx_parser *parser, uint32_t line) {
    while (parser->token.kind != WM_TOKEN_END && parser->token.line == line) {
        wm_parser_take(parser);
    }
}

wm_status wm_parser_skip_past(wm_ptx_parser *parser, const char *text) {
    while (parser->token.kind != WM_TOKEN_END && !wm_parser_at(parser, text)) {
        wm_parser_take(parser);
    }
    return wm_parser_expect(parser, text);
}

wm_ptx_span wm_parser_span(const wm_ptx_parser *parser, wm_token first) {
    const char *end = parser->previous.text + parser->previous.length;
    return (wm_ptx_span){(uint32_t)(first.text - parser->module->text),
                         (uint32_t)(end - first.text)};
}
