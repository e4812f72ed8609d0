/* The one pass that gives an instruction its types and memory effects, from its row of isa.def. */
#include "ptx/parse/parser.h"
#include "ptx/semantics/matrix.h"
#include "ptx/semantics/warpgroup.h"

#include <string.h>

static wm_ptx_type type_of(const wm_ptx_instruction *instruction, char letter) {
    const wm_ptx_type first = instruction->types[0];
    switch (letter) {
    case '0':
    case '1':
        return instruction->types[letter - '0'];
    case 'w':
        /* In each family of types, the next is twice as wide. */
        return WM_PTX_HAS(instruction, WIDE) && wm_ptx_bits(first) <= 32 ? first + 1 : first;
    case 'p':
        return WM_PTX_PRED;
    case 'u':
        return WM_PTX_U32;
    case 'a':
        return WM_PTX_B64;
    default:
        return WM_PTX_B32;
    }
}

/* False if the mnemonic lacks a type that the form needs. */
static bool resolve_types(wm_ptx_instruction *instruction, const char *letters) {
    instruction->writes = letters[1] == '=';
    if (instruction->writes) {
        instruction->result_type = type_of(instruction, letters[0]);
        letters += 2;
    }
    bool whole = true;
    for (size_t i = 0; i < WM_PTX_MOST_SOURCES; i++) {
        instruction->source_types[i] = type_of(instruction, *letters);
        whole &= instruction->source_types[i] != WM_PTX_NONE;
        letters += letters[1] != '\0';
    }
    return whole && (!instruction->writes || instruction->result_type != WM_PTX_NONE);
}

static wm_ptx_unit unit_of(const wm_ptx_instruction *instruction, wm_ptx_unit unit) {
    const wm_ptx_type type = instruction->types[0];
    if (WM_PTX_HAS(instruction, WIDE) && wm_ptx_bits(type) > 32) {
        return WM_PTX_UNIT_NONE;
    }
    switch (unit) {
    case WM_PTX_UNIT_MATRIX:
    case WM_PTX_UNIT_MATRIX_ACCESS:
        return wm_matrix_is_known(instruction) ? unit : WM_PTX_UNIT_NONE;
    case WM_PTX_UNIT_GROUP_PRODUCT:
        return wm_group_product_is_known(instruction) ? unit : WM_PTX_UNIT_NONE;
    case WM_PTX_UNIT_NUMERIC:
        return wm_ptx_is_real(type) ? WM_PTX_UNIT_REAL : WM_PTX_UNIT_INTEGER;
    case WM_PTX_UNIT_INTEGER:
    case WM_PTX_UNIT_COLLECTIVE:
        return wm_ptx_is_real(type) ? WM_PTX_UNIT_NONE : unit;
    case WM_PTX_UNIT_REAL:
        return wm_ptx_is_real(type) ? unit : WM_PTX_UNIT_NONE;
    default:
        return unit;
    }
}

static void resolve_effect(wm_ptx_instruction *instruction, wm_ptx_effect effect) {
    static const wm_access_kind kinds[] = {[WM_PTX_EFFECT_LOAD] = WM_ACCESS_LOAD,
                                           [WM_PTX_EFFECT_STORE] = WM_ACCESS_STORE,
                                           [WM_PTX_EFFECT_ATOMIC] = WM_ACCESS_ATOMIC,
                                           [WM_PTX_EFFECT_COPY] = WM_ACCESS_STORE,
                                           [WM_PTX_EFFECT_BULK_COPY] = WM_ACCESS_STORE};
    const bool opaque = wm_ptx_opcodes[instruction->form].class == WM_PTX_CLASS_OPAQUE;
    instruction->accesses[0] = (wm_ptx_access){
        kinds[effect], opaque ? WM_PTX_GLOBAL : instruction->spaces[0], instruction->writes};
    if (effect == WM_PTX_EFFECT_COPY || effect == WM_PTX_EFFECT_BULK_COPY) {
        instruction->accesses[1] = (wm_ptx_access){WM_ACCESS_LOAD, instruction->spaces[1], 1};
    }
    instruction->strong = effect == WM_PTX_EFFECT_ATOMIC || WM_PTX_HAS(instruction, VOLATILE) ||
                          WM_PTX_HAS(instruction, RELAXED) || WM_PTX_HAS(instruction, ACQUIRE) ||
                          WM_PTX_HAS(instruction, RELEASE) || WM_PTX_HAS(instruction, CV);
    instruction->passes_l1 = instruction->strong || effect == WM_PTX_EFFECT_BULK_COPY ||
                             WM_PTX_HAS(instruction, CG) || WM_PTX_HAS(instruction, NO_ALLOCATE);
}

void wm_parser_resolve(wm_ptx_instruction *instruction) {
    const wm_ptx_opcode_facts *facts = &wm_ptx_opcodes[instruction->form];
    const bool typed = resolve_types(instruction, facts->types);
    /* What is not known at all may read the global memory that it names. */
    const bool strange =
        instruction->form == WM_PTX_UNKNOWN && instruction->spaces[0] == WM_PTX_GLOBAL;
    resolve_effect(instruction, strange ? WM_PTX_EFFECT_LOAD : facts->effect);
    instruction->writes &= instruction->opcode != WM_PTX_UNKNOWN;
    instruction->unit = typed && instruction->opcode != WM_PTX_UNKNOWN
                            ? unit_of(instruction, facts->unit)
                            : WM_PTX_UNIT_NONE;
    /* Of mixed precision: all sources but the last have the second type. */
    if (instruction->unit == WM_PTX_UNIT_REAL && instruction->types[1] != WM_PTX_NONE) {
        for (uint32_t i = 0; i + 2 < instruction->operand_count; i++) {
            instruction->source_types[i] = instruction->types[1];
        }
    }
}
