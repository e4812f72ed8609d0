#include "ptx/evaluate.h"

#include "ptx/formats.h"
#include "ptx/semantics.h"

typedef enum {
    FAMILY_NONE,
    FAMILY_INTEGER,
    FAMILY_BITWISE,
    FAMILY_REAL,
    FAMILY_CONVERT,
    FAMILY_COMPARE
} family;

static family family_of(const wm_ptx_instruction *instruction) {
    const bool real = wm_ptx_is_real(instruction->types[0]);
    switch (instruction->opcode) {
    case WM_PTX_ABS:
    case WM_PTX_ADD:
    case WM_PTX_DIV:
    case WM_PTX_MAD:
    case WM_PTX_MAX:
    case WM_PTX_MIN:
    case WM_PTX_MUL:
    case WM_PTX_NEG:
    case WM_PTX_SUB:
        return real ? FAMILY_REAL : FAMILY_INTEGER;
    case WM_PTX_ADDC:
    case WM_PTX_DP2A:
    case WM_PTX_DP4A:
    case WM_PTX_MAD24:
    case WM_PTX_MADC:
    case WM_PTX_MUL24:
    case WM_PTX_REM:
    case WM_PTX_SAD:
    case WM_PTX_SUBC:
        return real ? FAMILY_NONE : FAMILY_INTEGER;
    case WM_PTX_COPYSIGN:
    case WM_PTX_COS:
    case WM_PTX_EX2:
    case WM_PTX_FMA:
    case WM_PTX_LG2:
    case WM_PTX_RCP:
    case WM_PTX_RSQRT:
    case WM_PTX_SIN:
    case WM_PTX_SQRT:
    case WM_PTX_TANH:
        return real ? FAMILY_REAL : FAMILY_NONE;
    case WM_PTX_CVT:
    case WM_PTX_CVT_PACK:
        return instruction->types[1] == WM_PTX_NONE ? FAMILY_NONE : FAMILY_CONVERT;
    case WM_PTX_SET:
    case WM_PTX_SLCT:
        return instruction->types[1] == WM_PTX_NONE ? FAMILY_NONE : FAMILY_COMPARE;
    case WM_PTX_SETP:
    case WM_PTX_SELP:
    case WM_PTX_TESTP:
        return FAMILY_COMPARE;
    default:
        return wm_ptx_class_of(instruction) == WM_PTX_CLASS_ARITHMETIC ? FAMILY_BITWISE
                                                                       : FAMILY_NONE;
    }
}

bool wm_ptx_can_evaluate(const wm_ptx_instruction *instruction) {
    const bool too_wide = WM_PTX_HAS(instruction, WIDE) && wm_ptx_bits(instruction->types[0]) > 32;
    return instruction->types[0] != WM_PTX_NONE && !too_wide &&
           family_of(instruction) != FAMILY_NONE;
}

wm_ptx_type wm_ptx_result_type(const wm_ptx_instruction *instruction) {
    const wm_ptx_type type = instruction->types[0];
    switch (instruction->opcode) {
    case WM_PTX_SETP:
    case WM_PTX_TESTP:
        return WM_PTX_PRED;
    case WM_PTX_POPC:
    case WM_PTX_CLZ:
    case WM_PTX_BFIND:
    case WM_PTX_CVT_PACK:
        return WM_PTX_U32;
    default:
        /* In each family of types, the next is twice as wide. */
        return WM_PTX_HAS(instruction, WIDE) && wm_ptx_bits(type) <= 32 ? type + 1 : type;
    }
}

wm_ptx_type wm_ptx_source_type(const wm_ptx_instruction *instruction, uint32_t source) {
    const wm_ptx_type *types = instruction->types;
    switch (instruction->opcode) {
    case WM_PTX_CVT:
    case WM_PTX_CVT_PACK:
        return types[1];
    case WM_PTX_SET:
        return source == 2 ? WM_PTX_PRED : types[1];
    case WM_PTX_SETP:
    case WM_PTX_SELP:
        return source == 2 ? WM_PTX_PRED : types[0];
    case WM_PTX_SLCT:
        return types[source == 2];
    case WM_PTX_SHL:
    case WM_PTX_SHR:
    case WM_PTX_BFE:
    case WM_PTX_SZEXT:
        return source > 0 ? WM_PTX_U32 : types[0];
    case WM_PTX_BFI:
        return source > 1 ? WM_PTX_U32 : types[0];
    case WM_PTX_MAD:
        return source == 2 ? wm_ptx_result_type(instruction) : types[0];
    default:
        return types[0];
    }
}

uint64_t wm_ptx_evaluate(const wm_ptx_instruction *instruction,
                         const uint64_t sources[WM_PTX_MOST_SOURCES], bool *carry) {
    uint64_t in[WM_PTX_MOST_SOURCES] = {0};
    for (uint32_t i = 0; i < WM_PTX_MOST_SOURCES && i + 1 < instruction->operand_count; i++) {
        in[i] = wm_ptx_extend(sources[i], wm_ptx_source_type(instruction, i));
    }
    uint64_t result = 0;
    switch (family_of(instruction)) {
    case FAMILY_INTEGER:
        result = wm_ptx_integer(instruction, in, carry);
        break;
    case FAMILY_BITWISE:
        result = wm_ptx_bitwise(instruction, in);
        break;
    case FAMILY_REAL:
        result = wm_ptx_real(instruction, in);
        break;
    case FAMILY_CONVERT:
        result = wm_ptx_convert(instruction, in);
        break;
    case FAMILY_COMPARE:
        result = wm_ptx_compare(instruction, in);
        break;
    case FAMILY_NONE:
        break;
    }
    return instruction->opcode == WM_PTX_SETP
               ? result
               : wm_ptx_extend(result, wm_ptx_result_type(instruction));
}

static uint64_t add_reals(const wm_ptx_instruction *instruction, uint64_t old, uint64_t b) {
    /* An atomic f32 sum flushes subnormals in global memory, and keeps them in shared memory. */
    const bool flushes =
        instruction->types[0] == WM_PTX_F32 && instruction->spaces[0] != WM_PTX_SHARED;
    wm_ptx_instruction add = {.opcode = WM_PTX_ADD, .types = {instruction->types[0]}};
    add.modifiers[WM_PTX_MOD_FTZ / 64] = (uint64_t)flushes << (WM_PTX_MOD_FTZ % 64);
    return wm_ptx_real(&add, (const uint64_t[]){old, b, 0});
}

uint64_t wm_ptx_evaluate_atomic(const wm_ptx_instruction *instruction, uint64_t old, uint64_t b,
                                uint64_t c) {
    const wm_ptx_type type = instruction->types[0];
    const __int128_t held = wm_ptx_exact(wm_ptx_extend(old, type), type);
    const __int128_t given = wm_ptx_exact(wm_ptx_extend(b, type), type);
    if (WM_PTX_HAS(instruction, ADD)) {
        return wm_ptx_is_real(type) ? add_reals(instruction, old, b) : old + b;
    }
    if (WM_PTX_HAS(instruction, CAS)) {
        return held == given ? c : old;
    }
    if (WM_PTX_HAS(instruction, MIN) || WM_PTX_HAS(instruction, MAX)) {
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
