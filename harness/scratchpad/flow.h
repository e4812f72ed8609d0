/* What a kernel does with its static shared arrays, instruction by instruction.
 *
 * A set of arrays is a word with a bit for each. The analysis reduces the block's threads to one
 * path: whatever threads may do after they part at a branch, and before they meet again, counts as
 * done by that branch. Two arrays interfere if one is touched while the other is live, or if a path
 * touches both with no whole-block barrier between. A store may cover part of an array, so it never
 * ends a life: an array is live wherever it may have been written and may yet be read. */
#ifndef WM_SCRATCHPAD_FLOW_H
#define WM_SCRATCHPAD_FLOW_H

#include "ptx/analysis/graph.h"
#include "ptx/analysis/reach.h"
#include "scratchpad/plan.h"

/* Stands for all the shared memory that the pass leaves where it is. */
#define WM_FLOW_OTHER (UINT64_C(1) << WM_PLAN_MOST_NODES)

typedef struct {
    uint64_t reads;
    uint64_t writes;
    uint64_t abandoned; /* targets of copies that are in flight when a thread exits */
} wm_flow_use;

typedef struct {
    wm_arena *arena;
    wm_error *error;
    const wm_ptx_module *module;
    const wm_ptx_function *kernel;
    wm_ptx_graph graph;
    wm_ptx_reach reach;
    uint32_t array_count;
    uint64_t *set_of; /* by variable */

    wm_flow_use *uses; /* by instruction, as are the next two */
    bool *cuts;        /* the whole block passes this barrier together */
    uint64_t *live;
    bool *parted; /* by block: only some of the threads may be here */

    uint64_t pinned; /* live throughout; the first cause and its place follow */
    const char *causes[WM_PLAN_MOST_NODES];
    const wm_ptx_instruction *places[WM_PLAN_MOST_NODES];
    uint64_t compared[WM_PLAN_MOST_NODES]; /* arrays whose addresses it may be compared with */
    const wm_ptx_instruction *comparison;  /* the first of those */
    const wm_ptx_instruction *doubt;       /* the first place after which no barrier is a cut */
} wm_flow;

/* The stages, in order. The first needs the fields above `uses`. */
wm_status wm_flow_split_registers(wm_flow *flow); /* puts a renamed copy in place of the kernel */
wm_status wm_flow_trace_addresses(wm_flow *flow);
wm_status wm_flow_follow_copies(wm_flow *flow);
wm_status wm_flow_find_cuts(wm_flow *flow);
wm_status wm_flow_find_live(wm_flow *flow);

/* Fills the interference graph, of array_count words. `recent`, by instruction, receives the arrays
 * that were touched since the last cut. */
void wm_flow_interfere(const wm_flow *flow, uint64_t *recent, uint64_t *graph);

/* Sets the buffers' lifetimes, in regions: the stretches between cuts, in the order of the code. */
void wm_flow_date(const wm_flow *flow, wm_plan_buffer *buffers, uint32_t *region_count);

void wm_flow_pin(wm_flow *flow, uint64_t arrays, const char *cause,
                 const wm_ptx_instruction *place);

static inline uint64_t wm_flow_touched(const wm_flow *flow, uint32_t instruction) {
    return flow->uses[instruction].reads | flow->uses[instruction].writes;
}

/* Adds to a set, and returns whether it grew. */
static inline bool wm_flow_add(uint64_t *set, uint64_t more) {
    const bool grows = (more & ~*set) != 0;
    *set |= more;
    return grows;
}

#endif
