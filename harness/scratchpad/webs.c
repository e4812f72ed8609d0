/* Splits a register that is assigned several times into webs: the assignments and uses that one
 * value links. A fact can then belong to a register, even in PTX that reuses its registers. */
#include "base/map.h"
#include "scratchpad/flow.h"

typedef struct {
    uint32_t block;
    uint32_t original; /* register */
} block_register;

typedef struct {
    block_register where;
    uint32_t web;
} entry_value;

typedef struct {
    wm_flow *flow;
    wm_ptx_function *copy; /* its registers are the webs: first the original ones, then new ones */
    uint32_t *parents;     /* by web */
    uint32_t *assignments; /* by original register */
    wm_map latest;         /* from a block_register to its web so far, plus one */
    entry_value *entries;  /* values that come into a block, to be traced back */
    size_t entry_count;
    uint32_t block;
} splitter;

static uint32_t root_of(const splitter *state, uint32_t web) {
    while (state->parents[web] != web) {
        web = state->parents[web] = state->parents[state->parents[web]];
    }
    return web;
}

static void add_web(splitter *state, uint32_t original) {
    const wm_flow *flow = state->flow;
    wm_ptx_function *copy = state->copy;
    uint32_t count = copy->register_count;
    WM_PUSH(flow->arena, state->parents, count, copy->register_count);
    WM_PUSH(flow->arena, copy->registers, copy->register_count, flow->kernel->registers[original]);
}

static void find_latest(splitter *state, block_register where, uint64_t **latest) {
    *latest = wm_map_find(&state->latest, (const char *)&where, sizeof where);
    if (*latest == NULL) {
        block_register *key = wm_arena_claim(state->flow->arena, 1, sizeof *key);
        *key = where;
        *latest = wm_map_insert(&state->latest, state->flow->arena, (const char *)key, sizeof *key);
    }
}

static wm_status rename_register(splitter *state, uint32_t *index, bool assigned) {
    const block_register where = {state->block, *index};
    uint64_t *latest = NULL;
    if (state->assignments[*index] < 2) {
        return WM_OK;
    }
    find_latest(state, where, &latest);
    if (assigned || *latest == 0) {
        *latest = (uint64_t)state->copy->register_count + 1;
        add_web(state, where.original);
        if (!assigned) {
            WM_PUSH(state->flow->arena, state->entries, state->entry_count,
                    (entry_value){where, (uint32_t)*latest - 1});
        }
    }
    *index = (uint32_t)*latest - 1;
    return WM_OK;
}

static wm_status copy_operands(splitter *state, wm_ptx_operand **operands, uint32_t count) {
    const wm_ptx_operand *shared = *operands;
    WM_NEW(state->flow->arena, *operands, count, state->flow->error);
    for (uint32_t i = 0; i < count; i++) {
        (*operands)[i] = shared[i];
    }
    return WM_OK;
}

static wm_status rename_operand(splitter *state, wm_ptx_operand *operand, bool assigned) {
    if (operand->count > 0) {
        WM_TRY(copy_operands(state, &operand->items, operand->count));
    }
    for (uint32_t i = 0; i < operand->count; i++) {
        WM_TRY(rename_operand(state, &operand->items[i], assigned));
    }
    return operand->kind == WM_PTX_OPERAND_REGISTER
               ? rename_register(state, &operand->index, assigned)
               : WM_OK;
}

/* The result comes last. A guarded assignment may keep the old value, so it counts as a use. */
static wm_status rename_instruction(splitter *state, wm_ptx_instruction *instruction) {
    const bool guarded = instruction->guard != WM_PTX_NO_INDEX;
    if (guarded) {
        WM_TRY(rename_register(state, &instruction->guard, false));
    }
    WM_TRY(copy_operands(state, &instruction->operands, instruction->operand_count));
    for (uint32_t i = instruction->operand_count; i-- > 0;) {
        wm_ptx_operand *operand = &instruction->operands[i];
        WM_TRY(rename_operand(state, operand,
                              i == 0 && instruction->writes && !operand->address && !guarded));
    }
    return WM_OK;
}

static void join_across_blocks(splitter *state) {
    const wm_flow *flow = state->flow;
    for (size_t next = 0; next < state->entry_count; next++) {
        const entry_value value = state->entries[next];
        const wm_ptx_block *block = &flow->graph.blocks[value.where.block];
        for (uint32_t i = 0; i < block->predecessor_count; i++) {
            const block_register before = {block->predecessors[i], value.where.original};
            uint64_t *latest = NULL;
            find_latest(state, before, &latest);
            if (*latest == 0) {
                *latest = (uint64_t)value.web + 1;
                WM_PUSH(flow->arena, state->entries, state->entry_count,
                        (entry_value){before, value.web});
            }
            const uint32_t root = root_of(state, value.web);
            state->parents[root_of(state, (uint32_t)*latest - 1)] = root;
        }
    }
}

static void name_roots(const splitter *state, wm_ptx_operand *operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == WM_PTX_OPERAND_REGISTER) {
            operands[i].index = root_of(state, operands[i].index);
        }
        name_roots(state, operands[i].items, operands[i].count);
    }
}

static void count_assignment(void *context, const wm_ptx_operand *operand, bool written) {
    if (written && operand->kind == WM_PTX_OPERAND_REGISTER) {
        ((uint32_t *)context)[operand->index]++;
    }
}

wm_status wm_flow_split_registers(wm_flow *flow) {
    const wm_ptx_function *kernel = flow->kernel;
    splitter state = {.flow = flow};
    WM_NEW(flow->arena, state.copy, 1, flow->error);
    *state.copy = *kernel;
    state.copy->registers = NULL;
    state.copy->register_count = 0;
    WM_NEW(flow->arena, state.copy->instructions, kernel->instruction_count, flow->error);
    WM_NEW(flow->arena, state.assignments, kernel->register_count, flow->error);
    for (uint32_t i = 0; i < kernel->register_count; i++) {
        add_web(&state, i);
    }
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        wm_ptx_visit(&kernel->instructions[i], count_assignment, state.assignments);
    }
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        state.block = flow->graph.block_of[i];
        state.copy->instructions[i] = kernel->instructions[i];
        WM_TRY(rename_instruction(&state, &state.copy->instructions[i]));
    }
    join_across_blocks(&state);
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        wm_ptx_instruction *instruction = &state.copy->instructions[i];
        name_roots(&state, instruction->operands, instruction->operand_count);
        if (instruction->guard != WM_PTX_NO_INDEX) {
            instruction->guard = root_of(&state, instruction->guard);
        }
    }
    flow->kernel = state.copy;
    return WM_OK;
}
