/* Which registers hold the same value in all the threads of a block. */
#ifndef WM_SCRATCHPAD_UNIFORM_H
#define WM_SCRATCHPAD_UNIFORM_H

#include "ptx/module.h"

typedef struct {
    const wm_ptx_function *kernel;
    bool *varies; /* by register; starts false */
} wm_uniformity;

/* Whether the instruction's guard or sources may differ between threads. */
bool wm_uniformity_reads_varying(const wm_uniformity *facts, const wm_ptx_instruction *instruction);

/* Marks the results that may differ, and returns whether any is new. `parted`: only some threads
 * may execute the instruction. */
bool wm_uniformity_update(wm_uniformity *facts, const wm_ptx_instruction *instruction, bool parted);

#endif
