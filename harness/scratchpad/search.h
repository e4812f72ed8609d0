/* An exact search for a plan within a given capacity.
 *
 * Some optimal plan has every buffer resting on the floor or on another, so it is enough to place
 * buffers in order of rising offset, each as low as it goes. The search takes one of the buffers
 * that can go lowest, and either places it there or defers it until another has been put beneath
 * it. It turns back when some section's unplaced buffers no longer fit above the lowest offset open
 * to them, and it solves apart the parts that no unplaced buffer joins. The last two ideas are from
 * Moffitt's MiniMalloc. */
#ifndef WM_SCRATCHPAD_SEARCH_H
#define WM_SCRATCHPAD_SEARCH_H

#include "scratchpad/sections.h"

typedef struct wm_search wm_search;

typedef enum {
    WM_SEARCH_FOUND,
    WM_SEARCH_IMPOSSIBLE,
    WM_SEARCH_GAVE_UP
} wm_search_outcome;

typedef struct {
    uint64_t capacity;
    const uint32_t *ranks; /* by buffer: of those that can go lowest, the least goes first */
    uint64_t most_nodes;   /* for each independent part */
    uint64_t most_steps;

    uint64_t steps;    /* taken */
    uint64_t *offsets; /* by buffer: a valid plan, in which each part that is solved is replaced */
    uint64_t *blame;   /* by section: grows by one each time that it turns the search back */
} wm_search_attempt;

/* The search lives in the arena, and borrows the plan and its sections. */
wm_status wm_search_create(wm_arena *arena, const wm_plan *plan, const wm_sections *sections,
                           wm_search **search, wm_error *error);

wm_search_outcome wm_search_run(wm_search *search, wm_search_attempt *attempt);

#endif
