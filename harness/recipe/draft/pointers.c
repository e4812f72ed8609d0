#include "recipe/draft/pointers.h"

#include "ptx/analysis/slice.h"

enum {
    NAMED = 1,
    READ = 2,
    WRITTEN = 4
};

/* Carries an access's marks back through the sums that make its address. */
static void follow(wm_ptx_slice *slice, const wm_ptx_instruction *instruction) {
    const wm_ptx_access *access = wm_ptx_global_access(instruction);
    const wm_ptx_opcode opcode = instruction->opcode;
    const wm_ptx_operand *origin = NULL;
    uint64_t marks = wm_ptx_marks_of(slice, instruction, WM_PTX_RESULTS);
    if (access != NULL && access->operand < instruction->operand_count) {
        origin = &instruction->operands[access->operand];
        marks = access->kind == WM_ACCESS_LOAD ? READ : WRITTEN;
    } else if (opcode == WM_PTX_MAD) {
        origin = &instruction->operands[3];
    } else if (opcode == WM_PTX_ADD || opcode == WM_PTX_MOV || opcode == WM_PTX_CVTA ||
               opcode == WM_PTX_SELP) {
        wm_ptx_mark(slice, instruction, WM_PTX_SOURCES, marks);
    }
    if (origin != NULL && origin->kind == WM_PTX_OPERAND_REGISTER) {
        wm_ptx_mark_register(slice, origin->index, marks);
    }
}

static uint64_t uses_of(wm_ptx_slice *slice, const wm_ptx_function *kernel, uint32_t variable) {
    uint64_t uses = 0;
    for (const wm_ptx_instruction *own = kernel->instructions;
         own < kernel->instructions + kernel->instruction_count; own++) {
        if (own->operand_count > 1 && own->operands[1].kind == WM_PTX_OPERAND_VARIABLE &&
            own->operands[1].index == variable) {
            uses |= NAMED | wm_ptx_marks_of(slice, own, WM_PTX_RESULTS);
        }
    }
    return uses;
}

void wm_guess_params(wm_arena *arena, const wm_ptx_module *ptx, const wm_ptx_function *kernel,
                     wm_declared *params) {
    wm_ptx_slice slice = {wm_arena_claim(arena, kernel->register_count, sizeof(uint64_t)), true};
    while (slice.grown) {
        slice.grown = false;
        for (uint32_t i = kernel->instruction_count; i-- > 0;) {
            follow(&slice, &kernel->instructions[i]);
        }
    }
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        const wm_ptx_variable *variable = &ptx->variables[kernel->params[i]];
        const uint64_t uses = uses_of(&slice, kernel, kernel->params[i]);
        const bool wide = variable->bytes == sizeof(uint64_t) && !variable->array;
        params[i] = (wm_declared){.pointer = wide && uses > NAMED,
                                  .constant = !(uses & WRITTEN),
                                  .unused = wide && uses == 0 && variable->type != WM_PTX_F64};
        params[i].element = params[i].pointer || variable->array ? WM_ELEMENT_COUNT
                            : variable->type == WM_PTX_F32       ? WM_F32
                            : variable->type == WM_PTX_F64       ? WM_F64
                            : variable->bytes < sizeof(uint32_t) ? WM_U8
                                                                 : WM_I32;
    }
}
