/* Logic, shifts, bit fields and permutations. */
#include "base/sizes.h"
#include "ptx/semantics/semantics.h"

static uint64_t extract(wm_ptx_type type, uint64_t a, uint32_t position, uint32_t length) {
    const uint32_t bits = wm_ptx_bits(type);
    if (length == 0) {
        return 0;
    }
    if (position >= bits) {
        return wm_ptx_is_signed(type) ? (uint64_t)((int64_t)a >> 63) : 0;
    }
    const uint32_t kept = (uint32_t)wm_min(length, bits - position);
    return wm_ptx_is_signed(type) ? (uint64_t)wm_sign_extend(a >> position, kept)
                                  : (a >> position) & wm_low_bits(kept);
}

static uint64_t insert(uint64_t a, uint64_t b, uint32_t position, uint32_t length) {
    if (position >= 64) {
        return b;
    }
    const uint64_t mask = wm_low_bits(length) << position;
    return (b & ~mask) | ((a << position) & mask);
}

static uint32_t significant_bits(uint64_t value) {
    return value == 0 ? 0 : 64 - (uint32_t)__builtin_clzll(value);
}

static uint64_t find_top_bit(const wm_ptx_instruction *instruction, uint64_t a) {
    const wm_ptx_type type = instruction->types[0];
    const uint32_t length = significant_bits(wm_ptx_is_signed(type) && (int64_t)a < 0 ? ~a : a);
    if (length == 0) {
        return UINT32_MAX;
    }
    return WM_PTX_HAS(instruction, SHIFTAMT) ? wm_ptx_bits(type) - length : length - 1;
}

static uint64_t reverse(uint64_t a, uint32_t bits) {
    uint64_t result = 0;
    for (uint32_t i = 0; i < bits; i++) {
        result = result << 1 | ((a >> i) & 1);
    }
    return result;
}

static uint64_t find_nth_bit(uint64_t mask, uint64_t base, int64_t offset) {
    if (offset == 0) {
        return base < 32 && ((mask >> base) & 1) ? base : UINT32_MAX;
    }
    int64_t left = offset < 0 ? -offset : offset;
    for (uint64_t position = base; position < 32; position += offset < 0 ? UINT64_MAX : 1) {
        if (((mask >> position) & 1) && --left == 0) {
            return position;
        }
    }
    return UINT32_MAX;
}

static uint64_t look_up_table(const uint64_t *in) {
    uint64_t result = 0;
    for (uint32_t row = 0; row < 8; row++) {
        if ((in[3] >> row) & 1) {
            result |= (row & 4 ? in[0] : ~in[0]) & (row & 2 ? in[1] : ~in[1]) &
                      (row & 1 ? in[2] : ~in[2]);
        }
    }
    return result;
}

static uint64_t byte_selectors(const wm_ptx_instruction *instruction, uint64_t control) {
    static const struct {
        wm_ptx_modifier mode;
        uint16_t selectors[4];
    } modes[] = {
        {WM_PTX_MOD_F4E, {0x3210, 0x4321, 0x5432, 0x6543}},
        {WM_PTX_MOD_B4E, {0x5670, 0x6701, 0x7012, 0x0123}},
        {WM_PTX_MOD_RC8, {0x0000, 0x1111, 0x2222, 0x3333}},
        {WM_PTX_MOD_ECL, {0x3210, 0x3211, 0x3222, 0x3333}},
        {WM_PTX_MOD_ECR, {0x0000, 0x1110, 0x2210, 0x3210}},
        {WM_PTX_MOD_RC16, {0x1010, 0x3232, 0x1010, 0x3232}},
    };
    for (size_t i = 0; i < WM_COUNT(modes); i++) {
        if (wm_ptx_has(instruction, modes[i].mode)) {
            return modes[i].selectors[control & 3];
        }
    }
    return control;
}

static uint64_t permute(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (uint32_t i = 0; i < 4; i++, selectors >>= 4) {
        const uint64_t byte = (bytes >> (8 * (selectors & 7))) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
    }
    return result;
}

static uint32_t amount(const wm_ptx_instruction *instruction, uint64_t given) {
    return (uint32_t)(WM_PTX_HAS(instruction, CLAMP) ? wm_min(given, 32) : given & 31);
}

static uint64_t shift_right(wm_ptx_type type, uint64_t a, uint64_t by) {
    if (wm_ptx_is_signed(type)) {
        return (uint64_t)((int64_t)a >> wm_min(by, 63));
    }
    return by >= 64 ? 0 : a >> by;
}

uint64_t wm_ptx_bitwise(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const wm_ptx_type type = instruction->types[0];
    const uint64_t both = in[1] << 32 | (uint32_t)in[0];
    switch (instruction->opcode) {
    case WM_PTX_AND:
        return in[0] & in[1];
    case WM_PTX_OR:
        return in[0] | in[1];
    case WM_PTX_XOR:
        return in[0] ^ in[1];
    case WM_PTX_NOT:
        return ~in[0];
    case WM_PTX_CNOT:
        return in[0] == 0;
    case WM_PTX_LOP3:
        return look_up_table(in);
    case WM_PTX_SHL:
        return in[1] >= 64 ? 0 : in[0] << in[1];
    case WM_PTX_SHR:
        return shift_right(type, in[0], in[1]);
    case WM_PTX_SHF:
        return WM_PTX_HAS(instruction, L) ? both << amount(instruction, in[2]) >> 32
                                          : both >> amount(instruction, in[2]);
    case WM_PTX_POPC:
        return (uint64_t)__builtin_popcountll(in[0]);
    case WM_PTX_CLZ:
        return wm_ptx_bits(type) - significant_bits(in[0]);
    case WM_PTX_BFIND:
        return find_top_bit(instruction, in[0]);
    case WM_PTX_BREV:
        return reverse(in[0], wm_ptx_bits(type));
    case WM_PTX_FNS:
        return find_nth_bit(in[0], in[1], wm_sign_extend(in[2], 32));
    case WM_PTX_BFE:
        return extract(type, in[0], in[1] & 0xff, in[2] & 0xff);
    case WM_PTX_BFI:
        return insert(in[0], in[1], in[2] & 0xff, in[3] & 0xff);
    case WM_PTX_SZEXT:
        return extract(type, in[0], 0, amount(instruction, in[1]));
    case WM_PTX_BMSK:
        return wm_low_bits(amount(instruction, in[1])) << amount(instruction, in[0]);
    case WM_PTX_PRMT:
        return permute(both, byte_selectors(instruction, in[2]));
    default:
        return in[0];
    }
}
