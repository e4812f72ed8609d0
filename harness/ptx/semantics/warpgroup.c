#include "ptx/semantics/warpgroup.h"

enum {
    CORE_LINES = 8,
    PATTERN_BYTES = 128,
    FIRST_OPTION = 4 /* of the operands */
};

static bool is_literal(const wm_ptx_operand *operand, int64_t one, int64_t other) {
    return operand->kind == WM_PTX_OPERAND_INTEGER &&
           ((int64_t)operand->value == one || (int64_t)operand->value == other);
}

static bool has_types(const wm_ptx_type *types) {
    const wm_ptx_type sum = types[0];
    const wm_ptx_type a = types[1];
    const wm_ptx_type b = types[2];
    switch (a) {
    case WM_PTX_F16:
        return b == a && (sum == WM_PTX_F32 || sum == WM_PTX_F16);
    case WM_PTX_BF16:
    case WM_PTX_TF32:
        return b == a && sum == WM_PTX_F32;
    case WM_PTX_E4M3:
    case WM_PTX_E5M2:
        return (b == WM_PTX_E4M3 || b == WM_PTX_E5M2) && (sum == WM_PTX_F32 || sum == WM_PTX_F16);
    case WM_PTX_S8:
    case WM_PTX_U8:
        return (b == WM_PTX_S8 || b == WM_PTX_U8) && sum == WM_PTX_S32;
    default:
        return false;
    }
}

/* Reals have two signs, and those of 16 bits a transposition for each factor in memory. */
bool wm_group_product_is_known(const wm_ptx_instruction *product) {
    const wm_ptx_shape shape = product->shape;
    const wm_ptx_operand *operands = product->operands;
    const uint32_t bits = wm_ptx_bits(product->types[1]);
    const uint32_t signs = wm_ptx_is_real(product->types[1]) ? 2 : 0;
    const uint32_t turns = bits != 16 ? 0 : operands[1].count > 0 ? 1 : 2;
    bool known = has_types(product->types) && shape.m == WM_GROUP_ROWS &&
                 shape.n % CORE_LINES == 0 && shape.n <= WM_GROUP_COLUMNS &&
                 shape.k * bits == 8 * WM_CHUNK_BYTES * WM_CHUNKS_PER_LINE &&
                 product->operand_count == FIRST_OPTION + signs + turns &&
                 operands[0].count * 64 == shape.n * wm_ptx_bits(product->types[0]) &&
                 (operands[1].count == 0 || operands[1].count == WM_GROUP_A_REGISTERS);
    for (uint32_t i = 0; known && i < product->operand_count; i++) {
        known = !operands[i].address &&
                (i < FIRST_OPTION ? (operands[i].kind == WM_PTX_OPERAND_LIST) ==
                                            (i < 2 && operands[i].count > 0) &&
                                        operands[i].kind != WM_PTX_OPERAND_PAIR
                                  : is_literal(&operands[i], 1, i < FIRST_OPTION + signs ? -1 : 0));
    }
    for (uint32_t i = 0; known && i < operands[0].count; i++) {
        known = operands[0].items[i].kind == WM_PTX_OPERAND_REGISTER;
    }
    return known;
}

wm_factor wm_factor_of(const wm_ptx_instruction *product, wm_matrix_role role) {
    const wm_ptx_operand *operands = product->operands;
    const wm_ptx_type type = product->types[1 + role];
    const bool in_registers = operands[1 + role].count > 0;
    const uint32_t turn = product->operand_count - (role == WM_MATRIX_A ? 2 : 1);
    return (wm_factor){type, role == WM_MATRIX_A ? product->shape.m : product->shape.n,
                       in_registers,
                       wm_ptx_is_real(type) && operands[FIRST_OPTION + (uint32_t)role].value != 1,
                       wm_ptx_bits(type) == 16 && !in_registers && operands[turn].value == 1};
}

static uint32_t field_at(uint64_t descriptor, uint32_t bit) {
    return (uint32_t)((descriptor >> bit) & 0x3fff) * WM_CHUNK_BYTES;
}

void wm_factor_locate(wm_factor factor, uint64_t descriptor, uint32_t *offsets) {
    static const uint32_t shifts[] = {0, 3, 2, 1};
    const uint32_t start = field_at(descriptor, 0);
    const uint32_t leading = field_at(descriptor, 16);
    const uint32_t stride = field_at(descriptor, 32);
    const uint32_t phase = (uint32_t)(descriptor >> 49) & 7;
    const uint32_t shift = shifts[descriptor >> 62]; /* log2 of the chunks that a swizzle spans */
    const uint32_t within = (1U << shift) - 1;
    const uint32_t pitch = (uint32_t)WM_CHUNK_BYTES << shift;
    for (uint32_t i = 0; i < factor.lines * WM_CHUNKS_PER_LINE; i++) {
        uint32_t offset = start;
        if (factor.transposed) {
            const uint32_t k = i % (2 * CORE_LINES);
            const uint32_t across = i / (2 * CORE_LINES);
            offset += k % CORE_LINES * pitch + k / CORE_LINES * (shift == 0 ? leading : stride) +
                      (across & within) * WM_CHUNK_BYTES +
                      (across >> shift) * (shift == 0 ? stride : leading);
        } else {
            const uint32_t line = i / WM_CHUNKS_PER_LINE;
            offset += line % CORE_LINES * pitch + line / CORE_LINES * stride +
                      i % WM_CHUNKS_PER_LINE * (shift == 0 ? leading : WM_CHUNK_BYTES);
        }
        offsets[i] = offset ^ ((offset / PATTERN_BYTES - phase) & within) * WM_CHUNK_BYTES;
    }
}
