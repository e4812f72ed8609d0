/* The outline of a module: its directives, functions and blocks. */
#include "ptx/parse/parser.h"

#include <stdlib.h>
#include <string.h>

static wm_ptx_function *current(const wm_ptx_parser *parser) {
    return &parser->module->functions[parser->function];
}

static bool at_state_space(const wm_ptx_parser *parser) {
    const wm_token token = parser->token;
    return token.kind == WM_TOKEN_DIRECTIVE &&
           wm_ptx_space_named(token.text + 1, token.length - 1) != WM_PTX_GENERIC;
}

static wm_status read_branch_targets(wm_ptx_parser *parser, wm_token name) {
    wm_ptx_operand list = {.kind = WM_PTX_OPERAND_LIST};
    do {
        wm_token label;
        WM_TRY(wm_parser_name(parser, &label));
        const wm_ptx_operand target = {.kind = WM_PTX_OPERAND_UNKNOWN,
                                       .span = wm_parser_span(parser, label)};
        WM_PUSH(parser->arena, list.items, list.count, target);
    } while (wm_parser_accept(parser, ","));
    for (uint32_t i = 0; i < list.count; i++) {
        wm_parser_defer(parser, &list.items[i]);
    }
    wm_parser_declare(parser, name, list, 0);
    return wm_parser_expect(parser, ";");
}

static wm_status read_label(wm_ptx_parser *parser) {
    const wm_token name = wm_parser_take(parser);
    wm_parser_take(parser);
    if (wm_parser_accept(parser, ".branchtargets")) {
        return read_branch_targets(parser, name);
    }
    if (wm_parser_accept(parser, ".callprototype") || wm_parser_accept(parser, ".calltargets")) {
        return wm_parser_skip_past(parser, ";");
    }
    const wm_ptx_operand label = {.kind = WM_PTX_OPERAND_LABEL,
                                  .index = current(parser)->instruction_count};
    wm_parser_declare(parser, name, label, 0);
    return WM_OK;
}

static wm_status read_statement(wm_ptx_parser *parser) {
    if (parser->token.kind == WM_TOKEN_WORD && *wm_token_after(parser->token).text == ':') {
        return read_label(parser);
    }
    if (wm_parser_accept(parser, ".loc")) {
        return wm_parser_loc(parser);
    }
    if (wm_parser_at(parser, ".pragma") || wm_parser_at(parser, ";")) {
        return wm_parser_skip_past(parser, ";");
    }
    if (wm_parser_at(parser, ".reg")) {
        return wm_parser_registers(parser);
    }
    if (at_state_space(parser)) {
        return wm_parser_variables(parser, parser->token, false, false);
    }
    return wm_parser_instruction(parser);
}

/* Starts after the opening brace. */
static wm_status read_block(wm_ptx_parser *parser) {
    wm_ptx_scope scope;
    WM_TRY(wm_parser_open_scope(parser, &scope));
    while (!wm_parser_accept(parser, "}")) {
        WM_TRY(wm_parser_accept(parser, "{") ? read_block(parser) : read_statement(parser));
    }
    wm_parser_close_scope(parser, scope);
    return WM_OK;
}

static wm_status read_parameters(wm_ptx_parser *parser, uint32_t **variables, uint32_t *count) {
    *variables = NULL;
    *count = 0;
    if (!wm_parser_accept(parser, "(") || wm_parser_accept(parser, ")")) {
        return WM_OK;
    }
    do {
        uint32_t added = parser->module->variable_count;
        if (wm_parser_at(parser, ".param")) {
            WM_TRY(wm_parser_variables(parser, parser->token, false, true));
        } else if (wm_parser_at(parser, ".reg") && !current(parser)->kernel) {
            WM_TRY(wm_parser_register_parameter(parser));
        } else {
            return wm_parser_expected(parser, ".param");
        }
        for (; added < parser->module->variable_count; added++) {
            WM_PUSH(parser->arena, *variables, *count, added);
        }
    } while (wm_parser_accept(parser, ","));
    return wm_parser_expect(parser, ")");
}

static wm_status read_tuning(wm_ptx_parser *parser) {
    const wm_token word = wm_parser_take(parser);
    if (wm_ptx_word_is(word.text, word.length, ".pragma")) {
        return wm_parser_skip_past(parser, ";");
    }
    uint32_t values[3] = {1, 1, 1};
    for (size_t i = 0; i < 3 && parser->token.kind == WM_TOKEN_NUMBER; i++) {
        WM_TRY(wm_parser_count(parser, &values[i]));
        wm_parser_accept(parser, ",");
    }
    if (wm_ptx_word_is(word.text, word.length, ".maxntid")) {
        current(parser)->most_threads = wm_size_product((uint64_t)values[0] * values[1], values[2]);
    } else if (wm_ptx_word_is(word.text, word.length, ".reqntid")) {
        memcpy(current(parser)->required_block, values, sizeof values);
    } else if (wm_ptx_word_is(word.text, word.length, ".reqnctapercluster")) {
        memcpy(current(parser)->required_cluster, values, sizeof values);
    } else if (wm_ptx_word_is(word.text, word.length, ".explicitcluster")) {
        current(parser)->needs_cluster = true;
    }
    return WM_OK;
}

