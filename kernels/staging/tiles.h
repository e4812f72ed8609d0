/* Shared by the staging kernels and their suite. */
#ifndef WM_KERNELS_STAGING_TILES_H
#define WM_KERNELS_STAGING_TILES_H

#include "kernels/common/staging.h"

enum {
    STREAM_WIDTH = 256, /* floats in a row: a kibibyte */
    STREAM_THREADS = 256,
    STREAM_RUN = 8, /* tiles that a block takes */

    /* In convolution and stencil3d a warp takes a few rows of the tile, and a lane one chunk of
     * each, so the block grows with the tile. */
    HALO_TILE_WIDTH = 32 * STAGING_CHUNK,
    HALO_BOX_WIDTH = HALO_TILE_WIDTH + 2 * STAGING_CHUNK,
    HALO_WARP_ROWS = 4,
    HALO_MOST_ROWS = 64,
    HALO_MOST_THREADS = HALO_MOST_ROWS / HALO_WARP_ROWS * 32,

    CONVOLUTION_RADIUS = 2,
    CONVOLUTION_SIDE = 2 * CONVOLUTION_RADIUS + 1,
    CONVOLUTION_RUN = 8, /* tiles that a block takes */

    STENCIL_RUN = 32, /* planes that a block writes */

    SGEMM_SIDE = 128, /* of a block's part of the product */
    SGEMM_THREADS = 256,
    SGEMM_UNROLL = 8, /* terms of each sum */

    HGEMM_SIDE = 128,
    HGEMM_THREADS = 128,
    HGEMM_BOX_WIDTH = 32, /* floats' worth: 64 terms of each sum */

    WARPGROUP_CLUSTER = 2,
    WARPGROUP_SIDE = WARPGROUP_CLUSTER * HGEMM_SIDE, /* of a cluster's part of the product */
    WARPGROUP_THREADS = 2 * 128 + 32,
    WARPGROUP_BOXES = 3, /* in a stage: one of a, and two of b */
    WARPGROUP_STAGES = 4 /* as many as fit */
};

/* Every staging kernel takes this. */
typedef struct {
    uint32_t stages;
    uint32_t only_buffering; /* stage the tiles, but compute and store nothing */
} staging_options;

typedef struct {
    uint32_t rounds; /* of value * scale + offset */
    float scale;
    float offset;
} stream_work;

typedef struct {
    float at[CONVOLUTION_SIDE][CONVOLUTION_SIDE];
} convolution_weights;

/* Of a point, and of its neighbours before and after it along each axis. */
typedef struct {
    float centre;
    float x[2];
    float y[2];
    float z[2];
} stencil_weights;

#endif
