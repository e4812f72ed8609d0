#include "locality/routine.h"

#include <string.h>

const wm_ptx_operand *wm_global_operand(const wm_ptx_instruction *instruction) {
    const wm_ptx_access *access = wm_ptx_global_access(instruction);
    return access == NULL || instruction->opcode == WM_PTX_UNKNOWN ||
                   wm_ptx_class_of(instruction) == WM_PTX_CLASS_OPAQUE
               ? NULL
               : &instruction->operands[access->operand];
}

typedef struct {
    wm_routine *routine;
    wm_arena *arena;
    uint32_t instruction;
    uint64_t *set;
    bool found;
} visit;

/* An instruction that is not understood is taken to write its first operand. */
static bool is_result(const visit *at, const wm_ptx_operand *operand, bool written) {
    const wm_ptx_instruction *instruction = &at->routine->function->instructions[at->instruction];
    if (instruction->opcode != WM_PTX_UNKNOWN) {
        return written;
    }
    const wm_ptx_operand *first = instruction->operands;
    bool inside = operand == first;
    for (uint32_t i = 0; i < first->count; i++) {
        inside |= operand == &first->items[i];
    }
    return inside && !first->address;
}

static uint32_t slot_at(const visit *at, const wm_ptx_operand *operand) {
    return operand->kind == WM_PTX_OPERAND_REGISTER ? at->routine->slot_of[operand->index] : 0;
}

static void want_register(wm_routine *routine, uint32_t index) {
    if (index != WM_PTX_NO_INDEX && routine->slot_of[index] == 0) {
        routine->slots[routine->slot_count].bits =
            wm_ptx_bits(routine->function->registers[index].type);
        routine->slot_of[index] = routine->slot_count++;
    }
}

static void want_source(void *context, const wm_ptx_operand *operand, bool written) {
    if (!written && operand->kind == WM_PTX_OPERAND_REGISTER) {
        want_register(((visit *)context)->routine, operand->index);
    }
}

static void find_wanted_result(void *context, const wm_ptx_operand *operand, bool written) {
    visit *at = context;
    at->found |= slot_at(at, operand) != 0 && is_result(at, operand, written);
}

static void need(visit *at, const wm_ptx_instruction *instruction) {
    wm_routine *routine = at->routine;
    wm_step *step = &routine->steps[at->instruction];
    const bool moves_data =
        instruction->unit == WM_PTX_UNIT_ACCESS && instruction->spaces[0] != WM_PTX_PARAM;
    const wm_ptx_operand *address = wm_global_operand(instruction);
    step->needed = true;
    want_register(routine, instruction->guard);
    if (instruction->unit == WM_PTX_UNIT_MATRIX_ACCESS) {
        for (uint32_t i = 0; step->access != NULL && i < instruction->operand_count; i++) {
            want_source(at, &instruction->operands[i], false);
        }
    } else if (!moves_data) {
        wm_ptx_visit(instruction, want_source, at);
    } else if (step->access != NULL && address != NULL) {
        want_source(at, address, false);
    }
    if (instruction->opcode == WM_PTX_SETP && !wm_ptx_is_real(instruction->types[0])) {
        routine->slots[routine->slot_count] = (wm_tracked){.bits = 64, .is_gap = true};
        step->gap = routine->slot_count++;
    }
}

static void slice(wm_routine *routine) {
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = routine->function->instruction_count; i-- > 0;) {
            const wm_ptx_instruction *instruction = &routine->function->instructions[i];
            if (routine->steps[i].needed) {
                continue;
            }
            visit at = {.routine = routine, .instruction = i};
            wm_ptx_visit(instruction, find_wanted_result, &at);
            if (at.found || routine->steps[i].access != NULL ||
                wm_ptx_class_of(instruction) == WM_PTX_CLASS_CONTROL ||
                (instruction->opcode == WM_PTX_ST && instruction->spaces[0] == WM_PTX_PARAM)) {
                need(&at, instruction);
                grew = true;
            }
        }
    }
}

static void note_writer(void *context, const wm_ptx_operand *operand, bool written) {
    visit *at = context;
    if (slot_at(at, operand) != 0 && is_result(at, operand, written)) {
        wm_tracked *slot = &at->routine->slots[slot_at(at, operand)];
        WM_PUSH(at->arena, slot->writers, slot->writer_count, at->instruction);
    }
}

static void mark(uint64_t *set, uint32_t slot) {
    set[slot / 64] |= UINT64_C(1) << (slot % 64);
}

static void kill_result(void *context, const wm_ptx_operand *operand, bool written) {
    const visit *at = context;
    at->set[slot_at(at, operand) / 64] &= ~((uint64_t)written << (slot_at(at, operand) % 64));
}

