#include "ptx/analysis/reach.h"

#include "base/hash.h"
#include "base/sizes.h"

typedef struct {
    const wm_ptx_module *module;
    wm_ptx_reach *reach;
    const wm_ptx_operand **queue; /* functions and variables, in the order met */
    uint32_t queued;
    uint32_t *function_rank; /* places in the queue, which stand in for names in the hash */
    uint32_t *variable_rank;
    bool calls_indirectly;
} walk;

static void meet(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    walk *state = context;
    uint32_t index = operand->index;
    if (operand->kind == WM_PTX_OPERAND_FUNCTION || operand->kind == WM_PTX_OPERAND_VARIABLE) {
        const bool function = operand->kind == WM_PTX_OPERAND_FUNCTION;
        bool *reached = function ? state->reach->functions : state->reach->variables;
        uint32_t *rank = function ? state->function_rank : state->variable_rank;
        if (!reached[index]) {
            reached[index] = true;
            rank[index] = state->queued;
            state->queue[state->queued++] = operand;
        }
        index = rank[index];
    }
    const uint64_t words[] = {operand->kind, operand->negated, index, operand->value};
    state->reach->code_hash = wm_hash_bytes(state->reach->code_hash, words, sizeof words);
}

static void walk_function(walk *state, const wm_ptx_function *function) {
    uint64_t *hash = &state->reach->code_hash;
    *hash = wm_hash_number(*hash, function->most_threads);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const wm_ptx_instruction *instruction = &function->instructions[i];
        state->reach->multiplies_by_warp |=
            (instruction->opcode == WM_PTX_MMA || instruction->opcode == WM_PTX_WMMA_MMA) &&
            instruction->types[0] != WM_PTX_F64;
        *hash = wm_hash_text(*hash, instruction->mnemonic);
        *hash =
            wm_hash_number(*hash, 2 * (uint64_t)instruction->guard + instruction->guard_negated);
        wm_ptx_visit(instruction, meet, state);
        state->calls_indirectly |= instruction->opcode == WM_PTX_CALL &&
                                   instruction->operands[1].kind == WM_PTX_OPERAND_REGISTER;
    }
}

static void meet_device_function(void *context, const wm_ptx_operand *operand, bool written) {
    const walk *state = context;
    if (operand->kind == WM_PTX_OPERAND_FUNCTION &&
        !state->module->functions[operand->index].kernel &&
        !state->reach->functions[operand->index]) {
        meet(context, operand, written);
    }
}

/* A pointer may come from any kernel, or from the host. */
static void meet_every_pointee(walk *state) {
    const wm_ptx_module *module = state->module;
    for (uint32_t i = 0; i < module->variable_count; i++) {
        for (size_t k = 0; k < module->variables[i].relocation_count; k++) {
            meet_device_function(state, &module->variables[i].relocations[k].target, false);
        }
    }
    for (uint32_t i = 0; i < module->function_count; i++) {
        for (uint32_t k = 0; k < module->functions[i].instruction_count; k++) {
            const wm_ptx_instruction *instruction = &module->functions[i].instructions[k];
            if (instruction->opcode != WM_PTX_CALL) {
                wm_ptx_visit(instruction, meet_device_function, state);
            }
        }
    }
}

static void walk_variable(walk *state, const wm_ptx_variable *variable) {
    uint64_t *hash = &state->reach->code_hash;
    *hash = wm_hash_bytes(wm_hash_number(*hash, variable->bytes), variable->initial,
                          variable->initial_bytes);
    for (size_t i = 0; i < variable->relocation_count; i++) {
        meet(state, &variable->relocations[i].target, false);
    }
}

static void walk_queue(walk *state, uint32_t first) {
    for (uint32_t i = first; i < state->queued; i++) {
        const wm_ptx_operand *next = state->queue[i];
        if (next->kind == WM_PTX_OPERAND_FUNCTION) {
            walk_function(state, &state->module->functions[next->index]);
        } else {
            walk_variable(state, &state->module->variables[next->index]);
        }
    }
}

static void lay_out_shared(const wm_ptx_module *module, wm_ptx_reach *reach) {
    uint64_t dynamic_alignment = 16;
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const wm_ptx_variable *variable = &module->variables[i];
        if (!reach->variables[i] || variable->space != WM_PTX_SHARED) {
            continue;
        }
        if (variable->external) {
            dynamic_alignment = wm_max(dynamic_alignment, variable->alignment);
        } else {
            reach->shared_offsets[i] = wm_round_up(reach->static_shared_bytes, variable->alignment);
            reach->static_shared_bytes = reach->shared_offsets[i] + variable->bytes;
        }
    }
    reach->dynamic_shared_offset = wm_round_up(reach->static_shared_bytes, dynamic_alignment);
    for (uint32_t i = 0; i < module->variable_count; i++) {
        if (module->variables[i].external) {
            reach->shared_offsets[i] = reach->dynamic_shared_offset;
        }
    }
}

wm_status wm_ptx_reach_from(wm_arena *arena, const wm_ptx_module *module,
                            const wm_ptx_function *kernel, wm_ptx_reach *reach, wm_error *error) {
    *reach = (wm_ptx_reach){0};
    walk state = {.module = module, .reach = reach};
    WM_NEW(arena, reach->functions, module->function_count, error);
    WM_NEW(arena, reach->variables, module->variable_count, error);
    WM_NEW(arena, reach->shared_offsets, module->variable_count, error);
    WM_NEW(arena, state.function_rank, module->function_count, error);
    WM_NEW(arena, state.variable_rank, module->variable_count, error);
    WM_NEW(arena, state.queue, (uint64_t)module->function_count + module->variable_count, error);
    reach->functions[kernel - module->functions] = true;
    walk_function(&state, kernel);
    walk_queue(&state, 0);
    if (state.calls_indirectly) {
        const uint32_t walked = state.queued;
        meet_every_pointee(&state);
        walk_queue(&state, walked);
    }
    lay_out_shared(module, reach);
    return WM_OK;
}
