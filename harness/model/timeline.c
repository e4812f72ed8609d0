/* The blocks are walked in the order of the code, each counting as often as it ran. A loop is
 * walked twice: for its first turn, and for the later ones, which find the turn before in flight.
 */
#include "model/timeline.h"

#include <math.h>

/* In cycles. */
enum {
    SHORT_LATENCY = 24,   /* of special functions, shuffles, constants and special registers */
    OPERAND_LATENCY = 12, /* until a queued instruction has read its registers */
    BARRIER_LATENCY = 24,
    FP64_STAGES = 8,
    BRANCH_LATENCY = 10, /* to fetch after one that is taken */
    DEEPEST_REPEAT = 5   /* loops within more than these are walked once */
};

typedef struct {
    double ready;
    double runs;    /* of what it counts, and that no wait has taken yet */
    uint32_t batch; /* of global loads; 0 for anything else */
} scoreboard;

typedef struct {
    const wm_code *code;
    const wm_profile *profile;
    const wm_weights *weights;
    const wm_misses *misses;
    const wm_arch_speeds *speeds;
    wm_timeline *timeline;
    double far; /* what a miss of L1 adds */
    double now;
    scoreboard boards[WM_SCOREBOARDS];
    uint32_t batch; /* the loads since the last wait for any */
    double missing; /* the chance that one of them misses L1 */
    scoreboard copies;
    double copies_awaited; /* when a wait for them last ended */
} walker;

static double load_latency(walker *state, const wm_line_profile *line, double issues) {
    const double first = line->first_requests / issues;
    const double evicted = fmin(line->reused_sectors / issues * state->misses->reused, 1);
    const bool global = line->passes > 0;
    state->missing = fmin(state->missing + first + (1 - first) * evicted, 1);
    return state->speeds->l1_latency + 2 * (line->passes + line->wavefronts) / issues +
           (global ? state->missing * state->far : 0);
}

static double latency_of(walker *state, const wm_sass *instruction) {
    const wm_arch_speeds *speeds = state->speeds;
    const wm_line_profile *line = &state->profile->lines[instruction->line];
    const double issues = fmax(state->weights->issues[instruction->line], 1);
    switch (instruction->kind) {
    case WM_SASS_LOAD:
    case WM_SASS_COPY:
        return load_latency(state, line, issues);
    case WM_SASS_ATOMIC:
        return speeds->l1_latency + state->far +
               2 * (line->atomic_passes + line->wavefronts) / issues;
    case WM_SASS_TEXTURE:
        return 3 * speeds->l1_latency + load_latency(state, line, issues);
    case WM_SASS_BULK:
        return speeds->l2_latency + state->far;
    case WM_SASS_LOCAL_LOAD:
        return speeds->l1_latency +
               state->misses->local *
                   (speeds->l2_latency + state->misses->local_dram * speeds->dram_latency);
    case WM_SASS_SHARED_LOAD:
    case WM_SASS_SHARED_ATOMIC:
        return SHORT_LATENCY + 2 * line->wavefronts / issues;
    case WM_SASS_CONSTANT:
        return SHORT_LATENCY + speeds->constant_cycles * line->wavefronts / issues;
    case WM_SASS_FP64:
        return fmin(FP64_STAGES * WM_WARP_SIZE / speeds->fp64_rate,
                    SHORT_LATENCY + WM_WARP_SIZE / speeds->fp64_rate);
    default:
        return SHORT_LATENCY;
    }
}

/* Returns the cycles that all runs of the waiting block lose together. */
static double await(walker *state, scoreboard *board, double runs, double share) {
    const double waiting = fmin(runs * share, board->runs);
    const double delay = fmax(board->ready - state->now, 0);
    if (board->batch == state->batch && waiting > 0) {
        state->timeline->memory_waits += waiting;
        state->timeline->far_waits += waiting * state->missing;
        state->batch++;
        state->missing = 0;
    }
    state->now += delay * waiting / (runs * share);
    board->runs = fmax(board->runs - runs, 0);
    return delay * waiting;
}

static void post(const walker *state, scoreboard *board, double latency, double runs, bool global) {
    const bool pending = board->runs > 0 && board->ready > state->now;
    *board = (scoreboard){fmax(state->now + latency, pending ? board->ready : 0), runs,
                          global    ? state->batch
                          : pending ? board->batch
                                    : 0};
}

