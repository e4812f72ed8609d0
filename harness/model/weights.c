/* ptxas unrolls, hoists, sinks and predicates, and keeps each instruction's label. So no label is
 * trusted alone. A block runs at most as often as control flows into it, and within that as often
 * as its best anchor says. The copies of a line share its runs, in the order of the code, which
 * puts the largest body of an unrolled loop first. */
#include "model/weights.h"

#include <math.h>
#include <stdlib.h>

#define PREDICATED 0.6

typedef struct {
    double left; /* runs that no copy has taken yet */
    uint32_t copies_left;
    uint32_t copies_here; /* 0 between uses */
} pool;

typedef struct {
    double inflow;
    double ceiling;     /* on its runs, or on a loop's entries */
    double passed;      /* on: its runs, or what could flow in if only a loose anchor says less */
    uint32_t dominator; /* 1 more than its block; 0 before any edge is seen */
} arrival;

typedef struct {
    uint32_t line; /* 0 if there is no anchor */
    bool fixed;
    bool rebuilt; /* integer work, which ptxas may do again where it is needed */
    double runs;
    uint32_t copies;
} run_bound;

typedef struct {
    const wm_code *code;
    const wm_line_profile *lines;
    wm_weight *weights;
    pool *pools;
    arrival *arrivals;
    double *votes;
    run_bound *bounds;
} scales;

/* How often control can pass from one block to a later one: a loop is left as often as entered. */
static double flow(const scales *state, uint32_t from, uint32_t to) {
    const wm_code_block *blocks = state->code->blocks;
    double runs = state->arrivals[from].passed;
    for (uint32_t loop = blocks[from].loop_end != 0 ? from : blocks[from].loop;
         loop != WM_SASS_NOWHERE && blocks[loop].loop_end <= to; loop = blocks[loop].loop) {
        runs = isinf(state->arrivals[loop].ceiling) ? state->weights[loop].runs
                                                    : state->arrivals[loop].ceiling;
    }
    return runs;
}

static void arrive(scales *state, uint32_t from, uint32_t to) {
    arrival *at = &state->arrivals[to];
    uint32_t a = at->dominator == 0 ? from + 1 : at->dominator;
    uint32_t b = from + 1;
    while (a != b && a != 0 && b != 0) {
        uint32_t *later = a > b ? &a : &b;
        *later = state->arrivals[*later - 1].dominator;
    }
    at->dominator = a == b ? a : 0;
    at->inflow += flow(state, from, to);
}

