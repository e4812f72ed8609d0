/* How the matrices of tensor-core instructions lie in a warp's registers, and in memory.
 *
 * A fragment is a grid of tiles. A tile has 8 lines, and each 4 lanes share a line, with `run`
 * elements each. Lines are the rows of A and C, and the columns of B. The manual fixes this for
 * mma. For wmma it leaves the layout open, and ours is that of ptxas's code for sm_80. */
#ifndef WM_PTX_SEMANTICS_MATRIX_H
#define WM_PTX_SEMANTICS_MATRIX_H

#include "card/card.h"
#include "ptx/module.h"

typedef enum {
    WM_MATRIX_A,
    WM_MATRIX_B,
    WM_MATRIX_C,
    WM_MATRIX_D
} wm_matrix_role;

enum {
    WM_MATRIX_MOST_ELEMENTS = 512
};

typedef struct {
    wm_matrix_role role;
    wm_ptx_type type;
    uint32_t rows; /* of one product; with `products` above 1, their rows follow each other */
    uint32_t columns;
    uint32_t products;
    uint32_t elements;  /* that a lane holds, not counting repeats */
    uint32_t registers; /* of the operand; wmma repeats f16 fragments to fill 8 */
    uint32_t run;
    bool lines_are_columns;
    bool lines_first; /* two tiles with different lines come before the next along them */
    bool by_column;   /* as the mnemonic says */
} wm_fragment;

/* Whether the shape, types and operands are of a form that is implemented. The functions below take
 * only such instructions. */
bool wm_matrix_is_known(const wm_ptx_instruction *instruction);

/* Of a product. */
wm_fragment wm_fragment_of(const wm_ptx_instruction *product, wm_matrix_role role);

/* Of wmma.load or wmma.store. */
wm_fragment wm_fragment_moved(const wm_ptx_instruction *access);

/* Row times columns, plus column, of a lane's element. */
uint32_t wm_fragment_place(const wm_fragment *fragment, uint32_t lane, uint32_t element);

/* One of the requests that move a fragment: each lane takes `bytes` that lie together. */
typedef struct {
    uint32_t bytes;
    uint8_t line[WM_WARP_SIZE];  /* the row in memory; or the column, if it lies by column */
    uint8_t along[WM_WARP_SIZE]; /* in elements */
} wm_fragment_request;

/* Fills in request number `index`; false if there are no more. */
bool wm_fragment_request_at(const wm_fragment *fragment, uint32_t index,
                            wm_fragment_request *request);

/* The elements from one line in memory to the next, where the instruction gives no stride. */
static inline uint32_t wm_fragment_width(const wm_fragment *fragment) {
    return fragment->by_column ? fragment->rows : fragment->columns;
}

/* A lane's offset in bytes from the start of the matrix. */
static inline uint64_t wm_fragment_offset(const wm_fragment *fragment,
                                          const wm_fragment_request *request, uint32_t lane,
                                          uint32_t stride) {
    return (request->line[lane] * (uint64_t)stride + request->along[lane]) *
           wm_ptx_bits(fragment->type) / 8;
}

/* Of ldmatrix and stmatrix. */
static inline uint32_t wm_matrix_tiles(const wm_ptx_instruction *access) {
    return WM_PTX_HAS(access, X4) ? 4 : WM_PTX_HAS(access, X2) ? 2 : 1;
}

#endif
