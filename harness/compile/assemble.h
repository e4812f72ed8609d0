/* From PTX to machine code, with ptxas. The results are cached by content. */
#ifndef WM_COMPILE_ASSEMBLE_H
#define WM_COMPILE_ASSEMBLE_H

#include "base/arena.h"

typedef struct {
    const char *log;    /* of `ptxas -v`; NULL if no ptxas knows the architecture and PTX version */
    const void *binary; /* for the driver: a fatbin, or without ptxas the PTX; NULL if refused */
    const char *refusal; /* ptxas's errors, or NULL */
} wm_assembly;

/* `flags` are nvcc's, of which those meant for ptxas are used; it ends with NULL, or is NULL. */
wm_status wm_assemble(wm_arena *arena, const char *ptx, uint32_t arch, const char *const *flags,
                      wm_assembly *assembly, wm_error *error);

/* The log alone; NULL also if ptxas refuses the PTX. */
wm_status wm_assemble_log(wm_arena *arena, const char *ptx, uint32_t arch, const char **log,
                          wm_error *error);

#endif