static double ceiling(const scales *state, uint32_t index) {
    const arrival *at = &state->arrivals[index];
    if (state->code->blocks[index].unexplained && index > 0) {
        return HUGE_VAL;
    }
    return at->dominator == 0 ? at->inflow
                              : fmin(at->inflow, flow(state, at->dominator - 1, index));
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_vote(const scales *state, const wm_code_block *block) {
    const size_t count = block->end - block->first;
    for (size_t i = 0; i < count; i++) {
        state->votes[i] = state->lines[state->code->instructions[block->first + i].line].runs;
    }
    qsort(state->votes, count, sizeof *state->votes, by_value);
    return state->votes[count / 2];
}

static int by_copies(const void *left, const void *right) {
    const run_bound *a = left;
    const run_bound *b = right;
    return a->copies != b->copies ? (a->copies > b->copies) - (a->copies < b->copies)
                                  : by_value(&a->runs, &b->runs);
}

/* The anchors of a block, or of all that a loop holds outside its inner loops. */
static size_t call_witnesses(scales *state, uint32_t index) {
    const wm_code *code = state->code;
    run_bound *heard = state->bounds;
    size_t count = 0;
    for (uint32_t at = index; at == index || at < code->blocks[index].loop_end; at++) {
        const wm_code_block *block = &code->blocks[at];
        const bool own = at == index || (block->loop == index && block->loop_end == 0);
        for (uint32_t i = block->first; i < block->end && own; i++) {
            const wm_sass *anchor = &code->instructions[i];
            if (code->anchors[i] != WM_ANCHOR_NONE) {
                state->pools[anchor->line].copies_here++;
                heard[count++] =
                    (run_bound){anchor->line, code->anchors[i] == WM_ANCHOR_FIXED && at == index,
                                anchor->kind < WM_SASS_FP32, state->lines[anchor->line].runs};
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        heard[i].copies = state->pools[heard[i].line].copies_here;
    }
    for (size_t i = 0; i < count; i++) {
        state->pools[heard[i].line].copies_here = 0;
    }
    return count;
}

/* Those with effects are believed first. Of the rest, a line that ran far less than another is
 * predicated, and integer work is heard last. The median of those left says how often the code was
 * unrolled, since a loop's counter has fewer copies, and a stray label more. Its `runs` become the
 * most of any. */
static run_bound best_witness(scales *state, uint32_t index) {
    run_bound *heard = state->bounds;
    const size_t count = call_witnesses(state, index);
    bool fixed = false;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        most = heard[i].fixed == fixed ? fmax(most, heard[i].runs)
               : heard[i].fixed        ? heard[i].runs
                                       : most;
        fixed |= heard[i].fixed;
    }
    size_t kept = 0;
    for (uint32_t pass = 0; pass < 2 && kept == 0; pass++) {
        for (size_t i = 0; i < count; i++) {
            if (heard[i].fixed == fixed && heard[i].runs >= PREDICATED * most &&
                (pass == 1 || !heard[i].rebuilt)) {
                heard[kept++] = heard[i];
            }
        }
    }
    qsort(heard, kept, sizeof *heard, by_copies);
    run_bound best = kept == 0 ? (run_bound){0} : heard[kept / 2];
    best.runs = most;
    return best;
}

/* A few moves and a call, which a branch goes round. Their label is the usual path's too. */
static bool is_slow_path(const wm_code *code, const wm_code_block *block) {
    const wm_sass *last = &code->instructions[block->end - 1];
    const wm_sass *before = &code->instructions[block->first - (block->first > 0)];
    return last->kind == WM_SASS_CALL &&
           (last->flags & (WM_SASS_RARE | WM_SASS_GUARDED)) == WM_SASS_RARE &&
           before->kind == WM_SASS_BRANCH && (before->flags & WM_SASS_GUARDED);
}

/* The block of the same loop that this one runs as often as, since every path from there leads
 * here; or WM_SASS_NOWHERE. ptxas may have flattened the branches that its lines were under. */
static uint32_t find_twin(const scales *state, uint32_t index) {
    const wm_code_block *blocks = state->code->blocks;
    uint32_t above = state->arrivals[index].dominator;
    while (above != 0 && above - 1 != blocks[index].loop &&
           (blocks[above - 1].loop != blocks[index].loop || blocks[above - 1].loop_end != 0)) {
        above = state->arrivals[above - 1].dominator;
    }
    for (uint32_t i = above - 1; above != 0 && i < index; i++) {
        const wm_sass *last = &state->code->instructions[blocks[i].end - 1];
        const uint32_t target = blocks[i].next[1];
        const bool leaves = last->kind == WM_SASS_END ||
                            (last->kind == WM_SASS_BRANCH && last->target == WM_SASS_NOWHERE) ||
                            (target != WM_SASS_NOWHERE && (target > index || target < above));
        above = leaves ? 0 : above;
    }
    return above - 1;
}

static wm_weight weigh_block(scales *state, uint32_t index) {
    const wm_code_block *block = &state->code->blocks[index];
    arrival *at = &state->arrivals[index];
    const double most = at->passed = at->ceiling = ceiling(state, index);
    if (block->routine || most == 0 || (index == 0 && block->loop_end == 0)) {
        return (wm_weight){most, most};
    }
    const run_bound best = best_witness(state, index);
    if (best.line == 0 && is_slow_path(state->code, block)) {
        at->passed = 0;
        return (wm_weight){0};
    }
    const uint32_t twin =
        block->loop_end == 0 && !best.fixed ? find_twin(state, index) : WM_SASS_NOWHERE;
    if (twin != WM_SASS_NOWHERE) {
        return (wm_weight){fmin(state->weights[twin].runs, most), 0};
    }
    const pool *own = &state->pools[best.line];
    const double runs = best.line == 0 ? median_vote(state, block)
                        : best.runs == 0
                            ? 0
                            : own->left / best.copies * (best.runs / state->lines[best.line].runs);
    if (block->loop_end == 0) {
        at->passed = best.fixed || isinf(most) ? fmin(runs, most) : most;
        return (wm_weight){fmin(runs, most), 0};
    }
    const double seen = state->lines[state->code->lines[best.line].head].entries;
    const double entries = fmin(seen > 0 ? seen : runs, most);
    /* Whole turns for each entry, if later copies can take the rest. */
    const bool shares = best.line != 0 && own->copies_left > best.copies && entries > 0;
    const double turns = shares ? floor(runs / entries + 1e-6) * entries : runs;
    at->passed = turns;
    return (wm_weight){turns, fmin(entries, turns)};
}

static void pass_on(scales *state, uint32_t index, double *issues) {
    const wm_code_block *block = &state->code->blocks[index];
    const double runs = state->weights[index].runs;
    for (uint32_t i = block->first; i < block->end; i++) {
        const uint32_t line = state->code->instructions[i].line;
        if (state->code->anchors[i] != WM_ANCHOR_NONE) {
            state->pools[line].left = fmax(state->pools[line].left - runs, 0);
            state->pools[line].copies_left--;
            issues[line] += runs;
        }
    }
    for (size_t side = 0; side < 2; side++) {
        if (block->next[side] != WM_SASS_NOWHERE && block->next[side] > index) {
            arrive(state, index, block->next[side]);
        }
    }
    if (block->callee != WM_SASS_NOWHERE) {
        state->arrivals[block->callee].inflow += runs;
    }
}

wm_status wm_weigh(wm_arena *arena, const wm_code *code, const wm_profile *profile,
                   wm_weights *weights, wm_error *error) {
    scales state = {.code = code, .lines = profile->lines};
    WM_NEW(arena, weights->blocks, code->block_count, error);
    WM_NEW(arena, weights->issues, code->line_count, error);
    WM_NEW(arena, state.pools, code->line_count, error);
    WM_NEW(arena, state.arrivals, code->block_count, error);
    WM_NEW(arena, state.votes, code->count, error);
    WM_NEW(arena, state.bounds, code->count, error);
    state.weights = weights->blocks;
    state.arrivals[0].inflow = wm_profile_warps(profile);
    for (uint32_t line = 0; line < code->line_count; line++) {
        state.pools[line] = (pool){profile->lines[line].runs, code->lines[line].copies, 0};
    }
    for (uint32_t i = 0; i < code->block_count; i++) {
        if (code->blocks[i].dispatcher != WM_SASS_NOWHERE) {
            arrive(&state, code->blocks[i].dispatcher, i);
        }
        state.weights[i] = weigh_block(&state, i);
        pass_on(&state, i, weights->issues);
    }
    for (uint32_t line = 0; line < code->line_count; line++) {
        weights->issues[line] = fmax(weights->issues[line], profile->lines[line].runs);
    }
    return WM_OK;
}
