/* Finds the barriers that the whole block passes together, and charges each thread-dependent branch
 * with all that happens before its threads meet again. */
#include "scratchpad/barriers.h"
#include "scratchpad/uniform.h"

typedef struct {
    wm_flow_use own;
    wm_flow_use ahead; /* of this block and all that it leads to */
    bool syncs;
    bool leads_to_sync; /* otherwise a thread that comes here exits before the next barrier opens */
    bool followed;      /* its branch is known to part threads */
    bool doubted;       /* threads may be out of step by whole barriers here */
    uint32_t seen_from; /* the last branching block whose walk came here, plus one */
} block_facts;

typedef struct {
    wm_flow *flow;
    wm_sync *syncs;
    wm_uniformity uniformity;
    block_facts *facts;
    uint32_t *frontier;
    uint32_t frontier_count;
} finder;

static bool add_use(wm_flow_use *use, wm_flow_use more) {
    const bool reads = wm_flow_add(&use->reads, more.reads);
    const bool writes = wm_flow_add(&use->writes, more.writes);
    return wm_flow_add(&use->abandoned, more.abandoned) || reads || writes;
}

static void look_ahead(finder *state) {
    const wm_ptx_graph *graph = &state->flow->graph;
    for (uint32_t i = 0; i < state->flow->kernel->instruction_count; i++) {
        block_facts *facts = &state->facts[graph->block_of[i]];
        add_use(&facts->own, state->flow->uses[i]);
        facts->ahead = facts->own;
        facts->syncs |= state->syncs[i] != WM_SYNC_NONE;
        facts->leads_to_sync = facts->syncs;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t position = graph->order_count; position-- > 0;) {
            const wm_ptx_block *block = &graph->blocks[graph->order[position]];
            block_facts *facts = &state->facts[graph->order[position]];
            for (uint32_t i = 0; i < block->successor_count; i++) {
                const block_facts next = state->facts[block->successors[i]];
                changed |= add_use(&facts->ahead, next.ahead);
                changed |= next.leads_to_sync && !facts->leads_to_sync;
                facts->leads_to_sync |= next.leads_to_sync;
            }
        }
    }
}

/* From this instruction on, any thread may be anywhere that it leads to. */
static void doubt(finder *state, uint32_t instruction) {
    wm_flow *flow = state->flow;
    const wm_ptx_block *start = &flow->graph.blocks[flow->graph.block_of[instruction]];
    flow->doubt = flow->doubt == NULL ? &flow->kernel->instructions[instruction] : flow->doubt;
    for (uint32_t i = instruction + 1; i < start->end; i++) {
        add_use(&flow->uses[instruction], flow->uses[i]);
        flow->cuts[i] = false;
    }
    state->frontier_count = 0;
    for (const wm_ptx_block *block = start; block != NULL;) {
        for (uint32_t i = 0; i < block->successor_count; i++) {
            block_facts *next = &state->facts[block->successors[i]];
            add_use(&flow->uses[instruction], next->ahead);
            if (!next->doubted) {
                next->doubted = true;
                state->frontier[state->frontier_count++] = block->successors[i];
            }
        }
        block = state->frontier_count == 0
                    ? NULL
                    : &flow->graph.blocks[state->frontier[--state->frontier_count]];
    }
}

static void add_successors(finder *state, uint32_t branching, uint32_t from, wm_flow_use *use) {
    const wm_ptx_block *block = &state->flow->graph.blocks[from];
    for (uint32_t i = 0; i < block->successor_count; i++) {
        block_facts *next = &state->facts[block->successors[i]];
        if (!next->leads_to_sync) {
            add_use(use, next->ahead);
        } else if (next->seen_from != branching + 1) {
            next->seen_from = branching + 1;
            state->frontier[state->frontier_count++] = block->successors[i];
        }
    }
}

/* The header of a loop around the branch comes after the rest of that loop. Any order is safe; this
 * one finds the nearest meeting place. */
