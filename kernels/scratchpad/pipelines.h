/* Shared by the imaging kernels and their suite. */
#ifndef WM_KERNELS_SCRATCHPAD_PIPELINES_H
#define WM_KERNELS_SCRATCHPAD_PIPELINES_H

/* The sides of the square tiles that each fused kernel is built for. */
#define PIPELINE_TILES(X) X(16) X(32) X(48)

enum {
    PIPELINE_DEFAULT_TILE = 32,
    PIPELINE_THREADS = 128, /* that share a tile */
    PIPELINE_UNFUSED_THREADS = 256,
    PIPELINE_ROW = 32,   /* threads along x in an unfused block */
    PIPELINE_VECTOR = 4, /* pixels */
    MARCHING_LANES = 32,

    /* How far from an output pixel the inputs lie that it depends on. */
    DENOISE_REACH = 6,
    EDGES_REACH = 5,
    REGISTER_REACH = 4,

    DENOISE_STEPS = 3,

    EDGES_LEVELS = 4095, /* the peak is scaled to this: 12 bits, as a scanner gives */
    /* Smoothing multiplies by 256, and Sobel's operator a slope by 8. So these are slopes of about
     * 2% and 4% of the peak a pixel. */
    EDGES_WEAK = 80 * 256 * 8,
    EDGES_STRONG = 160 * 256 * 8,
    EDGES_TANGENT = 53, /* of 22.5 degrees, in 128ths */
    EDGES_TANGENT_UNIT = 128
};

/* The columns that a marching warp only reads, on each side, and those that it writes. */
#define MARCHING_MARGIN(reach) (((reach) + PIPELINE_VECTOR - 1) / PIPELINE_VECTOR * PIPELINE_VECTOR)
#define MARCHING_WIDTH(reach) (MARCHING_LANES * PIPELINE_VECTOR - 2 * MARCHING_MARGIN(reach))

#define DENOISE_RATE 0.2F     /* of a step; an explicit step is stable up to 0.25 */
#define DENOISE_CONTRAST 0.1F /* the slope, in peaks a pixel, that halves the conductance */
#define REGISTER_DAMPING 0.0009765625F /* stills the force below 1/32 of the peak, squared */

#endif
