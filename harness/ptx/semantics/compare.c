/* Comparisons, tests and selections. */
#include "base/sizes.h"
#include "ptx/semantics/formats.h"
#include "ptx/semantics/relation.h"
#include "ptx/semantics/semantics.h"

#include <math.h>

uint32_t wm_ptx_relation(const wm_ptx_instruction *instruction) {
    enum {
        L = WM_PTX_LESS,
        E = WM_PTX_EQUAL,
        G = WM_PTX_GREATER,
        U = WM_PTX_UNORDERED
    };
    static const struct {
        wm_ptx_modifier modifier;
        uint32_t outcomes;
    } relations[] = {
        {WM_PTX_MOD_EQ, E},          {WM_PTX_MOD_NE, L | G},      {WM_PTX_MOD_LT, L},
        {WM_PTX_MOD_LE, L | E},      {WM_PTX_MOD_GT, G},          {WM_PTX_MOD_GE, G | E},
        {WM_PTX_MOD_LO, L},          {WM_PTX_MOD_LS, L | E},      {WM_PTX_MOD_HI, G},
        {WM_PTX_MOD_HS, G | E},      {WM_PTX_MOD_EQU, E | U},     {WM_PTX_MOD_NEU, L | G | U},
        {WM_PTX_MOD_LTU, L | U},     {WM_PTX_MOD_LEU, L | E | U}, {WM_PTX_MOD_GTU, G | U},
        {WM_PTX_MOD_GEU, G | E | U}, {WM_PTX_MOD_NUM, L | E | G}, {WM_PTX_MOD_NAN, U},
    };
    for (size_t i = 0; i < WM_COUNT(relations); i++) {
        if (wm_ptx_has(instruction, relations[i].modifier)) {
            return relations[i].outcomes;
        }
    }
    return 0;
}

static long double value_of(const wm_ptx_instruction *instruction, uint64_t bits,
                            wm_ptx_type type) {
    return wm_ptx_is_real(type)
               ? wm_real_decode(wm_ptx_format(type), wm_ptx_flush(instruction, bits, type))
               : (long double)wm_ptx_exact(bits, type);
}

static bool holds(const wm_ptx_instruction *instruction, const uint64_t *in, uint32_t shift) {
    const wm_ptx_type type = instruction->source_types[0];
    const long double a = value_of(instruction, in[0] >> shift, type);
    const long double b = value_of(instruction, in[1] >> shift, type);
    const uint32_t outcome = a < b    ? WM_PTX_LESS
                             : a > b  ? WM_PTX_GREATER
                             : a == b ? WM_PTX_EQUAL
                                      : WM_PTX_UNORDERED;
    return (wm_ptx_relation(instruction) & outcome) != 0;
}

static uint64_t combine(const wm_ptx_instruction *instruction, bool value, uint64_t other) {
    if (WM_PTX_HAS(instruction, AND) || WM_PTX_HAS(instruction, OR)) {
        return WM_PTX_HAS(instruction, AND) ? value & other : value | other;
    }
    return WM_PTX_HAS(instruction, XOR) ? value ^ other : value;
}

/* Both results: of the two halves of a pair, or else of the comparison and its opposite. */
static uint64_t predicates(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const bool first = holds(instruction, in, 0);
    const bool second =
        wm_ptx_is_pair(instruction->source_types[0]) ? holds(instruction, in, 16) : !first;
    return combine(instruction, first, in[2]) | combine(instruction, second, in[2]) << 1;
}

static uint64_t set(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const wm_ptx_type type = instruction->types[0];
    const uint64_t both = predicates(instruction, in);
    const uint64_t truth =
        wm_ptx_is_real(type) ? wm_real_encode(wm_ptx_format(type), 1, FE_TONEAREST) : UINT64_MAX;
    if (wm_ptx_is_pair(instruction->types[1])) {
        return (truth & 0xffff) * (both & 1) | (truth & 0xffff) * (both >> 1) << 16;
    }
    return (both & 1) * truth;
}

static bool test(const wm_ptx_instruction *instruction, uint64_t bits) {
    const int kind = instruction->types[0] == WM_PTX_F32 ? fpclassify(wm_f32_of(bits))
                                                         : fpclassify(wm_f64_of(bits));
    switch (kind) {
    case FP_NAN:
        return WM_PTX_HAS(instruction, NOTANUMBER);
    case FP_INFINITE:
        return WM_PTX_HAS(instruction, INFINITE) || WM_PTX_HAS(instruction, NUMBER);
    /* The manual counts zero as normal. */
    default:
        return WM_PTX_HAS(instruction, FINITE) || WM_PTX_HAS(instruction, NUMBER) ||
               wm_ptx_has(instruction,
                          kind == FP_SUBNORMAL ? WM_PTX_MOD_SUBNORMAL : WM_PTX_MOD_NORMAL);
    }
}

uint64_t wm_ptx_compare(const wm_ptx_instruction *instruction, const uint64_t *in) {
    switch (instruction->opcode) {
    case WM_PTX_SELP:
        return in[2] ? in[0] : in[1];
    case WM_PTX_SLCT:
        return value_of(instruction, in[2], instruction->types[1]) >= 0 ? in[0] : in[1];
    case WM_PTX_TESTP:
        return test(instruction, in[0]);
    case WM_PTX_SET:
        return set(instruction, in);
    default:
        return predicates(instruction, in);
    }
}
