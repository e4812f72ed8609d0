/* Follows one warp through a kernel without any data. A lane's value is known, or it is not. A lane
 * whose branch is not known takes both ways, and is in doubt until they meet again. */
#ifndef WM_LOCALITY_WALK_H
#define WM_LOCALITY_WALK_H

#include "device/recorder.h"
#include "locality/reuse.h"
#include "locality/routine.h"

enum {
    WM_SPACE_SHIFT = 60,    /* a generic address has its space here, unless that is global */
    WM_VARIABLE_SHIFT = 20, /* a parameter's address is its variable's index, shifted by this */
    WM_WALK_CELLS = 128
};

/* A part of a device function's parameter or result. */
typedef struct {
    uint64_t address;
    uint32_t bits;
    wm_lanes value;
} wm_param_cell;

typedef struct {
    const wm_recorded_launch *launch;
    wm_routine *routines; /* by function of the module; zeros for one that is not reached */
    wm_locality_kernel *kernel;
    wm_arena *arena;
    wm_reuse reuse;

    wm_dim3 block;
    uint32_t warp;
    double weight;     /* of the block; 0 if it only sets the scene */
    bool extrapolates; /* long loops may be skipped through */
    double scale;      /* how many passes of such loops the present one stands for */
    uint64_t steps;
    uint64_t limit;   /* of steps; the walk ends there */
    double projected; /* steps, with those that were skipped */
    uint32_t rough;
    uint32_t exited; /* lanes that may have */
    uint32_t depth;  /* of calls */

    wm_param_cell cells[WM_WALK_CELLS];
    size_t cell_count;
} wm_walk;

/* A call of a function. */
typedef struct {
    wm_walk *walk;
    wm_routine *routine;
    struct wm_loop *loop; /* the innermost */
    uint32_t forked;      /* lanes that have taken both ways of a branch */
    uint32_t elsewhere;   /* lanes that may not have made the call, or may have returned */

    uint32_t lanes;     /* that may execute the present instruction */
    uint32_t doubtful;  /* those of them that may not */
    uint32_t unguarded; /* those of them whose guard is not known */
} wm_frame;

static inline void wm_walk_charge(wm_walk *walk, uint64_t steps) {
    walk->steps += steps;
    walk->projected += (double)steps * walk->scale;
}

/* walk.c: walks walk->warp of walk->block. */
void wm_walk_warp(wm_walk *walk);

/* values.c. A register is returned in place, and anything else in `spare`. The operand's offset, if
 * it is an address, is added. */
const wm_lanes *wm_frame_read(const wm_frame *frame, const wm_ptx_operand *operand,
                              wm_ptx_type type, wm_lanes *spare);

/* Sets the results of an instruction that is no branch or call. */
void wm_frame_execute(wm_frame *frame, const wm_ptx_instruction *instruction, const wm_step *step);

/* Makes an instruction's results unknown. */
void wm_frame_forget(wm_frame *frame, const wm_ptx_instruction *instruction);

/* Replaces the cells of the variable `to` by those of `from`, which may be WM_PTX_NO_INDEX. */
void wm_walk_pass(wm_walk *walk, uint32_t to, uint32_t from);

/* request.c: counts what the present lanes ask of global memory. */
void wm_frame_request(const wm_frame *frame, wm_locality_access *access);

/* sample.c: walks all of the launch's blocks, or a sample, in about `budget` steps. */
void wm_walk_launch(wm_walk *walk, const wm_card *card, uint64_t budget);

#endif
