/* Registers, variables and their initialisers. */
#include "ptx/parse/parser.h"

#include <string.h>

enum {
    LARGEST_ALIGNMENT = 1 << 16
};

/* Reads the directives between the state space and the name. */
static wm_status read_element(wm_ptx_parser *parser, wm_ptx_variable *variable, uint32_t *lanes) {
    bool pointee = false;
    *lanes = 1;
    while (parser->token.kind == WM_TOKEN_DIRECTIVE) {
        uint32_t alignment = 0;
        if (wm_parser_accept(parser, ".align")) {
            WM_TRY(wm_parser_count(parser, &alignment));
            if (__builtin_popcount(alignment) != 1 || alignment > LARGEST_ALIGNMENT) {
                return WM_PARSER_FAIL(parser, "the alignment %u is no power of two up to %d",
                                      alignment, LARGEST_ALIGNMENT);
            }
            variable->alignment = pointee ? variable->alignment : alignment;
        } else if (wm_parser_accept(parser, ".attribute")) {
            WM_TRY(wm_parser_skip_past(parser, ")"));
        } else if (wm_parser_accept(parser, ".ptr")) {
            pointee = true;
        } else if (wm_parser_at(parser, ".v2") || wm_parser_at(parser, ".v4")) {
            *lanes = (uint32_t)(wm_parser_take(parser).text[2] - '0');
        } else if (!pointee && *lanes == 1 && wm_parser_accept(parser, ".b128")) {
            variable->type = WM_PTX_B64;
            *lanes = 2;
        } else {
            const wm_token word = wm_parser_take(parser);
            variable->type =
                pointee ? variable->type : wm_ptx_type_named(word.text + 1, word.length - 1);
        }
    }
    return WM_OK;
}

static wm_status add_registers(wm_ptx_parser *parser, wm_token name, wm_ptx_type type,
                               uint32_t range, uint32_t lanes) {
    wm_ptx_function *function = &parser->module->functions[parser->function];
    const uint64_t count = wm_max(range, 1) * lanes;
    parser->registers_declared += count;
    if (function->register_count + count > WM_LIMIT_REGISTERS ||
        parser->registers_declared > UINT64_C(8) * WM_LIMIT_REGISTERS) {
        return WM_PARSER_FAIL(
            parser, "more registers than the limit of %d a function, or eight times that a file",
            WM_LIMIT_REGISTERS);
    }
    const wm_ptx_register added = {wm_arena_copy(parser->arena, name.text, name.length), type};
    const wm_ptx_operand meaning = {.kind = type == WM_PTX_NONE ? WM_PTX_OPERAND_UNKNOWN
                                                                : WM_PTX_OPERAND_REGISTER,
                                    .index = function->register_count,
                                    .count = lanes == 1 || type == WM_PTX_NONE ? 0 : lanes};
    for (uint64_t i = 0; i < count; i++) {
        WM_PUSH(parser->arena, function->registers, function->register_count, added);
    }
    wm_parser_declare(parser, name, meaning, range);
    return WM_OK;
}

wm_status wm_parser_registers(wm_ptx_parser *parser) {
    wm_ptx_variable element = {0};
    uint32_t lanes = 0;
    wm_parser_take(parser);
    WM_TRY(read_element(parser, &element, &lanes));
    do {
        wm_token name;
        uint32_t range = 0;
        WM_TRY(wm_parser_name(parser, &name));
        if (wm_parser_accept(parser, "<")) {
            WM_TRY(wm_parser_count(parser, &range));
            WM_TRY(wm_parser_expect(parser, ">"));
        }
        WM_TRY(add_registers(parser, name, element.type, range, lanes));
    } while (wm_parser_accept(parser, ","));
    return wm_parser_expect(parser, ";");
}

wm_status wm_parser_register_parameter(wm_ptx_parser *parser) {
    wm_ptx_module *module = parser->module;
    const wm_token first = wm_parser_take(parser);
    wm_ptx_variable variable = {.space = WM_PTX_PARAM,
                                .in_register = true,
                                .held_in = module->functions[parser->function].register_count,
                                .owner = parser->function};
    uint32_t lanes = 0;
    wm_token name;
    WM_TRY(read_element(parser, &variable, &lanes));
    WM_TRY(wm_parser_name(parser, &name));
    variable.name = wm_arena_copy(parser->arena, name.text, name.length);
    variable.alignment = 1;
    variable.bytes = wm_ptx_bits(variable.type) / 8;
    variable.span = wm_parser_span(parser, first);
    /* A vector is a parameter for each element, as a call's lists spell it out. */
    for (uint32_t i = 0; i < lanes; i++, variable.held_in++) {
        WM_PUSH(parser->arena, module->variables, module->variable_count, variable);
    }
    return add_registers(parser, name, variable.type, 0, lanes);
}

static wm_status read_symbol(wm_ptx_parser *parser, wm_ptx_operand *value) {
    const bool generic = wm_parser_accept(parser, "generic");
    if (generic) {
        WM_TRY(wm_parser_expect(parser, "("));
    }
    WM_TRY(wm_parser_atom(parser, value));
    if (generic) {
        WM_TRY(wm_parser_expect(parser, ")"));
    }
    value->generic = generic;
    if (generic && wm_parser_accept(parser, "+")) {
        wm_ptx_operand offset = {0};
        WM_TRY(wm_parser_literal(parser, &offset));
        value->value += offset.value;
    }
    return WM_OK;
}

