/* What a kernel can reach: the functions that it may call and the variables that they name. */
#ifndef WM_PTX_ANALYSIS_REACH_H
#define WM_PTX_ANALYSIS_REACH_H

#include "ptx/module.h"

typedef struct {
    bool *functions; /* by index in the module */
    bool *variables;
    uint64_t *shared_offsets; /* by variable: where a reached shared one lies in the block */
    uint64_t static_shared_bytes;
    uint64_t dynamic_shared_offset;
    bool multiplies_by_warp; /* with mma or wmma, on other than doubles */
    uint64_t code_hash; /* of the reached code, whatever its names, comments and line numbers */
} wm_ptx_reach;

/* The result lives in the arena. */
wm_status wm_ptx_reach_from(wm_arena *arena, const wm_ptx_module *module,
                            const wm_ptx_function *kernel, wm_ptx_reach *reach, wm_error *error);

#endif
