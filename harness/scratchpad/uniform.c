#include "scratchpad/uniform.h"
#include "ptx/semantics/warp.h"

typedef struct {
    const wm_uniformity *facts;
    bool all_written; /* an unknown instruction may write whatever it names */
    bool found;
} visit;

static void find_varying(void *context, const wm_ptx_operand *operand, bool written) {
    visit *state = context;
    if (operand->kind == WM_PTX_OPERAND_REGISTER) {
        state->found |= !written && state->facts->varies[operand->index];
    } else if (operand->kind == WM_PTX_OPERAND_SPECIAL) {
        state->found |= wm_special_scope_of(operand->index) > WM_SPECIAL_OF_BLOCK;
    }
}

static void mark_varying(void *context, const wm_ptx_operand *operand, bool written) {
    visit *state = context;
    if (operand->kind == WM_PTX_OPERAND_REGISTER && (written || state->all_written)) {
        state->found |= !state->facts->varies[operand->index];
        state->facts->varies[operand->index] = true;
    }
}

bool wm_uniformity_reads_varying(const wm_uniformity *facts,
                                 const wm_ptx_instruction *instruction) {
    visit state = {.facts = facts,
                   .found =
                       instruction->guard != WM_PTX_NO_INDEX && facts->varies[instruction->guard]};
    wm_ptx_visit(instruction, find_varying, &state);
    return state.found;
}

/* Without a race, plain loads of one address between the same two barriers see one value. */
static bool loads_alike(const wm_uniformity *facts, const wm_ptx_instruction *load) {
    const wm_ptx_space space = load->spaces[0];
    if (space != WM_PTX_PARAM) {
        return space != WM_PTX_LOCAL && space != WM_PTX_GENERIC && !load->strong;
    }
    /* A call's result can only be loaded by name. */
    const wm_ptx_operand *address = &load->operands[1];
    bool of_kernel = address->kind == WM_PTX_OPERAND_REGISTER;
    for (uint32_t i = 0; i < facts->kernel->param_count; i++) {
        of_kernel |= address->index == facts->kernel->params[i];
    }
    return of_kernel;
}

static bool follows_sources(const wm_uniformity *facts, const wm_ptx_instruction *instruction) {
    switch (instruction->opcode) {
    case WM_PTX_LD:
    case WM_PTX_LDU:
        return loads_alike(facts, instruction);
    case WM_PTX_CVTA:
        return true;
    case WM_PTX_ADDC:
    case WM_PTX_SUBC:
    case WM_PTX_MADC:
        return false;
    default:
        return wm_ptx_class_of(instruction) == WM_PTX_CLASS_ARITHMETIC;
    }
}

bool wm_uniformity_update(wm_uniformity *facts, const wm_ptx_instruction *instruction,
                          bool parted) {
    const bool block_vote = instruction->opcode == WM_PTX_BAR_RED &&
                            instruction->operand_count == 3 &&
                            instruction->guard == WM_PTX_NO_INDEX;
    if (!parted && (block_vote || (follows_sources(facts, instruction) &&
                                   !wm_uniformity_reads_varying(facts, instruction)))) {
        return false;
    }
    visit state = {.facts = facts, .all_written = instruction->opcode == WM_PTX_UNKNOWN};
    wm_ptx_visit(instruction, mark_varying, &state);
    return state.found;
}
