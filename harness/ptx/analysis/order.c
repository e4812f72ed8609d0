#include "ptx/analysis/order.h"

#include "base/limits.h"

#include <string.h>

/* Each step works on one stretch of the order, which is in reverse postorder. Kosaraju's second
 * pass then gathers its strongly connected parts, each of which is a loop with its header first. */
typedef struct {
    wm_ptx_graph *graph;
    uint32_t *stack;
    uint32_t *next_edge;
    uint32_t *sorted;
    uint32_t *mark;
    uint32_t stamp;
} sorter;

static bool claim(sorter *state, uint32_t block, uint32_t begin, uint32_t end) {
    const uint32_t position = state->graph->blocks[block].position;
    if (position < begin || position >= end || state->mark[block] == state->stamp) {
        return false;
    }
    state->mark[block] = state->stamp;
    return true;
}

static void commit(sorter *state, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        state->graph->order[i] = state->sorted[i];
        state->graph->blocks[state->sorted[i]].position = i;
    }
}

/* Puts what the stretch's first block reaches in reverse postorder at the end of `sorted`, and
 * returns where that starts. */
static uint32_t reverse_postorder(sorter *state, uint32_t begin, uint32_t end) {
    uint32_t depth = 1;
    uint32_t free_end = end;
    state->stamp++;
    state->stack[0] = state->graph->order[begin];
    state->next_edge[0] = 0;
    claim(state, state->stack[0], begin, end);
    while (depth > 0) {
        const wm_ptx_block *block = &state->graph->blocks[state->stack[depth - 1]];
        if (state->next_edge[depth - 1] == block->successor_count) {
            state->sorted[--free_end] = state->stack[--depth];
            continue;
        }
        const uint32_t next = block->successors[state->next_edge[depth - 1]++];
        if (claim(state, next, begin, end)) {
            state->stack[depth] = next;
            state->next_edge[depth++] = 0;
        }
    }
    return free_end;
}

/* Appends to `sorted` the unclaimed blocks that reach `header`, and returns the new end. */
static uint32_t gather(sorter *state, uint32_t header, uint32_t begin, uint32_t end,
                       uint32_t filled) {
    const uint32_t first = filled;
    bool cyclic = false;
    state->sorted[filled++] = header;
    for (uint32_t i = first; i < filled; i++) {
        const wm_ptx_block *block = &state->graph->blocks[state->sorted[i]];
        for (uint32_t edge = 0; edge < block->predecessor_count; edge++) {
            const uint32_t from = block->predecessors[edge];
            cyclic |= from == header;
            if (claim(state, from, begin, end)) {
                state->sorted[filled++] = from;
            }
        }
    }
    state->graph->blocks[header].loop_end = cyclic ? filled : 0;
    return filled;
}

static bool group_loops(sorter *state, uint32_t begin, uint32_t end, uint32_t depth) {
    wm_ptx_graph *graph = state->graph;
    uint32_t filled = begin;
    state->stamp++;
    for (uint32_t i = begin; i < end; i++) {
        if (claim(state, graph->order[i], begin, end)) {
            filled = gather(state, graph->order[i], begin, end, filled);
        }
    }
    commit(state, begin, end);
    for (uint32_t i = begin; i < end;) {
        const uint32_t loop_end = graph->blocks[graph->order[i]].loop_end;
        if (loop_end > i + 1) {
            reverse_postorder(state, i, loop_end);
            commit(state, i, loop_end);
            if (depth == WM_LIMIT_NESTING || !group_loops(state, i + 1, loop_end, depth + 1)) {
                return false;
            }
        }
        i = (uint32_t)wm_max(loop_end, i + 1);
    }
    return true;
}

wm_status wm_ptx_order_blocks(wm_arena *arena, wm_ptx_graph *graph, wm_error *error) {
    const uint32_t count = graph->block_count;
    sorter state = {.graph = graph};
    WM_NEW(arena, graph->order, count, error);
    WM_NEW(arena, state.stack, count, error);
    WM_NEW(arena, state.next_edge, count, error);
    WM_NEW(arena, state.sorted, count, error);
    WM_NEW(arena, state.mark, count, error);
    for (uint32_t i = 0; i < count; i++) {
        graph->blocks[i].position = i;
    }
    const uint32_t start = reverse_postorder(&state, 0, count);
    graph->order_count = count - start;
    memmove(state.sorted, state.sorted + start, graph->order_count * sizeof *state.sorted);
    for (uint32_t i = 0; i < count; i++) {
        graph->blocks[i].position = WM_PTX_NO_INDEX;
    }
    commit(&state, 0, graph->order_count);
    if (!group_loops(&state, 0, graph->order_count, 0)) {
        return WM_FAIL(error, WM_BAD_INPUT, "loops nest deeper than the limit of %d",
                       WM_LIMIT_NESTING);
    }
    return WM_OK;
}
