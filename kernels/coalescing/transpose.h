/* Shared by the transpose kernels and their suite. */
#ifndef WM_KERNELS_COALESCING_TRANSPOSE_H
#define WM_KERNELS_COALESCING_TRANSPOSE_H

enum {
    TRANSPOSE_TILE = 32, /* elements along each side of a block's tile */
    TRANSPOSE_ROWS = 8   /* of threads in a block */
};

#endif