/* With n later groups allowed in flight, the copies take n + 1 turns to arrive. */
static double await_copies(walker *state, uint32_t allowed, double runs, double share) {
    scoreboard board = state->copies;
    if (allowed > 0) {
        board.ready =
            state->copies_awaited + (state->speeds->l1_latency + state->far) / (allowed + 1);
    }
    board.runs = board.runs > 0 ? runs : 0;
    const double lost = await(state, &board, runs, share);
    state->copies_awaited = state->now;
    return lost;
}

static double issue(walker *state, const wm_sass *instruction, double runs, double share) {
    const wm_sass_kind kind = instruction->kind;
    double lost = 0;
    for (size_t i = 0; i < WM_SCOREBOARDS; i++) {
        lost += (instruction->awaited >> i) & 1 ? await(state, &state->boards[i], runs, share) : 0;
    }
    if (kind == WM_SASS_COPY_WAIT || kind == WM_SASS_BULK_WAIT) {
        lost +=
            await_copies(state, kind == WM_SASS_BULK_WAIT ? 1 : instruction->amount, runs, share);
    }
    if (kind == WM_SASS_COPY || kind == WM_SASS_BULK) {
        post(state, &state->copies, latency_of(state, instruction), runs, true);
    } else if (instruction->written < WM_SCOREBOARDS) {
        post(state, &state->boards[instruction->written], latency_of(state, instruction), runs,
             kind == WM_SASS_LOAD || kind == WM_SASS_ATOMIC || kind == WM_SASS_TEXTURE);
    }
    if (instruction->read < WM_SCOREBOARDS) {
        post(state, &state->boards[instruction->read], OPERAND_LATENCY, runs, false);
    }
    const double own =
        fmax(instruction->stall, 1) + (kind == WM_SASS_BARRIER ? BARRIER_LATENCY
                                       : kind == WM_SASS_FENCE ? 2 * state->speeds->l2_latency
                                                               : 0);
    state->now += own;
    return lost + own * runs * share;
}

static void walk_block(walker *state, uint32_t index, double share) {
    const wm_code_block *block = &state->code->blocks[index];
    const double runs = state->weights->blocks[index].runs;
    for (uint32_t i = block->first; i < block->end && runs > 0; i++) {
        state->timeline->cycles[index] += issue(state, &state->code->instructions[i], runs, share);
    }
    const bool jumps = block->next[1] <= index || block->next[0] == WM_SASS_NOWHERE;
    const double taken = jumps ? runs
                         : block->next[1] == WM_SASS_NOWHERE
                             ? 0
                             : fmax(runs - state->weights->blocks[block->next[0]].runs, 0);
    state->timeline->cycles[index] += BRANCH_LATENCY * taken * share;
}

/* `first` is walked as a plain block, even if it heads a loop, unless `depth` is 0. */
static void walk(walker *state, uint32_t first, uint32_t end, double share, uint32_t depth) {
    for (uint32_t i = first; i < end; i++) {
        const uint32_t loop_end = state->code->blocks[i].loop_end;
        const wm_weight *weight = &state->weights->blocks[i];
        if (loop_end == 0 || (i == first && depth > 0) || depth > DEEPEST_REPEAT ||
            weight->entries <= 0) {
            walk_block(state, i, share);
            continue;
        }
        const double fresh = weight->entries / weight->runs;
        walk(state, i, loop_end, share * fresh, depth + 1);
        if (fresh < 1) {
            walk(state, i, loop_end, share * (1 - fresh), depth + 1);
        }
        i = loop_end - 1;
    }
}

wm_status wm_timeline_of(wm_arena *arena, const wm_code *code, const wm_profile *profile,
                         const wm_weights *weights, const wm_misses *misses, const wm_card *card,
                         wm_timeline *timeline, wm_error *error) {
    const wm_arch_speeds *speeds = &card->speeds;
    /* A warp waits for the slowest of several sectors, and for what other blocks are still
     * fetching. */
    const double from_dram = 1 - pow(1 - misses->dram_loads, 4);
    walker state = {code,
                    profile,
                    weights,
                    misses,
                    speeds,
                    timeline,
                    .far = speeds->l2_latency +
                           from_dram * (speeds->dram_latency - speeds->l2_latency) -
                           speeds->l1_latency,
                    .batch = 1};
    *timeline = (wm_timeline){0};
    WM_NEW(arena, timeline->cycles, code->block_count, error);
    walk(&state, 0, code->block_count, 1, 0);
    return WM_OK;
}