static wm_status read_body(wm_ptx_parser *parser) {
    wm_ptx_function *function = current(parser);
    WM_TRY(wm_parser_expect(parser, "{"));
    function->defined = true;
    function->body_offset = wm_parser_span(parser, parser->previous).offset + 1;
    parser->origin = 0;
    WM_TRY(read_block(parser));

    /* A label may stand last, and control may run off the end. */
    const wm_ptx_instruction end = {.opcode = WM_PTX_RET,
                                    .form = WM_PTX_RET,
                                    .mnemonic = "ret",
                                    .vector = 1,
                                    .guard = WM_PTX_NO_INDEX,
                                    .ptx_line = parser->previous.line,
                                    .origin = parser->origin};
    WM_PUSH(parser->arena, function->instructions, function->instruction_count, end);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        wm_parser_check_instruction(&function->instructions[i]);
    }
    return WM_OK;
}

/* Finds the function whose heading starts here, or adds it. Its name follows the results. */
static wm_status enter_function(wm_ptx_parser *parser) {
    wm_ptx_module *module = parser->module;
    wm_token name = parser->token;
    if (wm_parser_at(parser, "(")) {
        while (name.kind != WM_TOKEN_END && *name.text != ')') {
            name = wm_token_after(name);
        }
        name = wm_token_after(name);
    }
    wm_ptx_operand known;
    if (wm_parser_look_up(parser, name, &known) && known.kind == WM_PTX_OPERAND_FUNCTION) {
        parser->function = known.index;
        return current(parser)->defined
                   ? WM_PARSER_FAIL(parser, "%s is defined twice", current(parser)->name)
                   : WM_OK;
    }
    const wm_ptx_function added = {.name = wm_arena_copy(parser->arena, name.text, name.length)};
    parser->function = module->function_count;
    WM_PUSH(parser->arena, module->functions, module->function_count, added);
    wm_parser_declare(parser, name,
                      (wm_ptx_operand){.kind = WM_PTX_OPERAND_FUNCTION, .index = parser->function},
                      0);
    return WM_OK;
}

static wm_status read_function(wm_ptx_parser *parser, wm_token first, bool kernel) {
    WM_TRY(enter_function(parser));
    wm_ptx_function *function = current(parser);
    function->kernel = kernel;
    wm_ptx_scope scope;
    wm_token name;
    WM_TRY(wm_parser_open_scope(parser, &scope));
    WM_TRY(read_parameters(parser, &function->results, &function->result_count));
    WM_TRY(wm_parser_name(parser, &name));
    WM_TRY(read_parameters(parser, &function->params, &function->param_count));
    while (parser->token.kind == WM_TOKEN_DIRECTIVE) {
        WM_TRY(read_tuning(parser));
    }
    if (!wm_parser_accept(parser, ";")) {
        WM_TRY(read_body(parser));
    }
    wm_parser_close_scope(parser, scope);
    function->span = wm_parser_span(parser, first);
    parser->function = WM_PTX_NO_INDEX;
    return WM_OK;
}

static wm_status read_declaration(wm_ptx_parser *parser) {
    const wm_token first = parser->token;
    const bool external = wm_parser_accept(parser, ".extern");
    while (wm_parser_at(parser, ".visible") || wm_parser_at(parser, ".weak") ||
           wm_parser_at(parser, ".common")) {
        wm_parser_take(parser);
    }
    if (wm_parser_accept(parser, ".entry")) {
        return read_function(parser, first, true);
    }
    if (wm_parser_accept(parser, ".func")) {
        return read_function(parser, first, false);
    }
    if (at_state_space(parser)) {
        return wm_parser_variables(parser, first, external, false);
    }
    return wm_parser_expected(parser, "a PTX function or variable");
}

static wm_status read_heading(wm_ptx_parser *parser) {
    wm_token target;
    WM_TRY(wm_parser_expect(parser, ".version"));
    wm_parser_take(parser);
    WM_TRY(wm_parser_expect(parser, ".target"));
    do {
        WM_TRY(wm_parser_name(parser, &target));
        if (strncmp(target.text, "sm_", 3) == 0) {
            parser->module->arch = (uint32_t)strtoul(target.text + 3, NULL, 10);
            parser->module->only_arch = target.text[target.length - 1] == 'a';
        }
    } while (wm_parser_accept(parser, ","));
    if (!wm_parser_accept(parser, ".address_size") || !wm_parser_accept(parser, "64")) {
        return wm_parser_expected(parser, ".address_size 64");
    }
    return WM_OK;
}

wm_status wm_ptx_parse(wm_arena *arena, const char *name, const char *text, wm_ptx_module *module,
                       wm_error *error) {
    *module = (wm_ptx_module){.name = name, .text = text};
    wm_ptx_parser parser = {.arena = arena,
                            .error = error,
                            .module = module,
                            .token = {.text = text, .line = 1},
                            .function = WM_PTX_NO_INDEX};
    wm_parser_take(&parser);
    WM_TRY(read_heading(&parser));
    while (parser.token.kind != WM_TOKEN_END) {
        if (wm_parser_accept(&parser, ".file")) {
            WM_TRY(wm_parser_file(&parser));
        } else if (wm_parser_accept(&parser, ".section")) {
            WM_TRY(wm_parser_skip_past(&parser, "}"));
        } else if (wm_parser_accept(&parser, ".pragma") || wm_parser_accept(&parser, ".alias")) {
            WM_TRY(wm_parser_skip_past(&parser, ";"));
        } else {
            WM_TRY(read_declaration(&parser));
        }
    }
    return wm_parser_locate_instructions(&parser);
}
