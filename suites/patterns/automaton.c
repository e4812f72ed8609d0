#include "suites/patterns/automaton.h"

enum {
    POISON = 0x5a
};

wm_automaton wm_automaton_plan(wm_case *problem, uint64_t width, uint64_t height) {
    wm_automaton grid = {.width = (uint32_t)width,
                         .height = (uint32_t)height,
                         .steps = (uint32_t)wm_case_integer(problem, "steps")};
    grid.cells = (uint64_t)grid.width * grid.height;
    problem->work = (double)grid.cells * grid.steps;
    problem->work_name = "cell_updates";
    return grid;
}

void wm_automaton_add_scratch(wm_case *problem, uint64_t bytes) {
    wm_case_add_buffer(problem, "ping", WM_U8, bytes, WM_ROLE_SCRATCH);
    wm_case_add_buffer(problem, "pong", WM_U8, bytes, WM_ROLE_SCRATCH);
    wm_case_reserve(problem, NULL, bytes);
}

wm_status wm_generations_start(wm_trial *trial, size_t scratch, uint64_t bytes,
                               wm_generations *states) {
    for (size_t i = 0; i < WM_COUNT(states->scratch); i++) {
        states->scratch[i] = trial->buffers[scratch + i];
        WM_TRY(wm_trial_fill(trial, states->scratch[i], POISON, bytes));
    }
    return wm_trial_allocate(trial, "first", bytes, &states->first);
}

wm_status wm_generations_run(wm_trial *trial, wm_generations *states, uint32_t steps,
                             uint32_t per_launch, wm_generations_launch launch) {
    states->last = states->first;
    for (uint32_t done = 0; done < steps; done += per_launch) {
        const wm_address next = states->scratch[done / per_launch % 2];
        WM_TRY(launch(trial, next, states->last, (uint32_t)wm_min(steps - done, per_launch)));
        states->last = next;
    }
    return WM_OK;
}
