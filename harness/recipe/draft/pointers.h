/* What a kernel's parameters are, where only its PTX can tell. */
#ifndef WM_RECIPE_DRAFT_POINTERS_H
#define WM_RECIPE_DRAFT_POINTERS_H

#include "ptx/module.h"
#include "recipe/draft/signatures.h"

/* A word of 64 bits is a pointer if an address comes from it. `params` has one for each. */
void wm_guess_params(wm_arena *arena, const wm_ptx_module *ptx, const wm_ptx_function *kernel,
                     wm_declared *params);

#endif
