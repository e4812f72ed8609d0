#include "ptx/analysis/graph.h"

#include "ptx/analysis/order.h"

static bool ends_block(const wm_ptx_instruction *instruction) {
    return wm_ptx_class_of(instruction) == WM_PTX_CLASS_CONTROL &&
           instruction->opcode != WM_PTX_CALL;
}

bool wm_ptx_falls_through(const wm_ptx_instruction *instruction) {
    return !ends_block(instruction) || instruction->guard != WM_PTX_NO_INDEX;
}

static uint32_t targets_of(const wm_ptx_instruction *instruction, const wm_ptx_operand **labels) {
    if (instruction->opcode == WM_PTX_BRX) {
        *labels = instruction->operands[1].items;
        return instruction->operands[1].count;
    }
    *labels = instruction->operands;
    return instruction->opcode == WM_PTX_BRA;
}

static wm_status cut_blocks(wm_arena *arena, const wm_ptx_function *function, wm_ptx_graph *graph,
                            wm_error *error) {
    bool *starts = NULL;
    WM_NEW(arena, starts, function->instruction_count + 1, error);
    WM_NEW(arena, graph->block_of, function->instruction_count, error);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const wm_ptx_operand *labels = NULL;
        const uint32_t count = targets_of(&function->instructions[i], &labels);
        for (uint32_t target = 0; target < count; target++) {
            starts[labels[target].index] = true;
        }
        starts[i + 1] |= ends_block(&function->instructions[i]);
    }
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        if (i == 0 || starts[i]) {
            WM_PUSH(arena, graph->blocks, graph->block_count,
                    (wm_ptx_block){.first = i, .position = WM_PTX_NO_INDEX});
        }
        graph->block_of[i] = graph->block_count - 1;
        graph->blocks[graph->block_count - 1].end = i + 1;
    }
    return WM_OK;
}

static void link(wm_arena *arena, wm_ptx_graph *graph, uint32_t from, uint32_t to) {
    wm_ptx_block *source = &graph->blocks[from];
    wm_ptx_block *target = &graph->blocks[to];
    WM_PUSH(arena, source->successors, source->successor_count, to);
    WM_PUSH(arena, target->predecessors, target->predecessor_count, from);
}

wm_status wm_ptx_graph_build(wm_arena *arena, const wm_ptx_function *function, wm_ptx_graph *graph,
                             wm_error *error) {
    *graph = (wm_ptx_graph){0};
    WM_TRY(cut_blocks(arena, function, graph, error));
    for (uint32_t block = 0; block < graph->block_count; block++) {
        const wm_ptx_instruction *last = &function->instructions[graph->blocks[block].end - 1];
        const wm_ptx_operand *labels = NULL;
        const uint32_t count = targets_of(last, &labels);
        for (uint32_t target = 0; target < count; target++) {
            link(arena, graph, block, graph->block_of[labels[target].index]);
        }
        if (wm_ptx_falls_through(last)) {
            link(arena, graph, block, block + 1);
        }
    }
    WM_TRY_AT(wm_ptx_order_blocks(arena, graph, error), error, "%s", function->name);
    return WM_OK;
}
