#include "recipe/plan/plan.h"

/* A variable that kernels write must be set again before each run. */
static bool writes_symbols(const wm_recipe *recipe) {
    bool writes = false;
    for (size_t i = 0; i < recipe->buffer_count; i++) {
        const wm_recipe_buffer *buffer = &recipe->buffers[i];
        writes |= buffer->symbol.kind != WM_VALUE_ABSENT &&
                  (buffer->declared.role != WM_ROLE_IN || buffer->declared.workspace);
    }
    return writes;
}

wm_status wm_recipe_workload(wm_arena *arena, const wm_recipe *recipe, wm_builds *builds,
                             const wm_workload **workload, wm_error *error) {
    wm_workload *made = NULL;
    wm_variant *variants = NULL;
    wm_param_spec *params = NULL;
    wm_own_definition *definition = NULL;
    WM_NEW(arena, made, 1, error);
    WM_NEW(arena, variants, recipe->variant_count, error);
    WM_NEW(arena, params, recipe->param_count, error);
    WM_NEW(arena, definition, 1, error);
    *definition = (wm_own_definition){recipe, builds};
    for (size_t i = 0; i < recipe->param_count; i++) {
        /* A spec of text takes any number or string. */
        params[i] =
            (wm_param_spec){.name = recipe->params[i], .type = WM_PARAM_TEXT, .optional = true};
    }
    for (size_t i = 0; i < recipe->variant_count; i++) {
        variants[i] = (wm_variant){.name = recipe->variants[i].name,
                                   .idea = recipe->variants[i].idea,
                                   .tuned = recipe->variants[i].tuned,
                                   .normalise = wm_own_normalise,
                                   .setup = wm_own_setup,
                                   .reset = writes_symbols(recipe) ? wm_own_load_symbols : NULL,
                                   .run = wm_own_run,
                                   .finish = wm_own_fetch_symbols};
    }
    *made = (wm_workload){.name = recipe->name,
                          .params = params,
                          .param_count = recipe->param_count,
                          .variants = variants,
                          .variant_count = recipe->variant_count,
                          .most_buffers = recipe->buffer_count,
                          .config = definition,
                          .plan = wm_own_plan_buffers,
                          .of_programs = recipe->of_programs,
                          .fill = wm_own_fill,
                          .expect = wm_own_expect,
                          .foresee = recipe->of_programs ? NULL : wm_own_foresee,
                          .check = wm_own_check};
    *workload = made;
    return WM_OK;
}
