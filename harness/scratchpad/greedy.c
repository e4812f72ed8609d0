/* The planners that make one pass over the buffers, from the largest to the smallest. */
#include "base/sizes.h"
#include "scratchpad/planners.h"

#include <string.h>

static wm_status choose_colours(wm_arena *arena, const wm_plan *plan, uint32_t *colours,
                                wm_error *error) {
    uint32_t *order = NULL;
    uint32_t *barred_for = NULL; /* by colour: the last turn that could not take it, from 1 */
    WM_TRY(wm_plan_by_size(arena, plan, &order, error));
    WM_NEW(arena, barred_for, plan->count, error);
    for (uint32_t turn = 0; turn < plan->count; turn++) {
        const uint32_t buffer = order[turn];
        for (uint32_t earlier = 0; earlier < turn; earlier++) {
            if (wm_plan_conflict(plan, buffer, order[earlier])) {
                barred_for[colours[order[earlier]]] = turn + 1;
            }
        }
        while (barred_for[colours[buffer]] == turn + 1) {
            colours[buffer]++;
        }
    }
    return WM_OK;
}

wm_status wm_plan_colour(wm_arena *arena, wm_plan *plan, wm_error *error) {
    uint32_t *colours = NULL;
    uint64_t *offsets = NULL;
    WM_NEW(arena, colours, plan->count, error);
    WM_NEW(arena, offsets, plan->count, error);
    WM_TRY(choose_colours(arena, plan, colours, error));
    uint64_t end = 0;
    for (uint32_t colour = 0; colour < plan->count; colour++) {
        const uint64_t slot = end;
        for (uint32_t i = 0; i < plan->count; i++) {
            if (colours[i] == colour) {
                offsets[i] = wm_round_up(slot, plan->buffers[i].alignment);
                end = wm_max(end, offsets[i] + plan->buffers[i].size);
            }
        }
    }
    wm_plan_offer(plan, offsets);
    return WM_OK;
}

wm_status wm_plan_first_fit(wm_arena *arena, wm_plan *plan, wm_error *error) {
    uint32_t *order = NULL; /* those already placed are kept in order of offset */
    uint64_t *offsets = NULL;
    WM_TRY(wm_plan_by_size(arena, plan, &order, error));
    WM_NEW(arena, offsets, plan->count, error);
    for (uint32_t turn = 0; turn < plan->count; turn++) {
        const uint32_t buffer = order[turn];
        const wm_plan_buffer *own = &plan->buffers[buffer];
        uint64_t offset = 0;
        for (uint32_t i = 0; i < turn && offsets[order[i]] < offset + own->size; i++) {
            const uint64_t top = offsets[order[i]] + plan->buffers[order[i]].size;
            if (top > offset && wm_plan_conflict(plan, buffer, order[i])) {
                offset = wm_round_up(top, own->alignment);
            }
        }
        offsets[buffer] = offset;
        uint32_t place = turn;
        while (place > 0 && offsets[order[place - 1]] > offset) {
            place--;
        }
        memmove(&order[place + 1], &order[place], (turn - place) * sizeof *order);
        order[place] = buffer;
    }
    wm_plan_offer(plan, offsets);
    return WM_OK;
}
