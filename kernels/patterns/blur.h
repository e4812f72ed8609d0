/* Shared by the blur kernels and their suite. */
#ifndef WM_KERNELS_PATTERNS_BLUR_H
#define WM_KERNELS_PATTERNS_BLUR_H

enum {
    BLUR_LARGEST_RADIUS = 16,
    BLUR_LANES = 32,       /* a block's threads across, and the width of a square tile */
    BLUR_ROWS = 8,         /* a block's threads down */
    BLUR_TILE_HEIGHT = 32, /* of every tile */
    BLUR_VECTOR = 4,       /* pixels in one access of `fused` */
    BLUR_FUSED_WIDTH = BLUR_LANES * BLUR_VECTOR,
    BLUR_FUSED_WARPS = 4,
    BLUR_FUSED_ROWS = BLUR_TILE_HEIGHT / BLUR_FUSED_WARPS, /* a thread's */
    /* The weights lie on both sides of this index. Those past the radius are 0. */
    BLUR_CENTRE = BLUR_LARGEST_RADIUS + BLUR_FUSED_ROWS - 1,
    BLUR_WEIGHTS = 2 * BLUR_CENTRE + 1
};

/* `streaming` has a kernel for each even radius. An SM's registers hold this many of its blocks. */
#define BLUR_STREAMING_BLOCKS(reach) (512 / (8 * (reach) + 80))

/* Slices follow each other without gaps, and blockIdx.z picks one. */
typedef struct {
    int width;
    int height;
    int radius;
} blur_image;

#endif
