/* Integer arithmetic, with carries and saturation. */
#include "ptx/semantics/semantics.h"

/* The part of a * b that .lo, .hi or .wide selects. */
static uint64_t product(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const wm_ptx_type type = instruction->types[0];
    const bool high = WM_PTX_HAS(instruction, HI);
    if (instruction->opcode == WM_PTX_MUL24 || instruction->opcode == WM_PTX_MAD24) {
        const uint64_t a =
            wm_ptx_is_signed(type) ? (uint64_t)wm_sign_extend(in[0], 24) : in[0] & 0xffffff;
        const uint64_t b =
            wm_ptx_is_signed(type) ? (uint64_t)wm_sign_extend(in[1], 24) : in[1] & 0xffffff;
        return a * b >> (high ? 16 : 0);
    }
    const __uint128_t whole =
        (__uint128_t)wm_ptx_exact(in[0], type) * (__uint128_t)wm_ptx_exact(in[1], type);
    return (uint64_t)(whole >> (high ? wm_ptx_bits(type) : 0));
}

static uint64_t sum(const wm_ptx_instruction *instruction, uint64_t a, uint64_t b, bool *carry) {
    const wm_ptx_opcode opcode = instruction->opcode;
    const wm_ptx_type type = instruction->result_type;
    const uint32_t bits = wm_ptx_bits(type);
    const bool subtract = opcode == WM_PTX_SUB || opcode == WM_PTX_SUBC;
    if (WM_PTX_HAS(instruction, SAT)) {
        const __int128_t left = wm_sign_extend(a, bits);
        const __int128_t right = wm_sign_extend(b, bits);
        return wm_ptx_saturate(subtract ? left - right : left + right, bits, true);
    }
    /* A card subtracts by adding the complement, so its flag then means "no borrow". The manual
     * hides this, but nvcc's 128-bit division relies on it: it follows sub.cc with addc. */
    const bool chained = opcode == WM_PTX_ADDC || opcode == WM_PTX_SUBC || opcode == WM_PTX_MADC;
    const __uint128_t total = (__uint128_t)(a & wm_low_bits(bits)) +
                              ((subtract ? ~b : b) & wm_low_bits(bits)) +
                              (chained ? *carry : subtract);
    if (WM_PTX_HAS(instruction, CC)) {
        *carry = (total >> bits) != 0;
    }
    return (uint64_t)total;
}

static uint64_t field(uint64_t word, uint32_t index, uint32_t bits, wm_ptx_type type) {
    const uint64_t value = (word >> (index * bits)) & wm_low_bits(bits);
    return wm_ptx_is_signed(type) ? (uint64_t)wm_sign_extend(value, bits) : value;
}

static uint64_t dot_product(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const uint32_t terms = instruction->opcode == WM_PTX_DP4A ? 4 : 2;
    const uint32_t first_byte = WM_PTX_HAS(instruction, HI) ? 2 : 0;
    uint64_t total = in[2];
    for (uint32_t i = 0; i < terms; i++) {
        total += field(in[0], i, 32 / terms, instruction->types[0]) *
                 field(in[1], first_byte + i, 8, instruction->types[1]);
    }
    return total;
}

/* Of each byte or half: packed again, or with .add summed onto the third source. The type that the
 * form leaves open is the second source's. */
static uint64_t differences(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const uint32_t bits = instruction->opcode == WM_PTX_VABSDIFF4 ? 8 : 16;
    uint64_t total = in[2];
    uint64_t packed = 0;
    for (uint32_t i = 0; i < 32 / bits; i++) {
        const int64_t gap = (int64_t)(field(in[0], i, bits, WM_PTX_U32) -
                                      field(in[1], i, bits, instruction->types[0]));
        const uint64_t size = (uint64_t)(gap < 0 ? -gap : gap);
        total += size;
        packed |=
            (WM_PTX_HAS(instruction, SAT) && size > wm_low_bits(bits) ? wm_low_bits(bits)
                                                                      : size & wm_low_bits(bits))
            << (i * bits);
    }
    return WM_PTX_HAS(instruction, ADD) ? total : packed;
}

/* The same instruction on each half of a pair. */
static uint64_t on_halves(const wm_ptx_instruction *instruction, const uint64_t *in, bool *carry) {
    wm_ptx_instruction single = *instruction;
    const wm_ptx_type type = single.types[0] = single.result_type =
        wm_ptx_element(instruction->types[0]);
    uint64_t result = 0;
    for (uint32_t half = 0; half < 2; half++) {
        const uint64_t halves[] = {field(in[0], half, 16, type), field(in[1], half, 16, type), 0};
        result |= (wm_ptx_integer(&single, halves, carry) & 0xffff) << (16 * half);
    }
    return result;
}

uint64_t wm_ptx_integer(const wm_ptx_instruction *instruction, const uint64_t *in, bool *carry) {
    if (wm_ptx_is_pair(instruction->types[0])) {
        return on_halves(instruction, in, carry);
    }
    const __int128_t a = wm_ptx_exact(in[0], instruction->types[0]);
    const __int128_t b = wm_ptx_exact(in[1], instruction->types[0]);
    switch (instruction->opcode) {
    case WM_PTX_ABS:
        return (uint64_t)(a < 0 ? -a : a);
    case WM_PTX_NEG:
        return (uint64_t)-a;
    case WM_PTX_MIN:
    case WM_PTX_MAX: {
        const __int128_t chosen = (a < b) == (instruction->opcode == WM_PTX_MIN) ? a : b;
        return chosen < 0 && WM_PTX_HAS(instruction, RELU) ? 0 : (uint64_t)chosen;
    }
    /* The manual leaves division by zero to the machine. */
    case WM_PTX_DIV:
        return b == 0 ? UINT64_MAX : (uint64_t)(a / b);
    case WM_PTX_REM:
        return b == 0 ? UINT64_MAX : (uint64_t)(a % b);
    case WM_PTX_SAD:
        return in[2] + (uint64_t)(a < b ? b - a : a - b);
    case WM_PTX_MUL:
    case WM_PTX_MUL24:
        return product(instruction, in);
    case WM_PTX_MAD:
    case WM_PTX_MADC:
    case WM_PTX_MAD24:
        return sum(instruction, product(instruction, in), in[2], carry);
    case WM_PTX_DP2A:
    case WM_PTX_DP4A:
        return dot_product(instruction, in);
    case WM_PTX_VABSDIFF2:
    case WM_PTX_VABSDIFF4:
        return differences(instruction, in);
    default:
        return sum(instruction, in[0], in[1], carry);
    }
}
