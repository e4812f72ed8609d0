/* Which blocks of a launch are walked, and what each stands for. */
#include "base/random.h"
#include "locality/walk.h"

#include <math.h>

enum {
    MOST_SAMPLES = 64,
    BLOCKS_PER_SAMPLE = 5, /* at most, with those that set its scene */
    LEAST_BLOCK_STEPS = 1 << 17,
    OVERRUN = 4, /* times the budget, where the first block was no guide to the others */
    USUAL_REGISTERS = 32
};

typedef struct {
    wm_walk *walk;
    uint64_t sms;
    uint64_t blocks;
    uint32_t warps;      /* of a block */
    uint64_t warp_steps; /* that a warp may take; 0 to leave the walk's limit as it is */
} plan;

static void walk_block(const plan *own, uint64_t index, double weight) {
    wm_walk *walk = own->walk;
    walk->block = wm_dim3_at(walk->launch->shape.grid, index);
    walk->weight = weight * (double)walk->launch->repeats;
    walk->reuse.owners[WM_REUSE_BLOCK]++;
    for (walk->warp = 0; walk->warp < own->warps; walk->warp++) {
        walk->limit = own->warp_steps != 0 ? walk->steps + own->warp_steps : walk->limit;
        wm_walk_warp(walk);
    }
}

/* Blocks go round the SMs in turn. */
static void walk_all(const plan *own) {
    own->walk->reuse.owners[WM_REUSE_LAUNCH]++;
    for (uint64_t sm = 0; sm < own->sms; sm++) {
        own->walk->reuse.sm++;
        for (uint64_t index = sm; index < own->blocks; index += own->sms) {
            walk_block(own, index, 1);
        }
    }
}

/* Before the block come its earlier neighbour along each axis, and the block that had its SM. */
static void walk_sample(const plan *own, uint64_t index, uint64_t stands_for) {
    wm_reuse *reuse = &own->walk->reuse;
    const wm_dim3 grid = own->walk->launch->shape.grid;
    const wm_dim3 at = wm_dim3_at(grid, index);
    const uint64_t distances[] = {at.x > 0, at.y > 0 ? grid.x : 0,
                                  at.z > 0 ? (uint64_t)grid.x * grid.y : 0,
                                  index >= own->sms ? own->sms : 0};
    reuse->owners[WM_REUSE_LAUNCH]++;
    for (size_t i = 0; i < WM_COUNT(distances); i++) {
        reuse->sm++;
        if (distances[i] != 0) {
            walk_block(own, index - distances[i], 0);
        }
    }
    walk_block(own, index, (double)stands_for);
}

/* The first and the last block, and one at random from each equal stretch of the others. */
static void walk_samples(const plan *own, uint64_t samples) {
    wm_random random = wm_random_start(own->blocks, 0);
    const uint64_t inner = own->blocks - 2;
    walk_sample(own, 0, 1);
    walk_sample(own, own->blocks - 1, 1);
    for (uint64_t i = 0, begin = 1; i < samples; i++) {
        const uint64_t length = inner / samples + (i < inner % samples);
        walk_sample(own, begin + wm_random_below(&random, length), length);
        begin += length;
    }
}

/* What the shared memory of the resident blocks leaves. */
static uint64_t l1_bytes(const wm_recorded_launch *launch, const wm_card *card) {
    const uint32_t shared =
        (uint32_t)launch->kernel->reach.static_shared_bytes + launch->shape.shared_bytes;
    const double known = launch->kernel->resources.registers;
    const uint64_t resident =
        wm_occupancy_blocks(card, (uint32_t)wm_dim3_volume(launch->shape.block),
                            isnan(known) ? USUAL_REGISTERS : (uint32_t)known, shared);
    return wm_occupancy_l1_bytes(card, wm_max(resident, 1), shared);
}

void wm_walk_launch(wm_walk *walk, const wm_card *card, uint64_t budget) {
    const wm_shape *shape = &walk->launch->shape;
    plan own = {.walk = walk,
                .sms = wm_max(card->sms, 1),
                .blocks = wm_dim3_volume(shape->grid),
                .warps = (uint32_t)wm_divide_up(wm_dim3_volume(shape->block), WM_WARP_SIZE)};
    own.warp_steps = wm_max(budget / 2, LEAST_BLOCK_STEPS) / own.warps;
    walk->reuse.l1_bytes = l1_bytes(walk->launch, card);

    /* The first block, which counts for nothing yet, shows what a block costs. */
    walk->extrapolates = true;
    walk_block(&own, 0, 0);
    const bool affordable = (walk->rough & WM_ROUGH_CUT_SHORT) == 0 &&
                            walk->projected * (double)own.blocks <= (double)budget;
    const uint64_t samples =
        wm_max(wm_min(budget / 4 / (walk->steps * BLOCKS_PER_SAMPLE), MOST_SAMPLES), 1);
    walk->rough = 0;
    if (affordable) {
        walk->extrapolates = false;
        walk->limit = walk->steps + OVERRUN * budget;
        own.warp_steps = 0;
        walk_all(&own);
    } else if (own.blocks <= samples * BLOCKS_PER_SAMPLE) {
        walk_all(&own);
    } else {
        walk->rough |= WM_ROUGH_BLOCKS;
        walk_samples(&own, samples);
    }
    wm_reuse_free(&walk->reuse);
}
