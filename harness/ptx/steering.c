#include "ptx/steering.h"

typedef enum {
    SHARED,
    LOCAL,
    CALLS,
    NOWHERE
} store;

typedef struct {
    uint8_t *registers; /* of the function at hand */
    uint8_t stores[NOWHERE];
    uint8_t of_results; /* of the instruction at hand */
    uint8_t of_sources;
    bool grown;
} marks;

static void raise_to(marks *state, uint8_t *mark, uint8_t level) {
    state->grown |= level > *mark;
    *mark = level > *mark ? level : *mark;
}

static void read_result(void *context, const wm_ptx_operand *operand, bool written) {
    marks *state = context;
    if (written && operand->kind == WM_PTX_OPERAND_REGISTER &&
        state->registers[operand->index] > state->of_results) {
        state->of_results = state->registers[operand->index];
    }
}

static void mark_source(void *context, const wm_ptx_operand *operand, bool written) {
    marks *state = context;
    if (!written && operand->kind == WM_PTX_OPERAND_REGISTER) {
        raise_to(state, &state->registers[operand->index], state->of_sources);
        raise_to(state, &state->registers[operand->index],
                 operand->address ? WM_STEERS_ADDRESS : 0);
    }
}

static bool may_be_in(wm_ptx_space space, store place) {
    return place == CALLS ? space == WM_PTX_PARAM
                          : space == WM_PTX_GENERIC ||
                                space == (place == SHARED ? WM_PTX_SHARED : WM_PTX_LOCAL);
}

static bool is_own_param(const wm_ptx_function *function, const wm_ptx_operand *address) {
    bool found = address->kind != WM_PTX_OPERAND_VARIABLE;
    for (uint32_t i = 0; i < function->param_count; i++) {
        found |= function->params[i] == address->index;
    }
    return found;
}

/* Returns what the data that it loads steers. */
static uint8_t follow(marks *state, const wm_ptx_function *function,
                      const wm_ptx_instruction *instruction) {
    const wm_ptx_class class = wm_ptx_class_of(instruction);
    const wm_ptx_access *access = instruction->accesses;
    state->of_results = 0;
    wm_ptx_visit(instruction, read_result, state);
    uint8_t level = state->of_results;
    for (store place = 0; place < NOWHERE && access->kind != WM_ACCESS_NONE; place++) {
        /* A kernel's own parameters are loaded as a call's results are, but no store gives them. */
        const bool given = place == CALLS && function->kernel && access->kind == WM_ACCESS_LOAD &&
                           is_own_param(function, &instruction->operands[access->operand]);
        if (may_be_in(access->space, place) && !given) {
            raise_to(state, &state->stores[place], state->of_results);
            level = access->kind != WM_ACCESS_LOAD && state->stores[place] > level
                        ? state->stores[place]
                        : level;
        }
    }
    const bool sized =
        instruction->opcode == WM_PTX_CP_BULK || instruction->opcode == WM_PTX_CP_TENSOR;
    state->of_sources = class == WM_PTX_CLASS_CONTROL    ? WM_STEERS_BRANCH
                        : class == WM_PTX_CLASS_ASYNC    ? (sized ? WM_STEERS_ADDRESS : 0)
                        : access->kind == WM_ACCESS_LOAD ? 0
                                                         : level;
    wm_ptx_visit(instruction, mark_source, state);
    if (instruction->guard != WM_PTX_NO_INDEX) {
        raise_to(state, &state->registers[instruction->guard],
                 class == WM_PTX_CLASS_ARITHMETIC ? level : WM_STEERS_BRANCH);
    }
    return class == WM_PTX_CLASS_ASYNC ? level : state->of_results;
}

wm_status wm_ptx_find_steering(wm_arena *arena, const wm_ptx_module *module,
                               const wm_ptx_reach *reach, uint8_t ***steering, wm_error *error) {
    uint8_t **registers = NULL;
    WM_NEW(arena, registers, module->function_count, error);
    WM_NEW(arena, *steering, module->function_count, error);
    marks state = {.grown = true};
    for (uint32_t f = 0; f < module->function_count; f++) {
        if (reach->functions[f]) {
            WM_NEW(arena, registers[f], module->functions[f].register_count, error);
            WM_NEW(arena, (*steering)[f], module->functions[f].instruction_count, error);
        }
    }
    while (state.grown) {
        state.grown = false;
        for (uint32_t f = 0; f < module->function_count; f++) {
            const wm_ptx_function *function = &module->functions[f];
            state.registers = registers[f];
            for (uint32_t i = reach->functions[f] ? function->instruction_count : 0; i-- > 0;) {
                (*steering)[f][i] = follow(&state, function, &function->instructions[i]);
            }
        }
    }
    return WM_OK;
}
