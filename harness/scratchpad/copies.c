/* cp.async: a copy goes on writing its target at every instruction up to the wait for it. */
#include "base/sizes.h"
#include "scratchpad/flow.h"

#include <string.h>

enum {
    AGES = 16
};

/* The targets of a thread's copies, by the commits since each began. The oldest age saturates. */
typedef struct {
    uint64_t by_age[AGES];
} in_flight;

static uint64_t all_of(const in_flight *copies) {
    uint64_t arrays = 0;
    for (size_t age = 0; age < AGES; age++) {
        arrays |= copies->by_age[age];
    }
    return arrays;
}

static void finish_from(in_flight *copies, uint64_t youngest) {
    for (uint64_t age = youngest; age < AGES; age++) {
        copies->by_age[age] = 0;
    }
}

/* A guarded commit or wait may not happen, and leaving it out only lengthens a copy. */
static void advance(const wm_flow *flow, uint32_t index, in_flight *copies) {
    const wm_ptx_instruction *instruction = &flow->kernel->instructions[index];
    if (instruction->opcode == WM_PTX_CP_ASYNC) {
        copies->by_age[0] |= flow->uses[index].writes;
    } else if (instruction->guard != WM_PTX_NO_INDEX) {
        return;
    } else if (instruction->opcode == WM_PTX_CP_COMMIT) {
        copies->by_age[AGES - 2] |= copies->by_age[AGES - 1];
        memmove(&copies->by_age[1], copies->by_age, (AGES - 1) * sizeof *copies->by_age);
        copies->by_age[0] = 0;
    } else if (instruction->opcode == WM_PTX_CP_WAIT_ALL) {
        finish_from(copies, 0);
    } else if (instruction->opcode == WM_PTX_CP_WAIT_GROUP &&
               instruction->operands[0].kind == WM_PTX_OPERAND_INTEGER) {
        finish_from(copies, wm_size_sum(instruction->operands[0].value, 1));
    }
}

static bool pass_on(const wm_flow *flow, uint32_t index, in_flight *entries) {
    const wm_ptx_block *block = &flow->graph.blocks[index];
    in_flight copies = entries[index];
    bool changed = false;
    for (uint32_t i = block->first; i < block->end; i++) {
        advance(flow, i, &copies);
    }
    for (uint32_t i = 0; i < block->successor_count; i++) {
        for (size_t age = 0; age < AGES; age++) {
            changed |= wm_flow_add(&entries[block->successors[i]].by_age[age], copies.by_age[age]);
        }
    }
    return changed;
}

static void record(wm_flow *flow, const wm_ptx_block *block, in_flight copies) {
    for (uint32_t i = block->first; i < block->end; i++) {
        const wm_ptx_instruction *instruction = &flow->kernel->instructions[i];
        const uint64_t pending = all_of(&copies);
        const bool exits = instruction->opcode == WM_PTX_RET || instruction->opcode == WM_PTX_EXIT;
        advance(flow, i, &copies);
        flow->uses[i].writes |= pending;
        flow->uses[i].abandoned = exits ? pending : 0;
        if (instruction->opcode == WM_PTX_CP_ARRIVE) {
            wm_flow_pin(flow, pending, "an mbarrier tracks a copy into it", instruction);
        } else if (instruction->opcode == WM_PTX_CALL ||
                   (exits && instruction->guard != WM_PTX_NO_INDEX)) {
            wm_flow_pin(flow, pending, "a thread may exit with a copy into it in flight",
                        instruction);
        }
    }
}

wm_status wm_flow_follow_copies(wm_flow *flow) {
    const wm_ptx_graph *graph = &flow->graph;
    in_flight *entries = NULL;
    WM_NEW(flow->arena, entries, graph->block_count, flow->error);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < graph->order_count; i++) {
            changed |= pass_on(flow, graph->order[i], entries);
        }
    }
    for (uint32_t i = 0; i < graph->order_count; i++) {
        record(flow, &graph->blocks[graph->order[i]], entries[graph->order[i]]);
    }
    return WM_OK;
}
