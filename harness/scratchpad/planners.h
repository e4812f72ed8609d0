/* The planners behind wm_plan_solve. Each changes the plan only if it finds a smaller one. */
#ifndef WM_SCRATCHPAD_PLANNERS_H
#define WM_SCRATCHPAD_PLANNERS_H

#include "scratchpad/sections.h"

/* Takes these offsets, by buffer, if they need fewer bytes than the plan's own. */
void wm_plan_offer(wm_plan *plan, const uint64_t *offsets);

/* The buffers' indices, largest first. */
wm_status wm_plan_by_size(wm_arena *arena, const wm_plan *plan, uint32_t **order, wm_error *error);

/* Colours the graph, and gives each colour one slot, as large as its largest buffer. */
wm_status wm_plan_colour(wm_arena *arena, wm_plan *plan, wm_error *error);

/* Puts each buffer, largest first, in the lowest gap that holds it. */
wm_status wm_plan_first_fit(wm_arena *arena, wm_plan *plan, wm_error *error);

/* Searches for the optimum, and sets `optimal` if it proves one. */
wm_status wm_plan_pack(wm_arena *arena, wm_plan *plan, const wm_sections *sections, uint64_t steps,
                       wm_error *error);

#endif
