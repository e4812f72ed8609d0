#include "suites/patterns/flood_model.h"

#include "base/parallel.h"
#include "base/random.h"
#include "kernels/patterns/flood.h"

#include <string.h>

enum {
    NOISE_RANGE = 1 << 16,
    OCTAVES = 4,
    LEAST_CONDUCTANCE = 8,
    /* Four edges together then move at most 3/4 of a difference in level, so nothing sloshes. */
    MOST_CONDUCTANCE = 48,
    HEAVIEST_RAIN = 2000
};

typedef struct {
    const wm_landscape *land;
    uint64_t seed;
} survey;

/* Value noise below NOISE_RANGE: random at every 2^scale-th cell, and bilinear in between. */
static int32_t noise(uint64_t key, uint64_t x, uint64_t y, uint32_t scale) {
    const uint64_t period = UINT64_C(1) << scale;
    uint64_t sum = 0;
    for (uint64_t corner = 0; corner < 4; corner++) {
        const uint64_t east = corner % 2;
        const uint64_t south = corner / 2;
        const uint64_t point = ((y >> scale) + south) << 32 | ((x >> scale) + east);
        sum += wm_mix(key + point) % NOISE_RANGE * (east ? x % period : period - x % period) *
               (south ? y % period : period - y % period);
    }
    return (int32_t)(sum >> (2 * scale));
}

static void generate_rows(void *context, uint64_t begin, uint64_t end) {
    const survey *work = context;
    const wm_landscape *land = work->land;
    uint64_t keys[OCTAVES + 2];
    for (size_t i = 0; i < WM_COUNT(keys); i++) {
        keys[i] = wm_random_start(work->seed, i).state;
    }
    for (uint64_t y = begin; y < end; y++) {
        for (uint64_t x = 0; x < land->grid.width; x++) {
            const uint64_t i = y * land->grid.width + x;
            land->ground[i] = 0;
            for (uint32_t octave = 0; octave < OCTAVES; octave++) {
                land->ground[i] += noise(keys[octave], x, y, 8 - 2 * octave) >> (2 * octave);
            }
            land->conductance[i] =
                LEAST_CONDUCTANCE + noise(keys[OCTAVES], x, y, 3) *
                                        (MOST_CONDUCTANCE - LEAST_CONDUCTANCE + 1) / NOISE_RANGE;
            land->rain[i] = noise(keys[OCTAVES + 1], x, y, 5) * HEAVIEST_RAIN / NOISE_RANGE;
        }
    }
}

void wm_landscape_generate(const wm_landscape *land, uint64_t seed) {
    survey work = {land, seed};
    wm_parallel_for(land->grid.height, 200 * (uint64_t)land->grid.width, generate_rows, &work);
}

typedef struct {
    const wm_landscape *land;
    const int32_t *before;
    int32_t *after;
    int32_t *deepest;
} step;

/* For `count` cells from `first` on, adds what each gains from the cell `offset` further on. The
 * amount rounds to the nearest unit, and a tie goes to the cell that is east or south. */
static void gain_from(const step *now, int64_t first, int64_t count, int64_t offset) {
    const int32_t *ground = now->land->ground;
    const int32_t *conductance = now->land->conductance;
    const int32_t *water = now->before;
    int32_t *restrict after = now->after;
    const int32_t unit = 1 << FLOOD_FLOW_BITS;
    for (int64_t own = first; own < first + count; own++) {
        const int64_t other = own + offset;
        const int32_t rise = ground[other] + water[other] - ground[own] - water[own];
        const bool gains = rise > 0;
        const int32_t push = (gains ? rise : -rise) * (conductance[own] + conductance[other]);
        const int32_t wanted = (push + unit / 2 - (gains == (offset > 0))) / unit;
        const int32_t spare = (gains ? water[other] : water[own]) / (1 << FLOOD_SHARE_BITS);
        const int32_t moved = wanted < spare ? wanted : spare;
        after[own] += gains ? moved : -moved;
    }
}

/* The map has no edges to the outside, where the kernels put walls. */
static void advance_rows(void *context, uint64_t begin, uint64_t end) {
    const step *now = context;
    const int64_t width = now->land->grid.width;
    for (uint64_t y = begin; y < end; y++) {
        const int64_t row = (int64_t)y * width;
        memcpy(now->after + row, now->before + row, (size_t)width * sizeof *now->after);
        gain_from(now, row, width - 1, 1);
        gain_from(now, row + 1, width - 1, -1);
        gain_from(now, row, y > 0 ? width : 0, -width);
        gain_from(now, row, y + 1 < now->land->grid.height ? width : 0, width);
        for (int64_t i = row; i < row + width; i++) {
            now->deepest[i] = now->after[i] > now->deepest[i] ? now->after[i] : now->deepest[i];
        }
    }
}

void wm_flood_evolve(const wm_landscape *land, int32_t *spare, int32_t *water, int32_t *deepest) {
    memcpy(water, land->rain, land->grid.cells * sizeof *water);
    memcpy(deepest, land->rain, land->grid.cells * sizeof *deepest);
    step now = {.land = land, .before = land->rain, .deepest = deepest};
    for (uint32_t remaining = land->grid.steps; remaining > 0; remaining--) {
        now.after = remaining % 2 == 1 ? water : spare;
        wm_parallel_for(land->grid.height, 16 * (uint64_t)land->grid.width, advance_rows, &now);
        now.before = now.after;
    }
}
