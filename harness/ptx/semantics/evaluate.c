#include "ptx/semantics/evaluate.h"

#include "ptx/semantics/formats.h"
#include "ptx/semantics/semantics.h"

bool wm_ptx_can_evaluate(const wm_ptx_instruction *instruction) {
    return wm_ptx_class_of(instruction) == WM_PTX_CLASS_ARITHMETIC &&
           instruction->unit != WM_PTX_UNIT_NONE;
}

uint64_t wm_ptx_evaluate(const wm_ptx_instruction *instruction,
                         const uint64_t sources[WM_PTX_MOST_SOURCES], bool *carry) {
    uint64_t in[WM_PTX_MOST_SOURCES] = {0};
    for (uint32_t i = 0; i < WM_PTX_MOST_SOURCES && i + 1 < instruction->operand_count; i++) {
        in[i] = wm_ptx_extend(sources[i], instruction->source_types[i]);
    }
    uint64_t result = 0;
    switch (instruction->unit) {
    case WM_PTX_UNIT_INTEGER:
        result = wm_ptx_integer(instruction, in, carry);
        break;
    case WM_PTX_UNIT_BITWISE:
        result = wm_ptx_bitwise(instruction, in);
        break;
    case WM_PTX_UNIT_REAL:
        result = wm_ptx_real(instruction, in);
        break;
    case WM_PTX_UNIT_CONVERT:
        result = wm_ptx_convert(instruction, in);
        break;
    case WM_PTX_UNIT_COMPARE:
        result = wm_ptx_compare(instruction, in);
        break;
    default:
        break;
    }
    return instruction->opcode == WM_PTX_SETP ? result
                                              : wm_ptx_extend(result, instruction->result_type);
}

static uint64_t combine_reals(const wm_ptx_instruction *instruction, wm_ptx_opcode opcode,
                              uint64_t old, uint64_t b) {
    const wm_ptx_type type = instruction->types[0];
    /* An atomic f32 sum flushes subnormals in global memory, and keeps them in shared memory. */
    const bool flushes = type == WM_PTX_F32 && instruction->spaces[0] != WM_PTX_SHARED;
    wm_ptx_instruction plain = {
        .opcode = opcode, .types = {type}, .source_types = {type, type, type}};
    plain.modifiers[WM_PTX_MOD_FTZ / 64] = (uint64_t)flushes << (WM_PTX_MOD_FTZ % 64);
    return wm_ptx_real(&plain, (const uint64_t[]){old, b, 0});
}

uint64_t wm_ptx_evaluate_atomic(const wm_ptx_instruction *instruction, uint64_t old, uint64_t b,
                                uint64_t c) {
    const wm_ptx_type type = instruction->types[0];
    const __int128_t held = wm_ptx_exact(wm_ptx_extend(old, type), type);
    const __int128_t given = wm_ptx_exact(wm_ptx_extend(b, type), type);
    if (WM_PTX_HAS(instruction, ADD)) {
        return wm_ptx_is_real(type) ? combine_reals(instruction, WM_PTX_ADD, old, b) : old + b;
    }
    if (WM_PTX_HAS(instruction, CAS)) {
        return held == given ? c : old;
    }
    if (WM_PTX_HAS(instruction, MIN) || WM_PTX_HAS(instruction, MAX)) {
        if (wm_ptx_is_real(type)) {
            return combine_reals(instruction,
                                 WM_PTX_HAS(instruction, MIN) ? WM_PTX_MIN : WM_PTX_MAX, old, b);
        }
        return (held < given) == WM_PTX_HAS(instruction, MIN) ? old : b;
    }
    if (WM_PTX_HAS(instruction, INC)) {
        return held >= given ? 0 : old + 1;
    }
    if (WM_PTX_HAS(instruction, DEC)) {
        return held == 0 || held > given ? b : old - 1;
    }
    if (WM_PTX_HAS(instruction, AND) || WM_PTX_HAS(instruction, OR)) {
        return WM_PTX_HAS(instruction, AND) ? old & b : old | b;
    }
    return WM_PTX_HAS(instruction, XOR) ? old ^ b : b;
}
