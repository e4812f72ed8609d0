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

wm_status wm_hints_find(const wm_kernel_plan *plan, wm_planner planner, wm_hints *hints,
                        wm_error *error) {
    wm_flow flow = plan->flow;
    const uint32_t count = flow.kernel->instruction_count;
    uint64_t graph[WM_PLAN_MOST_NODES];
    wm_plan_buffer buffers[WM_PLAN_MOST_NODES];
    wm_plan trial = {.buffers = buffers, .count = flow.array_count, .graph = graph};
    uint64_t *recent = NULL;
    uint64_t *spare = NULL;
    *hints = (wm_hints){0};
    if (flow.array_count < 2) {
        return WM_OK;
    }
    WM_NEW(flow.arena, recent, count, error);
    WM_NEW(flow.arena, spare, count, error);
    WM_NEW(flow.arena, flow.cuts, count, error);
    memcpy(flow.cuts, plan->flow.cuts, count * sizeof *flow.cuts);
    memcpy(buffers, plan->plan.buffers, flow.array_count * sizeof *buffers);
    wm_flow_interfere(&flow, recent, graph);
    for (uint32_t i = 0, trials = 0; i < count && trials < MOST_TRIALS; i++) {
        const uint64_t fresh = wm_flow_touched(&flow, i) & ~flow.pinned &
                               ~(i == 0 ? 0 : wm_flow_touched(&flow, i - 1));
        const uint64_t finished = recent[i] & ~wm_flow_touched(&flow, i) & ~flow.live[i];
        if (fresh == 0 || finished == 0 || flow.cuts[i] || flow.parted[flow.graph.block_of[i]]) {
            continue;
        }
        trials++;
        flow.cuts[i] = true;
        wm_flow_interfere(&flow, spare, graph);
        flow.cuts[i] = false;
        WM_TRY(wm_plan_solve(&trial, planner, TRIAL_STEPS, error));
        if (trial.bytes_after < plan->arena_bytes) {
            keep_best(hints,
                      (wm_hint){&flow.kernel->instructions[i], buffers[__builtin_ctzll(fresh)].name,
                                plan->plan.bytes_after - (plan->arena_bytes - trial.bytes_after)});
        }
    }
    return WM_OK;
}
