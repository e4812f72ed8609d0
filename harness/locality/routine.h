/* A function, cut down to the instructions that decide its global addresses and its branches. */
#ifndef WM_LOCALITY_ROUTINE_H
#define WM_LOCALITY_ROUTINE_H

#include "locality/profile.h"
#include "ptx/analysis/graph.h"

/* A value in each lane of a warp. */
typedef struct {
    uint64_t of[WM_WARP_SIZE];
    uint32_t known; /* a bit for each lane */
} wm_lanes;

/* A register that matters; or an integer comparison's gap, its first operand less its second. */
typedef struct {
    uint32_t bits;
    bool is_gap;
    uint32_t *writers; /* instructions */
    size_t writer_count;
} wm_tracked;

typedef struct {
    bool needed;
    bool spins;                 /* a branch to its own block, which changes nothing that it reads */
    uint32_t gap;               /* a slot, or 0 */
    wm_locality_access *access; /* NULL unless it may reach global memory */
} wm_step;

typedef struct {
    const wm_ptx_function *function;
    wm_ptx_graph graph;
    wm_step *steps;    /* by instruction */
    uint32_t *slot_of; /* by register; 0 for one that does not matter */
    wm_tracked *slots;
    uint32_t slot_count;
    uint64_t *live; /* by position in the graph's order: a bit for each slot that is read later */

    /* The state of the warp that is being walked. */
    wm_lanes *values;     /* by slot */
    uint32_t *waiting;    /* by position: the lanes that may come there */
    wm_lanes **snapshots; /* by a loop's position: two copies of `values`, made when first needed */
    bool running;
} wm_routine;

/* The routine lives in the arena. */
wm_status wm_routine_build(wm_arena *arena, const wm_ptx_function *function, wm_routine *routine,
                           wm_error *error);

static inline uint64_t *wm_routine_live_set(const wm_routine *routine, uint32_t position) {
    return routine->live + position * wm_divide_up(routine->slot_count, 64);
}

static inline bool wm_routine_is_live(const wm_routine *routine, uint32_t position, uint32_t slot) {
    return (wm_routine_live_set(routine, position)[slot / 64] >> (slot % 64)) & 1;
}

static inline const wm_ptx_block *wm_routine_block(const wm_routine *routine, uint32_t position) {
    return &routine->graph.blocks[routine->graph.order[position]];
}

static inline uint32_t wm_routine_position(const wm_routine *routine, uint32_t instruction) {
    return routine->graph.blocks[routine->graph.block_of[instruction]].position;
}

/* The operand that holds an access's global address, or its tensor map; NULL if it has none. */
const wm_ptx_operand *wm_global_operand(const wm_ptx_instruction *instruction);

#endif
