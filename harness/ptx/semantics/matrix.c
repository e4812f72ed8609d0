#include "ptx/semantics/matrix.h"

#include "base/sizes.h"

enum {
    TILE_LINES = 8,
    LINE_LANES = 4,
    WMMA_F16_REGISTERS = 8
};

/* A form's shape, by the bits of the elements of A and B. */
typedef struct {
    wm_ptx_shape shape;
    uint32_t bits;
} form;

static const form mma_forms[] = {{{8, 8, 4}, 16},  {{16, 8, 8}, 16}, {{16, 8, 16}, 16},
                                 {{16, 8, 4}, 32}, {{16, 8, 8}, 32}, {{8, 8, 16}, 8},
                                 {{16, 8, 16}, 8}, {{16, 8, 32}, 8}, {{8, 8, 4}, 64},
                                 {{16, 8, 4}, 64}, {{16, 8, 8}, 64}, {{16, 8, 16}, 64}};
static const form wmma_forms[] = {{{16, 16, 16}, 16}, {{32, 8, 16}, 16}, {{8, 32, 16}, 16},
                                  {{16, 16, 16}, 8},  {{32, 8, 16}, 8},  {{8, 32, 16}, 8},
                                  {{16, 16, 8}, 32},  {{8, 8, 4}, 64}};

static bool is_factor(wm_ptx_type type) {
    return type == WM_PTX_S8 || type == WM_PTX_U8 ||
           (wm_ptx_is_real(type) && !wm_ptx_is_pair(type) && type != WM_PTX_F32);
}

static bool is_sum(wm_ptx_type type) {
    return type == WM_PTX_F16 || type == WM_PTX_F32 || type == WM_PTX_F64 || type == WM_PTX_S32;
}

/* wmma.mma on f16 names only the types of D and C. */
static wm_ptx_type type_of(const wm_ptx_instruction *product, wm_matrix_role role) {
    const wm_ptx_type *types = product->types;
    if (role == WM_MATRIX_D) {
        return types[0];
    }
    if (product->opcode == WM_PTX_WMMA_MMA && types[2] == WM_PTX_NONE) {
        return role == WM_MATRIX_C ? types[1] : WM_PTX_F16;
    }
    return types[1 + role];
}

static wm_fragment describe(const wm_ptx_instruction *instruction, wm_matrix_role role,
                            wm_ptx_type type) {
    const wm_ptx_shape shape = instruction->shape;
    const bool wmma = instruction->opcode != WM_PTX_MMA;
    const bool factor = role <= WM_MATRIX_B;
    const uint32_t bits = wm_ptx_bits(type);
    /* A wide product is a tall one, transposed. */
    const bool wide = shape.n > shape.m;
    const bool quarters = !wmma && shape.k == 4 && type_of(instruction, WM_MATRIX_A) == WM_PTX_F16;
    wm_fragment fragment = {.role = role,
                            .type = type,
                            .rows = role == WM_MATRIX_B ? shape.k : shape.m,
                            .columns = role == WM_MATRIX_A ? shape.k : shape.n,
                            .products = quarters ? 4 : 1,
                            .run = factor ? (uint32_t)wm_max(32 / bits, 1) : 2,
                            .lines_are_columns = factor ? role == WM_MATRIX_B : wide,
                            .lines_first = !factor || (role == WM_MATRIX_B) == wide};
    fragment.elements = fragment.products * fragment.rows * fragment.columns / WM_WARP_SIZE;
    fragment.registers = wmma && factor && type == WM_PTX_F16
                             ? WMMA_F16_REGISTERS
                             : fragment.elements * bits / (uint32_t)wm_max(bits, 32);
    return fragment;
}

wm_fragment wm_fragment_of(const wm_ptx_instruction *product, wm_matrix_role role) {
    wm_fragment fragment = describe(product, role, type_of(product, role));
    fragment.by_column = role <= WM_MATRIX_B && product->by_column[role];
    return fragment;
}

static wm_matrix_role role_moved(const wm_ptx_instruction *access) {
    return WM_PTX_HAS(access, A) ? WM_MATRIX_A : WM_PTX_HAS(access, B) ? WM_MATRIX_B : WM_MATRIX_C;
}

wm_fragment wm_fragment_moved(const wm_ptx_instruction *access) {
    wm_fragment fragment = describe(access, role_moved(access), access->types[0]);
    fragment.by_column = access->by_column[0];
    return fragment;
}

/* mma.m8n8k4 on f16 is four products, each on lanes 4p to 4p + 3 and the four 16 above them. */
static uint32_t place_in_quarter(const wm_fragment *fragment, uint32_t lane, uint32_t element) {
    const uint32_t upper = lane / 16 * 4;
    uint32_t row = lane % 4;
    uint32_t column = element;
    if (fragment->role <= WM_MATRIX_B && fragment->by_column) {
        row = element;
        column = lane % 4;
    } else if (fragment->type == WM_PTX_F32) {
        row = (lane & 1) + (element & 2);
        column = (element & 5) + (lane & 2);
    }
    *(fragment->role == WM_MATRIX_B ? &column : &row) += upper;
    return (lane / 4 % 4 * fragment->rows + row) * fragment->columns + column;
}

