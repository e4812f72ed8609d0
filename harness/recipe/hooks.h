/* A recipe as a workload. */
#ifndef WM_RECIPE_HOOKS_H
#define WM_RECIPE_HOOKS_H

#include "compile/builds.h"
#include "recipe/recipe.h"

/* The workload lives in the arena, and borrows the recipe. */
wm_status wm_recipe_workload(wm_arena *arena, const wm_recipe *recipe, wm_builds *builds,
                             const wm_workload **workload, wm_error *error);

#endif
