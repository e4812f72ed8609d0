/* Instructions and their operands. */
#include "ptx/parse/parser.h"

#include <string.h>

/* An element of a vector register: name.x, or name.r. */
static bool name_element(const wm_ptx_parser *parser, wm_token name, wm_ptx_operand *operand) {
    static const char letters[] = "xyzwrgba";
    const char *letter = strchr(letters, name.text[name.length - 1]);
    if (name.length < 3 || name.text[name.length - 2] != '.' || letter == NULL) {
        return false;
    }
    const uint32_t element = (uint32_t)(letter - letters) % 4;
    name.length -= 2;
    if (!wm_parser_look_up(parser, name, operand) || operand->kind != WM_PTX_OPERAND_REGISTER ||
        element >= operand->count) {
        return false;
    }
    operand->index += element;
    operand->count = 0;
    return true;
}

/* A whole vector register is the list of its elements. */
static wm_status spell_out(wm_ptx_parser *parser, wm_ptx_operand *operand) {
    if (operand->kind != WM_PTX_OPERAND_REGISTER || operand->count == 0) {
        return WM_OK;
    }
    WM_NEW(parser->arena, operand->items, operand->count, parser->error);
    for (uint32_t i = 0; i < operand->count; i++) {
        operand->items[i] = (wm_ptx_operand){
            .kind = WM_PTX_OPERAND_REGISTER, .index = operand->index + i, .span = operand->span};
    }
    operand->kind = WM_PTX_OPERAND_LIST;
    return WM_OK;
}

static void name_operand(const wm_ptx_parser *parser, wm_token name, wm_ptx_operand *operand) {
    if (wm_parser_look_up(parser, name, operand) || name_element(parser, name, operand)) {
        return;
    }
    *operand = (wm_ptx_operand){.kind = WM_PTX_OPERAND_UNKNOWN};
    if (wm_ptx_word_is(name.text, name.length, "_")) {
        operand->kind = WM_PTX_OPERAND_SINK;
    } else if (wm_ptx_word_is(name.text, name.length, "WARP_SZ")) {
        *operand = (wm_ptx_operand){.kind = WM_PTX_OPERAND_INTEGER, .value = 32};
    }
    for (uint32_t i = 0; i < WM_PTX_SPECIAL_COUNT; i++) {
        if (wm_ptx_word_is(name.text, name.length, wm_ptx_specials[i])) {
            *operand = (wm_ptx_operand){.kind = WM_PTX_OPERAND_SPECIAL, .index = i};
        }
    }
}

wm_status wm_parser_atom(wm_ptx_parser *parser, wm_ptx_operand *operand) {
    const bool negated = wm_parser_accept(parser, "!");
    const wm_token first = parser->token;
    *operand = (wm_ptx_operand){0};
    if (first.kind == WM_TOKEN_WORD) {
        name_operand(parser, wm_parser_take(parser), operand);
    } else {
        WM_TRY(wm_parser_constant(parser, operand));
    }
    operand->span = wm_parser_span(parser, first);
    operand->negated = negated;
    if (wm_parser_accept(parser, "+") || wm_parser_at(parser, "-")) {
        wm_ptx_operand offset = {0};
        WM_TRY(wm_parser_constant(parser, &offset));
        operand->value += offset.value;
    }
    return spell_out(parser, operand);
}

static wm_status add_item(wm_ptx_parser *parser, wm_ptx_operand *list) {
    wm_ptx_operand item;
    WM_TRY(wm_parser_atom(parser, &item));
    /* Lists do not nest, so a vector register in one stands for its elements. */
    for (uint32_t i = 0; i < wm_max(item.count, 1); i++) {
        WM_PUSH(parser->arena, list->items, list->count, item.count == 0 ? item : item.items[i]);
    }
    return WM_OK;
}

static wm_status read_items(wm_ptx_parser *parser, wm_ptx_operand *list, const char *closer) {
    list->items = NULL;
    list->count = 0;
    if (wm_parser_accept(parser, closer)) {
        return WM_OK;
    }
    do {
        WM_TRY(add_item(parser, list));
    } while (wm_parser_accept(parser, ","));
    return wm_parser_expect(parser, closer);
}

