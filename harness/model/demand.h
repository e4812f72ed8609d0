/* What a launch asks of a card, in cycles of its SMs' clock. */
#ifndef WM_MODEL_DEMAND_H
#define WM_MODEL_DEMAND_H

#include "model/weights.h"
#include "result/figures.h"
#include "result/forecast.h"

enum {
    WM_SCHEDULERS = 4,
    WM_MOST_STRETCHES = 16
};

/* What one block does between two barriers, over all the times that it gets there. */
typedef struct {
    double latency; /* of its longest warp, with the SM to itself */
    double busy;    /* of the SM's busiest pipe */
} wm_stretch;

/* It holds no pointers. */
typedef struct {
    double blocks;
    double warps; /* of a block */
    double blocks_per_sm;
    /* For the mean block: the cycles of one SM's pipes, or of the card's L2, DRAM and atomic units.
     * An SM's blocks fetch their code together.
     */
    double cycles[WM_BOUND_COUNT];
    double port;        /* the cycles of the SM's way to L2 */
    double turnarounds; /* what a warp's waits grow by once DRAM is busy with reads and writes in
                           turn */
    double hottest;     /* the launch's cycles at the place with most atomics */
    double longest;     /* its longest warp, over the mean block's */
    double heaviest;    /* its heaviest block, over the mean */
    wm_stretch stretches[WM_MOST_STRETCHES]; /* the last takes all that remain */
    wm_machine_counts counts;
    double sectors;            /* of global loads and stores */
    bool multiplies_in_groups; /* so that all four schedulers' tensor cores have the same work */
    wm_unmodelled unmodelled;
} wm_demand;

/* In the last cache before L2: 46 KiB on Turing, as Jia et al. found, and 128 KiB since. */
static inline double wm_cached_instructions(uint32_t arch) {
    return (arch < 80 ? 46 : 128) * 1024 / 16.0;
}

/* A line's use of each resource, in a unit of that resource's own. */
typedef struct {
    double of[WM_BOUND_COUNT];
} wm_line_demand;

/* Adds to `lines`, by those of the code. The arena is only for work. */
wm_status wm_demand_of(wm_arena *arena, const wm_code *code, const wm_profile *profile,
                       const wm_card *card, wm_demand *demand, wm_line_demand *lines,
                       wm_error *error);

/* The same reckoning for each stretch of the code that ran, in `arena`. */
wm_status wm_explain_stretches(wm_arena *arena, wm_arena *work, const wm_code *code,
                               const wm_profile *profile, const wm_card *card, wm_working *working,
                               wm_error *error);

#endif
