/* Shared by the transpose kernels and their suite. */
#ifndef WM_KERNELS_COALESCING_TRANSPOSE_H
#define WM_KERNELS_COALESCING_TRANSPOSE_H

enum {
    TRANSPOSE_TILE = 32,  /* elements along each side of a block's tile */
    TRANSPOSE_ROWS = 8,   /* of threads in a block */
    TRANSPOSE_VECTOR = 4, /* floats in a 16-byte access */
    TRANSPOSE_WIDE_TILE = 64,
    TRANSPOSE_WIDE_THREADS = TRANSPOSE_WIDE_TILE / TRANSPOSE_VECTOR /* along each side */
};

#endif
