/* Names and the braces that they live between. */
#include "ptx/parse/parser.h"

#include <ctype.h>
#include <stdlib.h>

wm_status wm_parser_open_scope(wm_ptx_parser *parser, wm_ptx_scope *scope) {
    *scope = (wm_ptx_scope){parser->symbol_count, parser->forward_count};
    if (++parser->depth > WM_LIMIT_NESTING) {
        return WM_PARSER_FAIL(parser, "scopes nest deeper than the limit of %d", WM_LIMIT_NESTING);
    }
    return WM_OK;
}

/* The index of the innermost symbol of this name, plus one; 0 if there is none. */
static uint64_t innermost(const wm_ptx_parser *parser, const char *name, size_t length) {
    const uint64_t *value = wm_map_find(&parser->names, name, length);
    return value == NULL ? 0 : *value;
}

void wm_parser_close_scope(wm_ptx_parser *parser, wm_ptx_scope scope) {
    size_t kept = scope.forwards;
    for (size_t i = scope.forwards; i < parser->forward_count; i++) {
        const wm_ptx_forward forward = parser->forwards[i];
        const uint64_t found = innermost(parser, forward.name.text, forward.name.length);
        if (found > scope.symbols &&
            parser->symbols[found - 1].meaning.kind == WM_PTX_OPERAND_LABEL) {
            forward.operand->kind = WM_PTX_OPERAND_LABEL;
            forward.operand->index = parser->symbols[found - 1].meaning.index;
        } else {
            parser->forwards[kept++] = forward;
        }
    }
    parser->depth--;
    parser->forward_count = parser->depth == 0 ? 0 : kept;
    while (parser->symbol_count > scope.symbols) {
        const wm_ptx_symbol *symbol = &parser->symbols[--parser->symbol_count];
        *wm_map_find(&parser->names, symbol->name.text, symbol->name.length) = symbol->shadowed;
    }
}

void wm_parser_declare(wm_ptx_parser *parser, wm_token name, wm_ptx_operand meaning,
                       uint32_t range) {
    uint64_t *value = wm_map_insert(&parser->names, parser->arena, name.text, name.length);
    WM_PUSH(parser->arena, parser->symbols, parser->symbol_count,
            (wm_ptx_symbol){name, meaning, range, *value});
    *value = parser->symbol_count;
}

/* The innermost %name<N> that covers a name such as %name7, or 0. */
static uint64_t covering_range(const wm_ptx_parser *parser, wm_token name, uint32_t *number) {
    size_t stem = name.length;
    while (stem > 0 && isdigit((unsigned char)name.text[stem - 1])) {
        stem--;
    }
    if (stem == name.length || name.length - stem > 9) {
        return 0;
    }
    *number = (uint32_t)strtoul(name.text + stem, NULL, 10);
    uint64_t found = innermost(parser, name.text, stem);
    while (found != 0 && parser->symbols[found - 1].range <= *number) {
        found = parser->symbols[found - 1].shadowed;
    }
    return found;
}

bool wm_parser_look_up(const wm_ptx_parser *parser, wm_token name, wm_ptx_operand *meaning) {
    uint32_t number = 0;
    const uint64_t ranged = covering_range(parser, name, &number);
    uint64_t exact = innermost(parser, name.text, name.length);
    while (exact != 0 && parser->symbols[exact - 1].range != 0) {
        exact = parser->symbols[exact - 1].shadowed;
    }
    if (exact == 0 && ranged == 0) {
        return false;
    }
    *meaning = parser->symbols[wm_max(exact, ranged) - 1].meaning;
    meaning->index += ranged > exact ? number * (uint32_t)wm_max(meaning->count, 1) : 0;
    return true;
}

void wm_parser_defer(wm_ptx_parser *parser, wm_ptx_operand *operand) {
    if (operand->kind == WM_PTX_OPERAND_UNKNOWN || operand->kind == WM_PTX_OPERAND_LABEL) {
        /* A label of an outer scope may yet be hidden by one further down in this scope. */
        const wm_token name = {.text = parser->module->text + operand->span.offset,
                               .length = operand->span.length};
        WM_PUSH(parser->arena, parser->forwards, parser->forward_count,
                (wm_ptx_forward){name, operand});
    }
}
