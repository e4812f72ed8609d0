#include "scratchpad/plan.h"

#include "base/sizes.h"
#include "scratchpad/planners.h"

#include <stdlib.h>

const char *const wm_planner_names[3] = {"coloured", "packed", NULL};

void wm_plan_separate(wm_plan *plan) {
    plan->bytes_before = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        wm_plan_buffer *buffer = &plan->buffers[i];
        buffer->offset = wm_round_up(plan->bytes_before, buffer->alignment);
        plan->bytes_before = buffer->offset + buffer->size;
    }
    plan->bytes_after = plan->bytes_before;
}

void wm_plan_offer(wm_plan *plan, const uint64_t *offsets) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        bytes = wm_max(bytes, offsets[i] + plan->buffers[i].size);
    }
    if (bytes < plan->bytes_after) {
        plan->bytes_after = bytes;
        for (uint32_t i = 0; i < plan->count; i++) {
            plan->buffers[i].offset = offsets[i];
        }
    }
}

/* Equal sizes go in order of birth, which colours an interval graph with the fewest colours. */
static int larger_first(const void *left, const void *right, void *context) {
    const wm_plan_buffer *buffers = context;
    const wm_plan_buffer *a = &buffers[*(const uint32_t *)left];
    const wm_plan_buffer *b = &buffers[*(const uint32_t *)right];
    if (a->size != b->size) {
        return a->size > b->size ? -1 : 1;
    }
    if (a->lower != b->lower) {
        return a->lower < b->lower ? -1 : 1;
    }
    return (a > b) - (a < b);
}

wm_status wm_plan_by_size(wm_arena *arena, const wm_plan *plan, uint32_t **order, wm_error *error) {
    WM_NEW(arena, *order, plan->count, error);
    for (uint32_t i = 0; i < plan->count; i++) {
        (*order)[i] = i;
    }
    qsort_r(*order, plan->count, sizeof **order, larger_first, plan->buffers);
    return WM_OK;
}

static wm_status solve(wm_arena *arena, wm_plan *plan, wm_planner planner, uint64_t steps,
                       wm_error *error) {
    wm_sections sections;
    WM_TRY(wm_sections_find(arena, plan, &sections, error));
    plan->lower_bound = sections.peak;
    WM_TRY(wm_plan_colour(arena, plan, error));
    if (planner == WM_PLANNER_PACKED) {
        WM_TRY(wm_plan_first_fit(arena, plan, error));
        return wm_plan_pack(arena, plan, &sections, steps, error);
    }
    plan->optimal = plan->bytes_after == plan->lower_bound;
    return WM_OK;
}

wm_status wm_plan_solve(wm_plan *plan, wm_planner planner, uint64_t steps, wm_error *error) {
    wm_plan_separate(plan);
    plan->lower_bound = 0;
    plan->optimal = plan->count == 0;
    wm_arena arena = {0};
    const wm_status status = plan->optimal ? WM_OK : solve(&arena, plan, planner, steps, error);
    wm_arena_free(&arena);
    return status;
}
