/* The parser's state, shared by the files that read each part of the grammar. */
#ifndef WM_PTX_PARSE_PARSER_H
#define WM_PTX_PARSE_PARSER_H

#include "base/limits.h"
#include "base/map.h"
#include "ptx/module.h"
#include "ptx/parse/lexer.h"

typedef struct {
    wm_token name;
    wm_ptx_operand meaning;
    uint32_t range;    /* N for the registers %name<N>, otherwise 0 */
    uint64_t shadowed; /* the map's earlier value for this name */
} wm_ptx_symbol;

/* A name that was used before any declaration: a label, unless its scopes end without one. */
typedef struct {
    wm_token name;
    wm_ptx_operand *operand;
} wm_ptx_forward;

typedef struct {
    uint32_t file;
    uint32_t line;
    uint32_t caller; /* the origin that this one was inlined at, or 0 */
} wm_ptx_origin;

typedef struct {
    uint32_t number;
    const char *path;
} wm_ptx_file;

typedef struct {
    wm_arena *arena;
    wm_error *error;
    wm_ptx_module *module;
    wm_token token;    /* the next one to take */
    wm_token previous; /* the last one taken */
    uint32_t function; /* being read, or WM_PTX_NO_INDEX */
    uint32_t depth;    /* of scopes */
    uint64_t registers_declared;

    wm_map names; /* to 1 + the index of the innermost symbol */
    wm_ptx_symbol *symbols;
    size_t symbol_count;
    wm_ptx_forward *forwards;
    size_t forward_count;

    wm_map origin_at;       /* file, line and column to the latest origin there */
    wm_ptx_origin *origins; /* origin N is at index N - 1 */
    uint32_t origin_count;
    uint32_t origin;
    wm_ptx_file *files;
    size_t file_count;
} wm_ptx_parser;

/* tokens.c */
wm_token wm_parser_take(wm_ptx_parser *parser);
bool wm_parser_at(const wm_ptx_parser *parser, const char *text);
bool wm_parser_accept(wm_ptx_parser *parser, const char *text);
wm_status wm_parser_expect(wm_ptx_parser *parser, const char *text);
wm_status wm_parser_expected(wm_ptx_parser *parser, const char *wanted);
wm_status wm_parser_name(wm_ptx_parser *parser, wm_token *name);
wm_status wm_parser_literal(wm_ptx_parser *parser, wm_ptx_operand *literal);
wm_status wm_parser_count(wm_ptx_parser *parser, uint32_t *count);
void wm_parser_skip_line(wm_ptx_parser *parser, uint32_t line);
wm_status wm_parser_skip_past(wm_ptx_parser *parser, const char *text);
/* From the start of `first` to the end of the last token taken. */
wm_ptx_span wm_parser_span(const wm_ptx_parser *parser, wm_token first);

#define WM_PARSER_FAIL(parser, format, ...)                                                        \
    WM_FAIL((parser)->error, WM_BAD_INPUT, "%s:%u: " format, (parser)->module->name,               \
            (parser)->token.line, __VA_ARGS__)

/* constant.c: a literal, or an expression of integers. */
wm_status wm_parser_constant(wm_ptx_parser *parser, wm_ptx_operand *value);

/* scope.c */
typedef struct {
    size_t symbols;
    size_t forwards;
} wm_ptx_scope;
wm_status wm_parser_open_scope(wm_ptx_parser *parser, wm_ptx_scope *scope);
void wm_parser_close_scope(wm_ptx_parser *parser, wm_ptx_scope scope);
void wm_parser_declare(wm_ptx_parser *parser, wm_token name, wm_ptx_operand meaning,
                       uint32_t range);
/* A vector register comes as the first of `count`, with no items. */
bool wm_parser_look_up(const wm_ptx_parser *parser, wm_token name, wm_ptx_operand *meaning);
/* Leaves an unknown or label operand, which must not move again, to the end of its scope. */
void wm_parser_defer(wm_ptx_parser *parser, wm_ptx_operand *operand);

/* declaration.c: all start at the state space. */
wm_status wm_parser_registers(wm_ptx_parser *parser);
wm_status wm_parser_register_parameter(wm_ptx_parser *parser);
/* A parameter is one variable with no semicolon. `first` is the declaration's first token. */
wm_status wm_parser_variables(wm_ptx_parser *parser, wm_token first, bool external, bool parameter);

/* instruction.c */
wm_status wm_parser_instruction(wm_ptx_parser *parser);
wm_status wm_parser_atom(wm_ptx_parser *parser, wm_ptx_operand *operand);
/* Marks as unknown what uses an undeclared name or has the wrong number of operands. */
void wm_parser_check_instruction(wm_ptx_instruction *instruction);

/* mnemonic.c */
void wm_parser_decode_mnemonic(wm_ptx_instruction *instruction);

/* origin.c: the first two start after their directive. */
wm_status wm_parser_file(wm_ptx_parser *parser);
wm_status wm_parser_loc(wm_ptx_parser *parser);
wm_status wm_parser_locate_instructions(const wm_ptx_parser *parser);

/* resolve.c: call again if the opcode changes. */
void wm_parser_resolve(wm_ptx_instruction *instruction);

#endif
