/* The scopes of a case, a variant and a loop. */
#include "recipe/plan/plan.h"

static wm_status evaluate(const wm_recipe_binding *written, const wm_scope *scope,
                          wm_binding *binding, wm_error *error) {
    const wm_binding *other = wm_scope_find(scope, written->value.text);
    wm_number number;
    if (other != NULL && other->flaw == NULL) {
        *binding = *other;
        binding->value.name = written->name;
        return WM_OK;
    }
    WM_TRY(wm_value_evaluate(&written->value, scope, &number, error));
    *binding = (wm_binding){{written->name, number.real ? WM_PARAM_REAL : WM_PARAM_INTEGER,
                             number.real ? 0 : (int64_t)number.value, (double)number.value},
                            number.inexact};
    return WM_OK;
}

/* They may use each other in any order, so each pass works out those that it can. */
static void settle(wm_arena *arena, const wm_recipe_binding *const *written, wm_binding *bindings,
                   const wm_scope *scope) {
    wm_error cause;
    for (bool progress = true; progress;) {
        progress = false;
        for (size_t i = 0; i < scope->count; i++) {
            progress |= bindings[i].flaw != NULL &&
                        evaluate(written[i], scope, &bindings[i], &cause) == WM_OK;
        }
    }
    for (size_t i = 0; i < scope->count; i++) {
        if (bindings[i].flaw != NULL &&
            evaluate(written[i], scope, &bindings[i], &cause) != WM_OK) {
            bindings[i].flaw = wm_arena_format(arena, "%s", cause.text);
        }
    }
}

wm_status wm_scope_open(wm_arena *arena, const wm_scope *outer, const wm_params *given,
                        const wm_recipe_lets *own, const wm_recipe_lets *inherited,
                        const wm_scope **scope, wm_error *error) {
    const wm_recipe_lets *const lists[] = {own, inherited};
    const wm_recipe_binding *written[WM_LIMIT_PARAMS + 2 * WM_LIMIT_LETS] = {0};
    wm_binding *bindings = NULL;
    wm_scope *made = wm_arena_claim(arena, 1, sizeof *made);
    WM_NEW(arena, bindings,
           (given == NULL ? 0 : given->count) + (own == NULL ? 0 : own->count) +
               (inherited == NULL ? 0 : inherited->count),
           error);
    made->bindings = bindings;
    for (; given != NULL && made->count < given->count; made->count++) {
        bindings[made->count].value = given->items[made->count];
    }
    for (size_t list = 0; list < WM_COUNT(lists); list++) {
        for (size_t i = 0; lists[list] != NULL && i < lists[list]->count; i++) {
            const wm_recipe_binding *let = &lists[list]->items[i];
            if (wm_scope_find(made, let->name) == NULL) {
                written[made->count] = let;
                bindings[made->count++] =
                    (wm_binding){{let->name}, .flaw = "it depends on itself, or on a faulty one"};
            }
        }
    }
    made->outer = outer;
    *scope = made;
    settle(arena, written, bindings, made);
    return WM_OK;
}

wm_status wm_own_begin(wm_case *problem) {
    const wm_recipe *recipe = wm_recipe_of(problem);
    const wm_params card = {
        {{"sm_count", WM_PARAM_INTEGER, problem->card == NULL ? 1 : problem->card->sms}}, 1};
    wm_arena *arena = problem->arena;
    wm_own_plan *plan = wm_arena_claim(arena, 1, sizeof *plan);
    WM_NEW(arena, plan->buffers, recipe->buffer_count, problem->error);
    WM_NEW(arena, plan->variants, recipe->variant_count, problem->error);
    problem->state = plan;
    WM_TRY(wm_scope_open(arena, NULL, &card, NULL, NULL, &plan->scope, problem->error));
    WM_TRY(wm_scope_open(arena, plan->scope, problem->params, &recipe->lets, NULL,
                         &plan->case_scope, problem->error));
    plan->scope = plan->case_scope;
    return WM_OK;
}

/* The benchmark's own `let` is worked out again, since it may use what the variant tunes. */
wm_status wm_own_enter(const wm_case *problem, const wm_recipe_variant *written, bool *wanted) {
    wm_own_plan *plan = problem->state;
    long double truth = 1;
    WM_TRY(wm_scope_open(problem->arena, plan->case_scope, written->point, &written->lets,
                         &wm_recipe_of(problem)->lets, &plan->scope, problem->error));
    if (written->where.kind != WM_VALUE_ABSENT) {
        WM_TRY_AT(wm_value_number(&written->where, plan->scope, &truth, problem->error),
                  problem->error, "where");
    }
    *wanted = truth != 0;
    return WM_OK;
}