static uint32_t take_earliest(finder *state, uint32_t branching) {
    const wm_ptx_block *blocks = state->flow->graph.blocks;
    uint32_t best = 0;
    uint64_t best_key = UINT64_MAX;
    for (uint32_t i = 0; i < state->frontier_count; i++) {
        const wm_ptx_block *block = &blocks[state->frontier[i]];
        const bool around = block->position <= blocks[branching].position &&
                            blocks[branching].position < block->loop_end;
        const uint64_t key = around ? ((uint64_t)block->loop_end << 32) - block->position - 1
                                    : (uint64_t)block->position << 32;
        best = key < best_key ? i : best;
        best_key = key < best_key ? key : best_key;
    }
    const uint32_t taken = state->frontier[best];
    state->frontier[best] = state->frontier[--state->frontier_count];
    return taken;
}

/* Walks on from a branch until one block is left that every thread reaches, unless it exits. */
static void follow_branch(finder *state, uint32_t branching) {
    wm_flow *flow = state->flow;
    const uint32_t branch = flow->graph.blocks[branching].end - 1;
    wm_flow_use use = {0};
    state->facts[branching].followed = true;
    state->frontier_count = 0;
    add_successors(state, branching, branching, &use);
    while (state->frontier_count > 1) {
        const uint32_t block = take_earliest(state, branching);
        if (state->facts[block].syncs) {
            doubt(state, branch);
            return;
        }
        flow->parted[block] = true;
        add_use(&use, state->facts[block].own);
        add_successors(state, branching, block, &use);
    }
    if (state->frontier_count == 1) {
        wm_flow_pin(flow, use.abandoned, "a thread may exit with a copy into it in flight",
                    &flow->kernel->instructions[branch]);
    }
    add_use(&flow->uses[branch], use);
}

static bool visit_block(finder *state, uint32_t index) {
    const wm_flow *flow = state->flow;
    const wm_ptx_block *block = &flow->graph.blocks[index];
    const wm_ptx_instruction *instructions = flow->kernel->instructions;
    bool changed = false;
    for (uint32_t i = block->first; i < block->end; i++) {
        changed |= wm_uniformity_update(&state->uniformity, &instructions[i], flow->parted[index]);
    }
    if (block->successor_count > 1 && !state->facts[index].followed &&
        wm_uniformity_reads_varying(&state->uniformity, &instructions[block->end - 1])) {
        follow_branch(state, index);
        changed = true;
    }
    return changed;
}

static void mark_cuts(finder *state) {
    wm_flow *flow = state->flow;
    const wm_ptx_function *kernel = flow->kernel;
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        flow->cuts[i] =
            state->syncs[i] == WM_SYNC_WHOLE && kernel->instructions[i].guard == WM_PTX_NO_INDEX;
    }
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const uint32_t guard = kernel->instructions[i].guard;
        const bool for_some = guard != WM_PTX_NO_INDEX && state->uniformity.varies[guard];
        if (state->syncs[i] == WM_SYNC_DOUBTFUL || (state->syncs[i] == WM_SYNC_WHOLE && for_some)) {
            doubt(state, i);
        }
    }
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const uint32_t block = flow->graph.block_of[i];
        flow->cuts[i] &= !state->facts[block].doubted;
        flow->parted[block] |= state->facts[block].doubted;
    }
}

wm_status wm_flow_find_cuts(wm_flow *flow) {
    const wm_ptx_graph *graph = &flow->graph;
    finder state = {.flow = flow, .uniformity = {.kernel = flow->kernel}};
    WM_TRY(wm_barriers_classify(flow, &state.syncs));
    WM_NEW(flow->arena, state.uniformity.varies, flow->kernel->register_count, flow->error);
    WM_NEW(flow->arena, state.facts, graph->block_count, flow->error);
    WM_NEW(flow->arena, state.frontier, graph->block_count, flow->error);
    WM_NEW(flow->arena, flow->parted, graph->block_count, flow->error);
    WM_NEW(flow->arena, flow->cuts, flow->kernel->instruction_count, flow->error);
    look_ahead(&state);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < graph->order_count; i++) {
            changed |= visit_block(&state, graph->order[i]);
        }
    }
    mark_cuts(&state);
    return WM_OK;
}
