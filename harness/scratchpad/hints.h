/* Where one more barrier would allow more reuse. */
#ifndef WM_SCRATCHPAD_HINTS_H
#define WM_SCRATCHPAD_HINTS_H

#include "scratchpad/kernel.h"

enum {
    WM_MOST_HINTS = 3
};

typedef struct {
    const wm_ptx_instruction *place; /* the barrier goes before this */
    const char *array;               /* that is about to be used there */
    uint64_t bytes;                  /* that the kernel would need with this barrier alone */
} wm_hint;

typedef struct {
    wm_hint items[WM_MOST_HINTS]; /* best first */
    size_t count;
} wm_hints;

/* Tries a barrier where the use of another array begins, or else before the branches that lead
 * there, at places that all threads reach. There is none where the compiler has moved one array's
 * last reads under the same condition. The plan must be solved. */
wm_status wm_hints_find(const wm_kernel_plan *plan, wm_planner planner, wm_hints *hints,
                        wm_error *error);

#endif
