/* mma, wmma.mma and movmatrix. Products of narrow reals are summed in double precision and rounded
 * once. The manual leaves their order and rounding open, so a card may differ in the last bits. */
#include "emu/exec/elements.h"
#include "emu/exec/fragment.h"
#include "emu/handlers.h"

/* The analyser cannot see that a fragment's elements fill its matrix. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wanalyzer-use-of-uninitialized-value"
#endif

typedef double matrix[WM_MATRIX_MOST_ELEMENTS];

WM_INLINE size_t size_of(const wm_held_fragment *fragment) {
    return (size_t)fragment->layout.elements * WM_WARP_SIZE;
}

WM_INLINE void read_matrix(const wm_warp *warp, const wm_held_fragment *fragment, matrix values) {
    const wm_ptx_type type = fragment->layout.type;
    const size_t size = size_of(fragment);
    uint32_t bits[WM_MATRIX_MOST_ELEMENTS];
    /* A word is read at each element, and its other bytes are dropped. */
    for (size_t i = 0; i < size; i++) {
        memcpy(&bits[i], warp->file + fragment->offsets[i], sizeof *bits);
    }
    if (type == WM_PTX_F64) {
        for (size_t i = 0; i < size; i++) {
            memcpy(&values[i], warp->file + fragment->offsets[i], sizeof *values);
        }
    } else {
        wm_elements_widen(type, bits, size, values);
    }
}

WM_INLINE void write_matrix(const wm_warp *warp, const wm_op *op, const matrix values) {
    const wm_held_fragment *result = &op->fragments[WM_MATRIX_D];
    const wm_ptx_type type = result->layout.type;
    const size_t size = size_of(result);
    if (type != WM_PTX_F32) {
        for (size_t i = 0; i < size; i++) {
            const uint64_t bits = wm_element_encode(op->source, type, values[i]);
            wm_move_element(warp->file + result->offsets[i], &bits, wm_ptx_bits(type) / 8);
        }
        return;
    }
    uint32_t bits[WM_MATRIX_MOST_ELEMENTS];
    for (size_t i = 0; i < size; i++) {
        bits[i] = wm_f32_result((float)values[i]);
    }
    uint8_t *file = warp->file;
    for (size_t i = 0; i < size; i++) {
        memcpy(file + result->offsets[i], &bits[i], sizeof *bits);
    }
}

/* A tile of the sum at a time, which stays in the CPU's registers. */
WM_INLINE void accumulate(const wm_fragment *sum, size_t depth, const double *a, const double *b,
                          double *restrict c) {
    enum {
        ROWS = 4,
        COLUMNS = 8,
        QUADS = 2 * ROWS
    };
    const size_t columns = sum->columns;
    for (size_t row = 0; row < (size_t)sum->products * sum->rows; row += ROWS) {
        for (size_t column = 0; column < columns; column += COLUMNS) {
            const double *own = &b[row / sum->rows * depth * columns + column];
            wm_quad tile[QUADS];
#pragma GCC unroll 8
            for (size_t i = 0; i < QUADS; i++) {
                tile[i] = ((const wm_quad *)&c[(row + i / 2) * columns + column])[i % 2];
            }
            for (size_t k = 0; k < depth; k++) {
#pragma GCC unroll 8
                for (size_t i = 0; i < QUADS; i++) {
                    tile[i] +=
                        a[(row + i / 2) * depth + k] * ((const wm_quad *)&own[k * columns])[i % 2];
                }
            }
#pragma GCC unroll 8
            for (size_t i = 0; i < QUADS; i++) {
                ((wm_quad *)&c[(row + i / 2) * columns + column])[i % 2] = tile[i];
            }
        }
    }
}

/* Doubles are summed by one fma after another, in the instruction's rounding. */
static void accumulate_fused(const wm_ptx_instruction *product, const double *a, const double *b,
                             double *c) {
    const wm_ptx_shape shape = product->shape;
    wm_ptx_instruction fused = *product;
    fused.opcode = WM_PTX_FMA;
    fused.source_types[0] = fused.source_types[1] = fused.source_types[2] = WM_PTX_F64;
    for (size_t i = 0; i < (size_t)shape.m * shape.n; i++) {
        for (size_t k = 0; k < shape.k; k++) {
            const uint64_t terms[] = {wm_bits_of_f64(a[i / shape.n * shape.k + k]),
                                      wm_bits_of_f64(b[k * shape.n + i % shape.n]),
                                      wm_bits_of_f64(c[i])};
            c[i] = wm_f64_of(wm_ptx_real(&fused, terms));
        }
    }
}

WM_INLINE wm_control multiply(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
    }
    if (wm_is_moot(warp, op)) {
        return WM_CONTROL_NEXT;
    }
    const wm_held_fragment *result = &op->fragments[WM_MATRIX_D];
    matrix values[3];
    for (wm_matrix_role role = WM_MATRIX_A; role <= WM_MATRIX_C; role++) {
        read_matrix(warp, &op->fragments[role], values[role]);
    }
    if (result->layout.type == WM_PTX_F64) {
        accumulate_fused(op->source, values[0], values[1], values[2]);
    } else {
        accumulate(&result->layout, op->source->shape.k, values[0], values[1], values[2]);
    }
    write_matrix(warp, op, values[2]);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(multiply)

static wm_control transpose(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
    }
    uint32_t words[WM_WARP_SIZE];
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        words[lane] = (uint32_t)wm_read(warp, op->in[0], lane);
    }
    wm_tile_transpose(words);
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        wm_write(warp, op->out[0], lane, words[lane]);
    }
    return WM_CONTROL_NEXT;
}

wm_handler wm_product_handler(const wm_op *op, bool wide) {
    return op->source->opcode == WM_PTX_MOVMATRIX ? transpose : WM_PICK(multiply, wide);
}
