#include "scratchpad/hints.h"

#include <string.h>

enum {
    MOST_TRIALS = 128,
    TRIAL_STEPS = 1000000
};

/* Of two places that lead to the same array, the better stays. */
static void keep_best(wm_hints *hints, wm_hint hint) {
    size_t place = 0;
    while (place < hints->count && hints->items[place].array != hint.array) {
        place++;
    }
    if (place == hints->count && hints->count < WM_MOST_HINTS) {
        hints->count++;
    } else {
        place -= place == WM_MOST_HINTS;
        if (hints->items[place].bytes <= hint.bytes) {
            return;
        }
    }
    for (; place > 0 && hints->items[place - 1].bytes > hint.bytes; place--) {
        hints->items[place] = hints->items[place - 1];
    }
    hints->items[place] = hint;
}

typedef struct {
    const wm_kernel_plan *plan;
    wm_planner planner;
    wm_flow flow;
    uint64_t *recent;
    uint64_t *spare;
    uint64_t *needs; /* by instruction: the arena's bytes with a barrier before it; 0 if untried */
    uint32_t trials;
    wm_plan_buffer buffers[WM_PLAN_MOST_NODES];
} finder;

/* Sets needs[place]. */
static wm_status try_barrier(finder *state, uint32_t place, wm_error *error) {
    wm_flow *flow = &state->flow;
    const uint64_t finished =
        state->recent[place] & ~wm_flow_touched(flow, place) & ~flow->live[place];
    if (state->needs[place] != 0) {
        return WM_OK;
    }
    if (finished == 0 || flow->parted[flow->graph.block_of[place]] ||
        state->trials == MOST_TRIALS) {
        state->needs[place] = state->plan->arena_bytes;
        return WM_OK;
    }
    uint64_t graph[WM_PLAN_MOST_NODES];
    wm_plan trial = {.buffers = state->buffers, .count = flow->array_count, .graph = graph};
    state->trials++;
    flow->cuts[place] = true;
    wm_flow_interfere(flow, state->spare, graph);
    flow->cuts[place] = false;
    WM_TRY(wm_plan_solve(&trial, state->planner, TRIAL_STEPS, error));
    state->needs[place] = trial.bytes_after;
    return WM_OK;
}

/* A use in a loop or under a condition may want its barrier before the branch that leads there. */
static wm_status hint_at_use(finder *state, uint32_t use, const char *array, wm_hints *hints,
                             wm_error *error) {
    const wm_kernel_plan *plan = state->plan;
    const wm_flow *flow = &state->flow;
    for (uint32_t place = use; place > 0 && !flow->cuts[place]; place--) {
        if (place != use && flow->graph.block_of[place] == flow->graph.block_of[place + 1]) {
            continue;
        }
        WM_TRY(try_barrier(state, place, error));
        if (state->needs[place] < plan->arena_bytes) {
            const uint64_t saved = plan->arena_bytes - state->needs[place];
            keep_best(hints, (wm_hint){&flow->kernel->instructions[place], array,
                                       plan->plan.bytes_after - saved});
            break;
        }
    }
    return WM_OK;
}

wm_status wm_hints_find(const wm_kernel_plan *plan, wm_planner planner, wm_hints *hints,
                        wm_error *error) {
    finder state = {plan, planner, plan->flow};
    wm_flow *flow = &state.flow;
    const uint32_t count = flow->kernel->instruction_count;
    uint64_t graph[WM_PLAN_MOST_NODES];
    *hints = (wm_hints){0};
    if (flow->array_count < 2) {
        return WM_OK;
    }
    WM_NEW(flow->arena, state.recent, count, error);
    WM_NEW(flow->arena, state.spare, count, error);
    WM_NEW(flow->arena, state.needs, count, error);
    WM_NEW(flow->arena, flow->cuts, count, error);
    memcpy(flow->cuts, plan->flow.cuts, count * sizeof *flow->cuts);
    memcpy(state.buffers, plan->plan.buffers, flow->array_count * sizeof *state.buffers);
    wm_flow_interfere(flow, state.recent, graph);
    for (uint32_t i = 1; i < count && state.trials < MOST_TRIALS; i++) {
        const uint64_t touched = wm_flow_touched(flow, i);
        const uint64_t fresh = touched & ~flow->pinned & ~wm_flow_touched(flow, i - 1);
        if (fresh != 0 && (state.recent[i] & ~touched & ~flow->live[i]) != 0) {
            WM_TRY(
                hint_at_use(&state, i, state.buffers[__builtin_ctzll(fresh)].name, hints, error));
        }
    }
    return WM_OK;
}
