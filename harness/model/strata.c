#include "model/strata.h"

#include "base/sizes.h"

typedef struct {
    uint32_t origin;
    uint32_t size;
} run;

static run part_of(uint32_t size, uint32_t part) {
    return part == 0   ? (run){0, 1}
           : part == 1 ? (run){1, size > 2 ? size - 2 : 0}
                       : (run){size - 1, size > 1};
}

static wm_block_box box_of(run x, run y, run z) {
    return (wm_block_box){{x.origin, y.origin, z.origin}, {x.size, y.size, z.size}};
}

wm_block_box wm_stratum(wm_dim3 grid, uint32_t number) {
    return box_of(part_of(grid.x, number % 3), part_of(grid.y, number / 3 % 3),
                  part_of(grid.z, number / 9));
}

static run middle_of(uint32_t size, uint32_t wanted) {
    const uint32_t taken = (uint32_t)wm_min(size, wanted);
    return (run){(size - taken) / 2, taken};
}

wm_block_box wm_neighbours(wm_dim3 grid, uint32_t across) {
    return box_of(middle_of(grid.x, across), middle_of(grid.y, 2), middle_of(grid.z, 2));
}

uint64_t wm_box_block(wm_dim3 grid, wm_block_box box, uint64_t index) {
    const wm_dim3 at = wm_dim3_at(box.size, index);
    return ((uint64_t)(box.origin.z + at.z) * grid.y + box.origin.y + at.y) * grid.x +
           box.origin.x + at.x;
}

uint64_t wm_pick_block(wm_random *random, uint64_t blocks, uint64_t index, uint64_t count) {
    const uint64_t first = blocks / count * index + wm_min(index, blocks % count);
    return first + wm_random_below(random, blocks / count + (index < blocks % count));
}

/* Each run of blocks gives one value, so neighbouring runs stand in for its own variance. */
void wm_sample_total_add(wm_sample_total *spread, double value, double weight, bool follows) {
    const double step = follows ? value - spread->latest : 0;
    spread->total += weight * value;
    spread->variance += weight * (weight - 1) * step * step / 2;
    spread->latest = value;
}
