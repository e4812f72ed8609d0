#include "scratchpad/barriers.h"

#include "base/sizes.h"

#include <string.h>

bool wm_barrier_is_whole(const wm_ptx_instruction *instruction) {
    return (instruction->opcode == WM_PTX_BAR_SYNC && instruction->operand_count == 1) ||
           (instruction->opcode == WM_PTX_BAR_RED && instruction->operand_count == 3);
}

/* A bit for each barrier number that the instruction may use. */
static uint32_t numbers_of(const wm_ptx_instruction *instruction) {
    if (wm_ptx_class_of(instruction) == WM_PTX_CLASS_BARRIER) {
        const wm_ptx_operand *number = &instruction->operands[instruction->writes];
        return number->kind == WM_PTX_OPERAND_INTEGER ? 1U << (number->value % 16) : UINT32_MAX;
    }
    return wm_ptx_opcodes[instruction->form].class == WM_PTX_CLASS_BARRIER ? UINT32_MAX : 0;
}

static bool may_hold_barrier(const wm_ptx_function *function) {
    static const char *const system_calls[] = {"vprintf", "malloc", "free", "__assertfail"};
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        if (numbers_of(&function->instructions[i]) != 0) {
            return true;
        }
    }
    bool known = function->defined;
    for (size_t i = 0; i < WM_COUNT(system_calls); i++) {
        known |= strcmp(function->name, system_calls[i]) == 0;
    }
    return !known;
}

static bool calls_may_wait(const wm_flow *flow) {
    for (uint32_t i = 0; i < flow->module->function_count; i++) {
        const wm_ptx_function *function = &flow->module->functions[i];
        if (flow->reach.functions[i] && !function->kernel && may_hold_barrier(function)) {
            return true;
        }
    }
    return false;
}

wm_status wm_barriers_classify(const wm_flow *flow, wm_sync **syncs) {
    const wm_ptx_function *kernel = flow->kernel;
    const bool calls_wait = calls_may_wait(flow);
    uint32_t whole_numbers = 0;
    WM_NEW(flow->arena, *syncs, kernel->instruction_count, flow->error);
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const wm_ptx_instruction *instruction = &kernel->instructions[i];
        whole_numbers |= wm_barrier_is_whole(instruction) ? numbers_of(instruction) : 0;
    }
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const wm_ptx_instruction *instruction = &kernel->instructions[i];
        const bool direct = instruction->opcode == WM_PTX_CALL &&
                            instruction->operands[1].kind == WM_PTX_OPERAND_FUNCTION;
        if (wm_barrier_is_whole(instruction)) {
            (*syncs)[i] = WM_SYNC_WHOLE;
        } else if ((numbers_of(instruction) & whole_numbers) != 0 ||
                   (instruction->form == WM_PTX_CALL && (calls_wait || !direct))) {
            (*syncs)[i] = WM_SYNC_DOUBTFUL;
        }
    }
    return WM_OK;
}
