/* What the cellular automata share: their parameters, and the memory that a variant steps through.
 */
#ifndef WM_SUITES_PATTERNS_AUTOMATON_H
#define WM_SUITES_PATTERNS_AUTOMATON_H

#include "workload/workload.h"

enum {
    WM_AUTOMATON_LARGEST_SIDE = 1 << 18,
    WM_AUTOMATON_MOST_STEPS = 1000000
};

#define WM_AUTOMATON_SIDE(side, file, text)                                                        \
    {                                                                                              \
        .name = (side), .least = 1, .most = WM_AUTOMATON_LARGEST_SIDE, .optional = true,           \
        .also_replaced_by = (file), .help = (text)                                                 \
    }

/* `file` is a parameter whose file gives the sides, or NULL. */
#define WM_AUTOMATON_PARAMS(gpu_size, cpu_size, gpu_steps, cpu_steps, file)                        \
    {.name = "size",                                                                               \
     .least = 1,                                                                                   \
     .most = WM_AUTOMATON_LARGEST_SIDE,                                                            \
     .gpu_default = (gpu_size),                                                                    \
     .cpu_default = (cpu_size),                                                                    \
     .replaced_by = {"width", "height"},                                                           \
     .also_replaced_by = (file),                                                                   \
     .help = "rows and columns"},                                                                  \
        WM_AUTOMATON_SIDE("width", file, "columns, in place of size"),                             \
        WM_AUTOMATON_SIDE("height", file, "rows, in place of size"), {                             \
        .name = "steps", .most = WM_AUTOMATON_MOST_STEPS, .gpu_default = (gpu_steps),              \
        .cpu_default = (cpu_steps), .help = "generations"                                          \
    }

typedef struct {
    uint32_t width;
    uint32_t height;
    uint32_t steps;
    uint64_t cells;
} wm_automaton;

/* For `plan`: reads the steps, and counts the case's work in cell updates. */
wm_automaton wm_automaton_plan(wm_case *problem, uint64_t width, uint64_t height);

/* For `plan`: declares two scratch buffers that all variants take turns to use. */
void wm_automaton_add_scratch(wm_case *problem, uint64_t bytes);

/* A variant's states. No launch writes the first, so a run needs no reset. */
typedef struct {
    wm_address first;
    wm_address scratch[2];
    wm_address last; /* where the latest run ended */
} wm_generations;

/* For `setup`: allocates the first state, and wipes another variant's answer from the scratch
 * buffers, which start at the index `scratch`. */
wm_status wm_generations_start(wm_trial *trial, size_t scratch, uint64_t bytes,
                               wm_generations *states);

typedef wm_status (*wm_generations_launch)(wm_trial *trial, wm_address to, wm_address from,
                                           uint32_t steps);

/* For `run`: takes `steps` steps, at most `per_launch` at a time. */
wm_status wm_generations_run(wm_trial *trial, wm_generations *states, uint32_t steps,
                             uint32_t per_launch, wm_generations_launch launch);

#endif