/* One element: a number, an address, or a byte of an address as in 0xFF00(generic(name)). */
static wm_status read_initial_value(wm_ptx_parser *parser, wm_ptx_variable *variable) {
    const uint32_t bytes = wm_ptx_bits(variable->type) / 8;
    wm_ptx_relocation relocation = {.offset = variable->initial_bytes, .bytes = bytes};
    wm_ptx_operand *value = &relocation.target;
    WM_TRY(read_symbol(parser, value));
    if (value->kind == WM_PTX_OPERAND_INTEGER && value->value != 0 &&
        wm_parser_accept(parser, "(")) {
        relocation.shift = (uint32_t)__builtin_ctzll(value->value);
        WM_TRY(read_symbol(parser, value));
        WM_TRY(wm_parser_expect(parser, ")"));
    }
    uint64_t bits = wm_ptx_literal(value, variable->type);
    if (value->kind == WM_PTX_OPERAND_VARIABLE || value->kind == WM_PTX_OPERAND_FUNCTION) {
        WM_PUSH(parser->arena, variable->relocations, variable->relocation_count, relocation);
    } else if (value->kind < WM_PTX_OPERAND_INTEGER || value->kind > WM_PTX_OPERAND_F64) {
        return WM_PARSER_FAIL(parser, "%s is initialised with an undeclared name", variable->name);
    }
    for (uint32_t i = 0; i < bytes; i++, bits >>= 8) {
        WM_PUSH(parser->arena, variable->initial, variable->initial_bytes, (uint8_t)bits);
    }
    return WM_OK;
}

static wm_status read_initialiser(wm_ptx_parser *parser, wm_ptx_variable *variable) {
    size_t open = 0;
    do {
        while (wm_parser_accept(parser, "{")) {
            open++;
        }
        WM_TRY(read_initial_value(parser, variable));
        while (open > 0 && wm_parser_accept(parser, "}")) {
            open--;
        }
    } while (open > 0 && wm_parser_accept(parser, ","));
    if (variable->bytes == 0) {
        variable->bytes = variable->initial_bytes;
    }
    if (variable->initial_bytes > variable->bytes) {
        return WM_PARSER_FAIL(parser, "%s has more initial values than elements", variable->name);
    }
    return open == 0 ? WM_OK : wm_parser_expected(parser, "}");
}

static wm_status read_variable(wm_ptx_parser *parser, wm_ptx_variable variable) {
    wm_ptx_module *module = parser->module;
    wm_token name;
    WM_TRY(wm_parser_name(parser, &name));
    variable.name = wm_arena_copy(parser->arena, name.text, name.length);
    while (wm_parser_accept(parser, "[")) {
        uint32_t count = 0;
        if (!wm_parser_at(parser, "]")) {
            WM_TRY(wm_parser_count(parser, &count));
        }
        WM_TRY(wm_parser_expect(parser, "]"));
        variable.array = true;
        variable.bytes = wm_size_product(variable.bytes, count);
    }
    if (variable.bytes > WM_LIMIT_DATA_BYTES) {
        return WM_PARSER_FAIL(parser, "%s is larger than the limit of 8 GiB", variable.name);
    }
    const bool known = wm_ptx_bits(variable.type) >= 8;
    const wm_ptx_operand meaning = {.kind =
                                        known ? WM_PTX_OPERAND_VARIABLE : WM_PTX_OPERAND_UNKNOWN,
                                    .index = module->variable_count};
    wm_parser_declare(parser, name, meaning, 0);
    if (wm_parser_accept(parser, "=")) {
        WM_TRY(read_initialiser(parser, &variable));
    }
    WM_PUSH(parser->arena, module->variables, module->variable_count, variable);
    return WM_OK;
}

wm_status wm_parser_variables(wm_ptx_parser *parser, wm_token first, bool external,
                              bool parameter) {
    wm_ptx_module *module = parser->module;
    const wm_token space = wm_parser_take(parser);
    wm_ptx_variable element = {.space = wm_ptx_space_named(space.text + 1, space.length - 1),
                               .external = external,
                               .owner = parser->function};
    uint32_t lanes = 0;
    WM_TRY(read_element(parser, &element, &lanes));
    element.type = element.space == WM_PTX_GENERIC ? WM_PTX_NONE : element.type;
    element.bytes = (uint64_t)wm_ptx_bits(element.type) / 8 * lanes;
    element.alignment = (uint32_t)wm_max(wm_max(element.alignment, element.bytes), 1);
    const uint32_t earliest = module->variable_count;
    do {
        WM_TRY(read_variable(parser, element));
    } while (!parameter && wm_parser_accept(parser, ","));
    if (!parameter) {
        WM_TRY(wm_parser_expect(parser, ";"));
    }
    for (uint32_t i = earliest; i < module->variable_count; i++) {
        module->variables[i].span = wm_parser_span(parser, first);
    }
    return WM_OK;
}
