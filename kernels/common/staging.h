/* What the host and staging.cuh agree on. */
#ifndef WM_KERNELS_COMMON_STAGING_H
#define WM_KERNELS_COMMON_STAGING_H

#include <stdint.h>

enum {
    STAGING_CHUNK = 4,          /* floats in the 16 bytes that every mechanism moves at a time */
    STAGING_WIDEST_BOX = 256,   /* floats; the limit of a tensor map */
    STAGING_MOST_STAGES = 7,    /* copy warps take two of a block's 16 barriers for each */
    STAGING_COPY_THREADS = 128, /* that a block needs in addition, for copy warps */
    /* A block's dynamic shared memory is one such unit for the mbarriers, then for each stage the
     * box of each array, rounded up to whole units. */
    STAGING_UNIT_BYTES = 128
};

/* An array of floats in global memory, and how it is cut into tiles. The base and the strides are
 * multiples of 16 bytes, and zeros fill the last chunk of a row. Whatever lies outside the extent
 * is staged as zero. */
typedef struct {
    uint64_t base;
    uint64_t plane_stride; /* floats */
    uint32_t row_stride;   /* floats; below 2^23 */
    uint32_t width;
    uint32_t height;
    uint32_t depth;
    uint32_t tile_rows;
    /* Rows above and below a tile that come with it: together they are its box. To the left and
     * right, the halo is rounded up to whole chunks. */
    uint32_t halo;
} staging_descriptor;

#endif
