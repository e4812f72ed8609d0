/* A case's variants, prepared for a card. */
#include "recipe/plan/plan.h"

#include <inttypes.h>

enum {
    MOST_REPEATS = 1000000
};

static wm_status add_launch(const wm_case *problem, const wm_recipe_step *step, void *context) {
    wm_own_variant *variant = context;
    wm_own_launch launch = {.written = step->launch};
    if (variant->launch_count == WM_LIMIT_LAUNCHES) {
        return WM_FAIL(problem->error, WM_BAD_INPUT,
                       "the loops make more than the limit of %d launches", WM_LIMIT_LAUNCHES);
    }
    if (step->launch != NULL) {
        WM_TRY_AT(wm_value_text(problem->arena, &step->launch->kernel, wm_own_scope(problem),
                                &launch.name, problem->error),
                  problem->error, "kernel");
    } else {
        WM_TRY_AT(wm_own_plan_pointer(problem, &step->cleared, &launch.cleared), problem->error,
                  "clear");
    }
    WM_PUSH(problem->arena, variant->launches, variant->launch_count, launch);
    return WM_OK;
}

typedef struct {
    wm_own_variant *variant;
    size_t next;
} binder;

static wm_status bind_launch(const wm_case *problem, const wm_recipe_step *step, void *context) {
    binder *state = context;
    wm_own_launch *launch = &state->variant->launches[state->next++];
    return step->launch == NULL ? WM_OK : wm_own_bind(problem, &state->variant->ptx, launch);
}

static wm_status prepare_variant(wm_case *problem, const wm_recipe_variant *written,
                                 wm_own_variant *variant) {
    wm_error *error = problem->error;
    if (written->flaw != NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s", written->flaw);
    }
    if (problem->workload->of_programs) {
        return wm_own_build_program(problem, written, &variant->program);
    }
    variant->repeat = 1;
    if (written->repeat.kind != WM_VALUE_ABSENT) {
        WM_TRY_AT(wm_value_whole(&written->repeat, wm_own_scope(problem), 1, MOST_REPEATS,
                                 &variant->repeat, error),
                  error, "repeat");
    }
    WM_NEW(problem->arena, variant->symbols, problem->buffer_count, error);
    WM_TRY(wm_own_walk(problem, written, add_launch, variant));
    WM_TRY(wm_own_build(problem, written, variant));
    return wm_own_walk(problem, written, bind_launch, &(binder){variant});
}

static wm_status consider_variant(wm_case *problem, size_t index) {
    const wm_recipe_variant *written = &wm_recipe_of(problem)->variants[index];
    wm_own_variant *variant = &((wm_own_plan *)problem->state)->variants[index];
    bool wanted = false;
    /* Other variants that are left out may be the only ones with a buffer's symbol. */
    if (!wm_variant_set_has(&problem->variants, index) &&
        (written->tuned != NULL || problem->workload->of_programs)) {
        return WM_OK;
    }
    WM_TRY(wm_own_enter(problem, written, &wanted));
    if (!wanted) {
        wm_variant_set_remove(&problem->variants, index);
        return WM_OK;
    }
    const wm_status status = prepare_variant(problem, written, variant);
    variant->usable = status == WM_OK;
    variant->invalid = status == WM_BAD_INPUT && problem->sampled;
    if (status != WM_SKIPPED && !variant->invalid &&
        (status != WM_BAD_INPUT || written->tuned == NULL)) {
        return status;
    }
    variant->refusal = wm_arena_format(problem->arena, "%s", problem->error->text);
    return WM_OK;
}

/* A point that cannot be built or launched is a skipped row; but if none can, the config is wrong.
 * `last` is a variant's last point. */
static wm_status check_some_point(const wm_case *problem, size_t last) {
    const wm_recipe_variant *written = wm_recipe_of(problem)->variants;
    const wm_own_variant *variants = ((const wm_own_plan *)problem->state)->variants;
    size_t refused = SIZE_MAX;
    for (size_t i = last + 1; i-- > 0 && written[i].position == written[last].position;) {
        if (variants[i].usable) {
            return WM_OK;
        }
        refused = variants[i].refusal != NULL ? i : refused;
    }
    return refused == SIZE_MAX ? WM_OK
                               : WM_FAIL(problem->error, WM_BAD_INPUT, "variants[%zu] (%s): %s",
                                         written[refused].position, written[refused].name,
                                         variants[refused].refusal);
}

/* A variant with a source of its own may take the buffer as an argument instead. */
static wm_status check_symbol(const wm_case *problem, const wm_own_plan *plan, size_t index) {
    const wm_buffer *buffer = &problem->buffers[index];
    bool found = false;
    bool built = false;
    for (size_t i = 0; i < problem->workload->variant_count; i++) {
        const wm_ptx_variable *variable =
            plan->variants[i].usable ? plan->variants[i].symbols[index] : NULL;
        built |= plan->variants[i].usable;
        found |= variable != NULL;
        if (variable != NULL && variable->bytes < wm_buffer_bytes(buffer)) {
            return WM_FAIL(problem->error, WM_BAD_INPUT,
                           "the buffer has %" PRIu64 " bytes, and %s only %" PRIu64,
                           wm_buffer_bytes(buffer), plan->buffers[index].symbol, variable->bytes);
        }
    }
    return found || !built ? WM_OK
                           : WM_FAIL(problem->error, WM_BAD_INPUT,
                                     "no source has a __constant__ or __device__ variable \"%s\"",
                                     plan->buffers[index].symbol);
}

wm_status wm_own_check(wm_case *problem, const wm_card *card) {
    (void)card;
    const wm_recipe *recipe = wm_recipe_of(problem);
    const wm_own_plan *plan = problem->state;
    for (size_t i = 0; i < recipe->variant_count; i++) {
        const wm_recipe_variant *written = &recipe->variants[i];
        const wm_status status = consider_variant(problem, i);
        if (status != WM_OK && !recipe->implied_variant) {
            wm_error_prefix(problem->error, "variants[%zu] (%s)", written->position, written->name);
        }
        WM_TRY(status);
        if (written->tuned != NULL && !problem->sampled &&
            (i + 1 == recipe->variant_count || written[1].position != written->position)) {
            WM_TRY(check_some_point(problem, i));
        }
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        if (plan->buffers[i].symbol != NULL) {
            WM_TRY_AT(check_symbol(problem, plan, i), problem->error, "buffers.%s.symbol",
                      problem->buffers[i].name);
        }
    }
    if (recipe->reference != NULL && wm_variant_set_count(&problem->variants) > 0) {
        WM_TRY_AT(wm_own_build_reference(problem), problem->error, "reference");
    }
    return WM_OK;
}