static wm_status read_address(wm_ptx_parser *parser, wm_ptx_operand *operand) {
    WM_TRY(wm_parser_atom(parser, operand));
    operand->address = true;
    if (wm_parser_accept(parser, ",")) {
        WM_TRY(wm_parser_expect(parser, "{"));
        WM_TRY(read_items(parser, operand, "}"));
    }
    return wm_parser_expect(parser, "]");
}

static wm_status read_operand(wm_ptx_parser *parser, bool in_call, wm_ptx_operand *operand) {
    *operand = (wm_ptx_operand){.kind = WM_PTX_OPERAND_LIST};
    if (wm_parser_accept(parser, "{")) {
        return read_items(parser, operand, "}");
    }
    if (in_call && wm_parser_accept(parser, "(")) {
        return read_items(parser, operand, ")");
    }
    if (wm_parser_accept(parser, "[")) {
        return read_address(parser, operand);
    }
    WM_TRY(wm_parser_atom(parser, operand));
    if (operand->count == 0 && wm_parser_accept(parser, "|")) {
        const wm_ptx_operand value = *operand;
        *operand = (wm_ptx_operand){.kind = WM_PTX_OPERAND_PAIR};
        WM_PUSH(parser->arena, operand->items, operand->count, value);
        return add_item(parser, operand);
    }
    return WM_OK;
}

static wm_status read_operands(wm_ptx_parser *parser, wm_ptx_instruction *instruction) {
    if (wm_parser_accept(parser, ";")) {
        return WM_OK;
    }
    do {
        wm_ptx_operand operand;
        WM_TRY(read_operand(parser, instruction->opcode == WM_PTX_CALL, &operand));
        WM_PUSH(parser->arena, instruction->operands, instruction->operand_count, operand);
    } while (wm_parser_accept(parser, ","));
    return wm_parser_expect(parser, ";");
}

/* Results and arguments are optional in the text, and an indirect call ends with a prototype. */
static wm_status complete_call(wm_ptx_parser *parser, wm_ptx_instruction *call) {
    const wm_ptx_operand *given = call->operands;
    const uint32_t count = call->operand_count;
    const wm_ptx_operand none = {.kind = WM_PTX_OPERAND_LIST};
    const uint32_t callee = count > 0 && given[0].kind == WM_PTX_OPERAND_LIST;
    if (callee >= count) {
        return WM_PARSER_FAIL(parser, "%s names no function", call->mnemonic);
    }
    WM_NEW(parser->arena, call->operands, 3, parser->error);
    call->operand_count = 3;
    call->operands[0] = callee == 1 ? given[0] : none;
    call->operands[1] = given[callee];
    const bool arguments = callee + 1 < count && given[callee + 1].kind == WM_PTX_OPERAND_LIST;
    call->operands[2] = arguments ? given[callee + 1] : none;
    return WM_OK;
}

static wm_status read_guard(wm_ptx_parser *parser, wm_ptx_instruction *instruction) {
    const wm_ptx_function *function = &parser->module->functions[parser->function];
    wm_ptx_operand guard;
    WM_TRY(wm_parser_atom(parser, &guard));
    if (guard.kind != WM_PTX_OPERAND_REGISTER ||
        function->registers[guard.index].type != WM_PTX_PRED) {
        return WM_PARSER_FAIL(parser, "%s", "the guard is not a declared predicate");
    }
    instruction->guard = guard.index;
    instruction->guard_negated = guard.negated;
    return WM_OK;
}

/* An instruction that is not known may have operands of any form. Its names are still kept, so
 * that an analysis sees what it mentions. */
static wm_status read_unknown_operands(wm_ptx_parser *parser, wm_ptx_instruction *instruction) {
    while (parser->token.kind != WM_TOKEN_END && !wm_parser_at(parser, ";")) {
        const wm_token token = wm_parser_take(parser);
        wm_ptx_operand operand;
        if (token.kind == WM_TOKEN_WORD &&
            (wm_parser_look_up(parser, token, &operand) || name_element(parser, token, &operand))) {
            operand.span = wm_parser_span(parser, token);
            WM_TRY(spell_out(parser, &operand));
            WM_PUSH(parser->arena, instruction->operands, instruction->operand_count, operand);
        }
    }
    return wm_parser_expect(parser, ";");
}

