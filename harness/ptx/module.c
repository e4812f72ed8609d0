#include "ptx/module.h"

#include "base/bits.h"
#include "base/sizes.h"

#include <string.h>

const wm_ptx_access *wm_ptx_global_access(const wm_ptx_instruction *instruction) {
    for (size_t i = 0; i < WM_COUNT(instruction->accesses); i++) {
        const wm_ptx_access *access = &instruction->accesses[i];
        if (access->kind != WM_ACCESS_NONE &&
            (access->space == WM_PTX_GLOBAL || (access->space == WM_PTX_GENERIC && i == 0))) {
            return access;
        }
    }
    return NULL;
}

const wm_ptx_function *wm_ptx_find_kernel(const wm_ptx_module *module, const char *name) {
    for (uint32_t i = 0; i < module->function_count; i++) {
        const wm_ptx_function *function = &module->functions[i];
        if (function->kernel && function->defined && strcmp(function->name, name) == 0) {
            return function;
        }
    }
    return NULL;
}

uint64_t wm_ptx_literal(const wm_ptx_operand *operand, wm_ptx_type type) {
    const uint64_t value = operand->value;
    if (operand->kind == WM_PTX_OPERAND_F64 && type == WM_PTX_F32) {
        return wm_bits_of_f32((float)wm_f64_of(value));
    }
    if (operand->kind == WM_PTX_OPERAND_F32 && type == WM_PTX_F64) {
        return wm_bits_of_f64((double)wm_f32_of(value));
    }
    return type == WM_PTX_PRED ? value != 0 : value & wm_low_bits(wm_ptx_bits(type));
}

void wm_ptx_visit(const wm_ptx_instruction *instruction, wm_ptx_visitor visit, void *context) {
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const wm_ptx_operand *operand = &instruction->operands[i];
        const bool written = i == 0 && instruction->writes && !operand->address;
        if (operand->kind != WM_PTX_OPERAND_LIST && operand->kind != WM_PTX_OPERAND_PAIR) {
            visit(context, operand, written);
        }
        for (uint32_t item = 0; item < operand->count; item++) {
            if (written && instruction->opcode == WM_PTX_WGMMA) {
                visit(context, &operand->items[item], false);
            }
            visit(context, &operand->items[item], written);
        }
    }
}
