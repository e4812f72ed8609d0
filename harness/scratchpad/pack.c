/* The packed planner: many short runs of the exact search, in different orders and at different
 * capacities. It uses integers alone, so the plan is the same on every machine. */
#include "base/random.h"
#include "base/sizes.h"
#include "scratchpad/planners.h"
#include "scratchpad/search.h"

#include <stdlib.h>

typedef struct {
    uint64_t keys[3];
    uint32_t buffer;
} priority;

typedef struct {
    wm_plan *plan;
    const wm_sections *sections;
    wm_search *search;
    wm_search_attempt attempt;
    priority *priorities;
    uint32_t *ranks;
    wm_random random;
    uint64_t unit;  /* divides every size, and every alignment but 1; so the optimum too */
    uint64_t least; /* no plan is smaller */
    uint64_t steps_left;
} packer;

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

static uint64_t unit_of(const wm_plan *plan) {
    uint64_t unit = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        unit = common_divisor(buffer->size, unit);
        unit = buffer->alignment > 1 ? common_divisor(buffer->alignment, unit) : unit;
    }
    return wm_max(unit, 1);
}

static int most_urgent_first(const void *left, const void *right) {
    const priority *a = left;
    const priority *b = right;
    for (size_t i = 0; i < WM_COUNT(a->keys); i++) {
        if (a->keys[i] != b->keys[i]) {
            return a->keys[i] > b->keys[i] ? -1 : 1;
        }
    }
    return (int)a->buffer - (int)b->buffer;
}

/* Buffers in the sections that lately turned the search back go first; then the long-lived ones,
 * with some noise. */
static priority priority_of(packer *state, uint32_t buffer, uint64_t round) {
    const wm_sections *sections = state->sections;
    const wm_plan_buffer *own = &state->plan->buffers[buffer];
    uint64_t blame = 0;
    for (uint32_t section = sections->first[buffer]; section < sections->end[buffer]; section++) {
        blame += wm_sections_hold(sections, section, buffer) ? state->attempt.blame[section] : 0;
    }
    const uint64_t noise = 64 + (round < 4 ? 0 : wm_random_below(&state->random, 32));
    const uint64_t length = wm_size_product((uint64_t)own->upper - (uint64_t)own->lower, noise);
    const uint64_t area = wm_size_product(length, own->size / state->unit);
    return (priority){{blame, length, area}, buffer};
}

static void rank_buffers(packer *state, uint64_t round) {
    const uint32_t count = state->plan->count;
    for (uint32_t i = 0; i < count; i++) {
        state->priorities[i] = priority_of(state, i, round);
    }
    qsort(state->priorities, count, sizeof *state->priorities, most_urgent_first);
    for (uint32_t i = 0; i < count; i++) {
        state->ranks[state->priorities[i].buffer] = i;
    }
}

static bool is_done(const packer *state) {
    return state->least >= state->plan->bytes_after || state->steps_left == 0;
}

static bool try_capacity(packer *state, uint64_t capacity) {
    state->attempt.capacity = capacity - capacity % state->unit;
    state->attempt.most_steps = state->steps_left;
    const wm_search_outcome outcome = wm_search_run(state->search, &state->attempt);
    state->steps_left -= wm_min(state->attempt.steps, state->steps_left);
    wm_plan_offer(state->plan, state->attempt.offsets);
    if (outcome == WM_SEARCH_IMPOSSIBLE) {
        state->least = state->attempt.capacity + state->unit;
    }
    return outcome != WM_SEARCH_GAVE_UP;
}

/* Luby's sequence, 1 1 2 1 1 2 4 ..., from index 1: mostly short runs, and in the end any length.
 */
static uint64_t run_length(uint64_t index) {
    const uint64_t half = UINT64_C(1) << (63 - __builtin_clzll(index));
    return index == 2 * half - 1 ? half : run_length(index - half + 1);
}

static void run_round(packer *state, uint64_t round) {
    rank_buffers(state, round);
    for (uint32_t section = 0; section < state->sections->count; section++) {
        state->attempt.blame[section] -= state->attempt.blame[section] / 2;
    }
    state->attempt.most_nodes = (4 * (uint64_t)state->plan->count + 64) * run_length(round / 4 + 1);
    try_capacity(state, state->least);
    while (!is_done(state)) {
        const uint64_t gap = state->plan->bytes_after - state->least;
        if (!try_capacity(state, state->least + wm_random_below(&state->random, gap))) {
            return;
        }
    }
}

wm_status wm_plan_pack(wm_arena *arena, wm_plan *plan, const wm_sections *sections, uint64_t steps,
                       wm_error *error) {
    packer state = {.plan = plan,
                    .sections = sections,
                    .random = wm_random_start(0, 0),
                    .unit = unit_of(plan),
                    .least = sections->peak,
                    .steps_left = steps};
    WM_TRY(wm_search_create(arena, plan, sections, &state.search, error));
    WM_NEW(arena, state.priorities, plan->count, error);
    WM_NEW(arena, state.ranks, plan->count, error);
    WM_NEW(arena, state.attempt.offsets, plan->count, error);
    WM_NEW(arena, state.attempt.blame, sections->count, error);
    state.attempt.ranks = state.ranks;
    for (uint32_t i = 0; i < plan->count; i++) {
        state.attempt.offsets[i] = plan->buffers[i].offset;
    }
    for (uint64_t round = 0; !is_done(&state); round++) {
        run_round(&state, round);
    }
    plan->optimal = state.least >= plan->bytes_after;
    return WM_OK;
}