/* Operands of a form that is not known spoil their instruction alone, and not the file. */
static wm_status read_any_operands(wm_ptx_parser *parser, wm_ptx_instruction *instruction) {
    const wm_token first = parser->token;
    if (instruction->opcode != WM_PTX_UNKNOWN) {
        const wm_status status = read_operands(parser, instruction);
        if (status != WM_BAD_INPUT) {
            return status;
        }
    }
    parser->token = first;
    instruction->opcode = WM_PTX_UNKNOWN;
    instruction->operands = NULL;
    instruction->operand_count = 0;
    return read_unknown_operands(parser, instruction);
}

wm_status wm_parser_instruction(wm_ptx_parser *parser) {
    wm_ptx_function *function = &parser->module->functions[parser->function];
    const wm_token first = parser->token;
    wm_ptx_instruction instruction = {
        .guard = WM_PTX_NO_INDEX, .ptx_line = first.line, .origin = parser->origin};
    if (wm_parser_accept(parser, "@")) {
        WM_TRY(read_guard(parser, &instruction));
    }
    if (parser->token.kind != WM_TOKEN_WORD) {
        return wm_parser_expected(parser, "an instruction");
    }
    const wm_token word = wm_parser_take(parser);
    instruction.mnemonic = wm_arena_copy(parser->arena, word.text, word.length);
    wm_parser_decode_mnemonic(&instruction);
    WM_TRY(read_any_operands(parser, &instruction));
    if (instruction.opcode == WM_PTX_CALL) {
        WM_TRY(complete_call(parser, &instruction));
    }
    instruction.span = wm_parser_span(parser, first);
    for (uint32_t i = 0; i < instruction.operand_count; i++) {
        wm_parser_defer(parser, &instruction.operands[i]);
    }
    WM_PUSH(parser->arena, function->instructions, function->instruction_count, instruction);
    return WM_OK;
}

static void note_unknown(void *context, const wm_ptx_operand *operand, bool written) {
    bool *unknown = context;
    const bool writable = operand->kind == WM_PTX_OPERAND_REGISTER ||
                          operand->kind == WM_PTX_OPERAND_SINK ||
                          operand->kind == WM_PTX_OPERAND_VARIABLE;
    *unknown |= operand->kind == WM_PTX_OPERAND_UNKNOWN || (written && !writable);
}

static bool has_valid_targets(const wm_ptx_instruction *instruction) {
    if (instruction->opcode == WM_PTX_BRA) {
        return instruction->operands[0].kind == WM_PTX_OPERAND_LABEL;
    }
    if (instruction->opcode != WM_PTX_BRX) {
        return true;
    }
    const wm_ptx_operand *targets = &instruction->operands[1];
    for (uint32_t i = 0; i < targets->count; i++) {
        if (targets->items[i].kind != WM_PTX_OPERAND_LABEL) {
            return false;
        }
    }
    return targets->count > 0;
}

void wm_parser_check_instruction(wm_ptx_instruction *instruction) {
    const wm_ptx_opcode_facts *facts = &wm_ptx_opcodes[instruction->opcode];
    bool unknown = instruction->operand_count < facts->least_operands ||
                   instruction->operand_count > facts->most_operands;
    instruction->opcode = unknown ? WM_PTX_UNKNOWN : instruction->opcode;
    wm_parser_resolve(instruction);
    unknown |= instruction->unit == WM_PTX_UNIT_NONE &&
               (facts->unit == WM_PTX_UNIT_MATRIX || facts->unit == WM_PTX_UNIT_MATRIX_ACCESS ||
                facts->unit == WM_PTX_UNIT_GROUP_PRODUCT);
    wm_ptx_visit(instruction, note_unknown, &unknown);
    if (unknown || !has_valid_targets(instruction)) {
        instruction->opcode = WM_PTX_UNKNOWN;
        wm_parser_resolve(instruction);
    }
}
