/* Marks that spread over a function's registers, from results back to sources or the other way.
 * Its user makes passes over the instructions until none has `grown` any. */
#ifndef WM_PTX_ANALYSIS_SLICE_H
#define WM_PTX_ANALYSIS_SLICE_H

#include "ptx/module.h"

typedef struct {
    uint64_t *marks; /* a set of bits for each register */
    bool grown;
} wm_ptx_slice;

typedef enum {
    WM_PTX_RESULTS,
    WM_PTX_SOURCES,
    WM_PTX_ADDRESSES /* those of the sources that are */
} wm_ptx_side;

/* Gives these marks to each register of that side, and returns all that they had before. */
uint64_t wm_ptx_mark(wm_ptx_slice *slice, const wm_ptx_instruction *instruction, wm_ptx_side side,
                     uint64_t marks);

static inline uint64_t wm_ptx_marks_of(wm_ptx_slice *slice, const wm_ptx_instruction *instruction,
                                       wm_ptx_side side) {
    return wm_ptx_mark(slice, instruction, side, 0);
}

/* The same for one register, or for WM_PTX_NO_INDEX. */
uint64_t wm_ptx_mark_register(wm_ptx_slice *slice, uint32_t index, uint64_t marks);

#endif
