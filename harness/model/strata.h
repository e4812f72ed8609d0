/* Which blocks of a grid stand for the rest. On each axis the first block, the last and those
 * between are sampled apart, since edges do other work. */
#ifndef WM_MODEL_STRATA_H
#define WM_MODEL_STRATA_H

#include "base/random.h"
#include "card/shape.h"

enum {
    WM_STRATA = 27,
    WM_WHOLE_GRID = 12, /* blocks: no sample would be smaller */
    WM_WIDEST_BOX = 9
};

typedef struct {
    wm_dim3 origin;
    wm_dim3 size;
} wm_block_box;

/* Of no volume if the grid has no such part. Stratum 0 is the first block alone. */
wm_block_box wm_stratum(wm_dim3 grid, uint32_t number);

/* A few neighbours near the middle: two on each axis that has them, and up to `across` in x. */
wm_block_box wm_neighbours(wm_dim3 grid, uint32_t across);

/* The linear index in the grid of a box's block. */
uint64_t wm_box_block(wm_dim3 grid, wm_block_box box, uint64_t index);

/* One from the `index`th of `count` equal runs of so many blocks. */
uint64_t wm_pick_block(wm_random *random, uint64_t blocks, uint64_t index, uint64_t count);

/* A launch's total of some figure, as a sample gives it. Starts as {0}. */
typedef struct {
    double total;
    double variance; /* of that total */
    double latest;
} wm_sample_total;

/* Of a block that stands for `weight`, and that `follows` another of its stratum or not. */
void wm_sample_total_add(wm_sample_total *spread, double value, double weight, bool follows);

#endif