/* The first line of a tile, and where along the lines it starts. */
static void find_tile(const wm_fragment *fragment, uint32_t tile, uint32_t *line, uint32_t *along) {
    const uint32_t lines = fragment->lines_are_columns ? fragment->columns : fragment->rows;
    const uint32_t length = fragment->rows * fragment->columns / lines;
    const uint32_t across = length / (LINE_LANES * fragment->run);
    const uint32_t pair = fragment->lines_first && lines > TILE_LINES ? 2 : 1;
    *line = TILE_LINES * (tile / (pair * across) * pair + tile % pair);
    *along = tile / pair % across * LINE_LANES * fragment->run;
}

uint32_t wm_fragment_place(const wm_fragment *fragment, uint32_t lane, uint32_t element) {
    if (fragment->products > 1) {
        return place_in_quarter(fragment, lane, element);
    }
    uint32_t line = 0;
    uint32_t along = 0;
    find_tile(fragment, element / fragment->run, &line, &along);
    line += lane / LINE_LANES;
    along += lane % LINE_LANES * fragment->run + element % fragment->run;
    return fragment->lines_are_columns ? along * fragment->columns + line
                                       : line * fragment->columns + along;
}

/* Where memory runs across the lines, a tile of 16-bit elements is moved as it lies and transposed
 * in registers, and other elements are moved one by one. */
bool wm_fragment_request_at(const wm_fragment *fragment, uint32_t index,
                            wm_fragment_request *request) {
    const uint32_t bytes = wm_ptx_bits(fragment->type) / 8;
    const bool crossed = fragment->by_column != fragment->lines_are_columns;
    const uint32_t each = crossed && bytes != 2 ? 1 : fragment->run;
    const uint32_t element = index * each;
    if (element >= fragment->elements) {
        return false;
    }
    uint32_t line = 0;
    uint32_t along = 0;
    find_tile(fragment, element / fragment->run, &line, &along);
    request->bytes = each * bytes;
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        const uint32_t down = lane / LINE_LANES;
        const uint32_t on = lane % LINE_LANES * fragment->run + element % fragment->run;
        const bool turned = crossed && bytes != 2;
        request->line[lane] = (uint8_t)((crossed ? along : line) + (turned ? on : down));
        request->along[lane] = (uint8_t)((crossed ? line : along) + (turned ? down : on));
    }
    return true;
}

/* With no `bits`, any elements will do. */
static bool has_form(const wm_ptx_instruction *instruction, uint32_t bits) {
    const bool mma = instruction->opcode == WM_PTX_MMA;
    const form *forms = mma ? mma_forms : wmma_forms;
    const wm_ptx_shape shape = instruction->shape;
    for (size_t i = 0; i < (mma ? WM_COUNT(mma_forms) : WM_COUNT(wmma_forms)); i++) {
        if (forms[i].shape.m == shape.m && forms[i].shape.n == shape.n &&
            forms[i].shape.k == shape.k && (bits == 0 || bits == forms[i].bits)) {
            return true;
        }
    }
    return false;
}

static bool has_registers(const wm_ptx_operand *operand, uint32_t count) {
    return !operand->address &&
           (operand->kind == WM_PTX_OPERAND_LIST ? operand->count == count
                                                 : operand->count == 0 && count == 1);
}

static bool is_known_product(const wm_ptx_instruction *product) {
    const wm_ptx_type a = type_of(product, WM_MATRIX_A);
    bool known = is_factor(a) && has_form(product, wm_ptx_bits(a));
    for (wm_matrix_role role = WM_MATRIX_A; known && role <= WM_MATRIX_D; role++) {
        const wm_ptx_type type = type_of(product, role);
        known = role <= WM_MATRIX_B ? is_factor(type) && wm_ptx_bits(type) == wm_ptx_bits(a)
                                    : is_sum(type) && (type == WM_PTX_F64) == (a == WM_PTX_F64);
        known = known && wm_ptx_is_real(type) == wm_ptx_is_real(a) &&
                has_registers(&product->operands[(role + 1) % 4],
                              wm_fragment_of(product, role).registers);
    }
    return known;
}

static bool is_known_access(const wm_ptx_instruction *access) {
    const wm_ptx_type type = access->types[0];
    const wm_ptx_operand *address = &access->operands[access->writes];
    const wm_ptx_operand *registers = &access->operands[!access->writes];
    if (!address->address || address->count != 0 || access->vector != 1 ||
        (access->operand_count == 3 && !has_registers(&access->operands[2], 1))) {
        return false;
    }
    if (access->opcode == WM_PTX_LDMATRIX || access->opcode == WM_PTX_STMATRIX) {
        return type == WM_PTX_B16 && access->shape.m == TILE_LINES &&
               access->shape.n == TILE_LINES && has_registers(registers, wm_matrix_tiles(access));
    }
    const bool typed = role_moved(access) <= WM_MATRIX_B
                           ? is_factor(type) && has_form(access, wm_ptx_bits(type))
                           : is_sum(type) && has_form(access, 0);
    return typed && has_registers(registers, wm_fragment_moved(access).registers);
}

bool wm_matrix_is_known(const wm_ptx_instruction *instruction) {
    const wm_ptx_opcode_facts *facts = &wm_ptx_opcodes[instruction->opcode];
    if (instruction->operand_count < facts->least_operands) {
        return false;
    }
    if (instruction->opcode == WM_PTX_MOVMATRIX) {
        return instruction->types[0] == WM_PTX_B16 && WM_PTX_HAS(instruction, TRANS) &&
               has_registers(&instruction->operands[0], 1) &&
               has_registers(&instruction->operands[1], 1);
    }
    return facts->unit == WM_PTX_UNIT_MATRIX ? is_known_product(instruction)
                                             : is_known_access(instruction);
}
