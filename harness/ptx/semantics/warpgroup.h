/* The forms of wgmma, and where its descriptors put a factor in shared memory. */
#ifndef WM_PTX_SEMANTICS_WARPGROUP_H
#define WM_PTX_SEMANTICS_WARPGROUP_H

#include "ptx/semantics/matrix.h"

enum {
    WM_GROUP_WARPS = 4,
    WM_GROUP_ROWS = 64,
    WM_GROUP_COLUMNS = 256, /* at most */
    WM_GROUP_A_REGISTERS = 4,
    WM_CHUNK_BYTES = 16,   /* a swizzle moves these whole */
    WM_CHUNKS_PER_LINE = 2 /* a row of A, or a column of B, always has 32 bytes */
};

/* The functions below take only such instructions. */
bool wm_group_product_is_known(const wm_ptx_instruction *product);

/* A, or B. */
typedef struct {
    wm_ptx_type type;
    uint32_t lines;
    bool in_registers;
    bool negated;
    bool transposed; /* a chunk then runs across 8 lines, and not along one */
} wm_factor;

wm_factor wm_factor_of(const wm_ptx_instruction *product, wm_matrix_role role);

/* The offsets of all its chunks: line by line, or if it is transposed, k by k for each 8 lines. */
void wm_factor_locate(wm_factor factor, uint64_t descriptor, uint32_t *offsets);

#endif
