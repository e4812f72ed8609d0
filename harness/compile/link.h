/* From a user's sources to a program whose CUDA runtime is harness/runtime. */
#ifndef WM_COMPILE_LINK_H
#define WM_COMPILE_LINK_H

#include "compile/fronts.h"
#include "compile/nvcc.h"

typedef struct {
    const char *const *sources;
    size_t source_count;
    wm_compilation each; /* all but its path */
    wm_fronts fronts;
    bool partial; /* only some of it will run, so any function may be undefined */
} wm_linkage;

/* Whether nvcc takes a file of this name as a source of a program. */
bool wm_link_takes(const char *path);

/* A function of CUDA or its libraries that the runtime lacks links, and names itself when it is
 * called. WM_BAD_INPUT passes the errors on; WM_SKIPPED is for kernels that launch kernels. */
wm_status wm_link(wm_arena *arena, const wm_linkage *job, wm_bytes *program, wm_error *error);

#endif
