/* A variant's list of launches, with its loops unrolled. */
#include "recipe/plan/plan.h"

typedef struct {
    const wm_case *problem;
    wm_own_visitor *visit;
    void *context;
    uint64_t taken; /* steps, and turns of loops */
} walk;

static wm_status walk_steps(walk *state, const wm_recipe_step *steps, size_t count, bool listed);

static wm_status count_step(walk *state) {
    return ++state->taken <= 2 * (uint64_t)WM_LIMIT_LAUNCHES
               ? WM_OK
               : WM_FAIL(state->problem->error, WM_BAD_INPUT,
                         "the loops make more than the limit of %d launches", WM_LIMIT_LAUNCHES);
}

static wm_status plan_bound(const wm_case *problem, const wm_value *given, const char *key,
                            long double *bound) {
    if (given->kind == WM_VALUE_ABSENT && strcmp(key, "to") != 0) {
        return WM_OK;
    }
    WM_TRY_AT(wm_value_number(given, wm_own_scope(problem), bound, problem->error), problem->error,
              "%s", key);
    return wm_element_holds(WM_I64, *bound) && (*bound != 0 || strcmp(key, "step") != 0)
               ? WM_OK
               : WM_FAIL(problem->error, WM_BAD_INPUT,
                         "%s: expected a whole number%s, found %.19Lg", key,
                         *bound == 0 ? " other than 0" : "", *bound);
}

static wm_status walk_loop(walk *state, const wm_recipe_loop *loop) {
    const wm_case *problem = state->problem;
    wm_own_plan *plan = problem->state;
    const wm_scope *outer = plan->scope;
    wm_params index = {{{loop->index}}, 1};
    long double at = 0;
    long double end = 0;
    long double step = 1;
    WM_TRY(plan_bound(problem, &loop->from, "from", &at));
    WM_TRY(plan_bound(problem, &loop->to, "to", &end));
    WM_TRY(plan_bound(problem, &loop->step, "step", &step));
    while (step > 0 ? at < end : at > end) {
        index.items[0].integer = (int64_t)at;
        WM_TRY(count_step(state));
        WM_TRY(wm_scope_open(problem->arena, outer, &index, &loop->lets, NULL, &plan->scope,
                             problem->error));
        WM_TRY_AT(walk_steps(state, loop->steps, loop->step_count, true), problem->error,
                  "with %s=%.0Lf", loop->index, at);
        at += step;
    }
    plan->scope = outer;
    return WM_OK;
}

static wm_status walk_step(walk *state, const wm_recipe_step *step) {
    if (step->loop != NULL) {
        return walk_loop(state, step->loop);
    }
    WM_TRY(count_step(state));
    return state->visit(state->problem, step, state->context);
}

static wm_status walk_steps(walk *state, const wm_recipe_step *steps, size_t count, bool listed) {
    for (size_t i = 0; i < count; i++) {
        const wm_status status = walk_step(state, &steps[i]);
        if (status != WM_OK && listed) {
            wm_error_prefix(state->problem->error, "launches[%zu]", i);
        }
        WM_TRY(status);
    }
    return WM_OK;
}

wm_status wm_own_walk(const wm_case *problem, const wm_recipe_variant *written,
                      wm_own_visitor *visit, void *context) {
    return walk_steps(&(walk){problem, visit, context}, written->steps, written->step_count,
                      written->listed);
}