static void revive_source(void *context, const wm_ptx_operand *operand, bool written) {
    const visit *at = context;
    mark(at->set, written ? 0 : slot_at(at, operand));
}

/* Turns what is live after a block into what is live before it. */
static void pass_backward(visit *at, const wm_ptx_block *block) {
    const wm_routine *routine = at->routine;
    for (uint32_t i = block->end; i-- > block->first;) {
        const wm_ptx_instruction *instruction = &routine->function->instructions[i];
        if (!routine->steps[i].needed) {
            continue;
        }
        if (instruction->guard == WM_PTX_NO_INDEX) {
            wm_ptx_visit(instruction, kill_result, at);
        } else {
            mark(at->set, routine->slot_of[instruction->guard]);
        }
        wm_ptx_visit(instruction, revive_source, at);
    }
}

static void find_live(wm_routine *routine) {
    const uint64_t words = wm_divide_up(routine->slot_count, 64);
    visit at = {.routine = routine,
                .set = wm_routine_live_set(routine, routine->graph.order_count)};
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t position = routine->graph.order_count; position-- > 0;) {
            const wm_ptx_block *block = wm_routine_block(routine, position);
            uint64_t *before = wm_routine_live_set(routine, position);
            memset(at.set, 0, words * sizeof *at.set);
            for (uint32_t i = 0; i < block->successor_count; i++) {
                const uint64_t *later = wm_routine_live_set(
                    routine, routine->graph.blocks[block->successors[i]].position);
                for (uint64_t word = 0; word < words; word++) {
                    at.set[word] |= later[word];
                }
            }
            pass_backward(&at, block);
            for (uint64_t word = 0; word < words; word++) {
                changed |= (at.set[word] & ~before[word]) != 0;
                before[word] |= at.set[word];
            }
        }
    }
}

/* Each pass of such a block is like the first. It may share its header with a loop round it, whose
 * counter would be lost if the spin were followed. */
static void find_spin(wm_routine *routine, uint32_t position) {
    const wm_ptx_block *block = wm_routine_block(routine, position);
    const wm_ptx_instruction *last = &routine->function->instructions[block->end - 1];
    bool spins = last->opcode == WM_PTX_BRA && last->operands[0].index == block->first;
    for (uint32_t slot = 1; spins && slot < routine->slot_count; slot++) {
        const wm_tracked *own = &routine->slots[slot];
        for (size_t i = 0; i < own->writer_count && wm_routine_is_live(routine, position, slot);
             i++) {
            spins &= own->writers[i] < block->first || own->writers[i] >= block->end;
        }
    }
    routine->steps[block->end - 1].spins = spins;
    for (uint32_t i = block->first; spins && i < block->end; i++) {
        if (routine->steps[i].access != NULL) {
            routine->steps[i].access->conditional = true;
        }
    }
}

/* These reach only shared memory, even by a generic address. */
static bool moves_tiles(const wm_ptx_instruction *instruction) {
    return instruction->form == WM_PTX_LDMATRIX || instruction->form == WM_PTX_STMATRIX;
}

wm_status wm_routine_build(wm_arena *arena, const wm_ptx_function *function, wm_routine *routine,
                           wm_error *error) {
    *routine = (wm_routine){.function = function, .slot_count = 1};
    WM_TRY(wm_ptx_graph_build(arena, function, &routine->graph, error));
    WM_NEW(arena, routine->steps, function->instruction_count, error);
    WM_NEW(arena, routine->slot_of, function->register_count + 1, error);
    WM_NEW(arena, routine->slots,
           (uint64_t)function->register_count + function->instruction_count + 1, error);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const wm_ptx_instruction *instruction = &function->instructions[i];
        const wm_ptx_access *access = wm_ptx_global_access(instruction);
        if (access != NULL && !moves_tiles(instruction)) {
            WM_NEW(arena, routine->steps[i].access, 1, error);
            *routine->steps[i].access =
                (wm_locality_access){.instruction = instruction, .kind = access->kind};
        }
    }
    slice(routine);
    visit at = {.routine = routine, .arena = arena};
    for (; at.instruction < function->instruction_count; at.instruction++) {
        wm_ptx_visit(&function->instructions[at.instruction], note_writer, &at);
    }
    const uint64_t positions = routine->graph.order_count;
    WM_NEW(arena, routine->live, (positions + 1) * wm_divide_up(routine->slot_count, 64), error);
    WM_NEW(arena, routine->values, routine->slot_count, error);
    WM_NEW(arena, routine->waiting, positions, error);
    WM_NEW(arena, routine->snapshots, positions, error);
    find_live(routine);
    for (uint32_t position = 0; position < positions; position++) {
        find_spin(routine, position);
    }
    return WM_OK;
}
