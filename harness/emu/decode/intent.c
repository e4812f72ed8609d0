/* What a kernel's accesses are for, from where their values and addresses flow. The order of the
 * instructions plays no part, so each answer errs towards "it may". */
#include "base/sizes.h"
#include "emu/decode/decoder.h"
#include "ptx/analysis/slice.h"

#include <string.h>

enum {
    MOST_PASSES = 32, /* compiled code settles in about as many as its loops nest */
    DECIDES_LOOP = 1,
    IS_COMPARAND = 2
};

static uint64_t marks_in(const wm_ptx_slice *state, const wm_ptx_operand *operand) {
    return operand->kind == WM_PTX_OPERAND_REGISTER ? state->marks[operand->index] : 0;
}

/* The words of the kernel's parameters that a result may be a pointer from. */
static uint64_t origins_of(wm_ptx_slice *state, const wm_op *op) {
    const wm_ptx_instruction *instruction = op->source;
    const wm_ptx_opcode opcode = instruction->opcode;
    if (opcode == WM_PTX_LD && instruction->spaces[0] == WM_PTX_PARAM && op->in[0].bits == 0) {
        const uint64_t offset = op->displacement - wm_window_base(WM_WINDOW_PARAM);
        return instruction->vector == 1 ? wm_parameter_bit(offset) : WM_ANY_PARAMETER;
    }
    if (opcode == WM_PTX_MUL || opcode == WM_PTX_SHL || opcode == WM_PTX_CVT) {
        return 0;
    }
    if (opcode == WM_PTX_MAD) {
        return marks_in(state, &instruction->operands[3]);
    }
    const bool computed =
        wm_ptx_class_of(instruction) == WM_PTX_CLASS_ARITHMETIC || opcode == WM_PTX_CVTA;
    return computed && instruction->operands[1].count == 0
               ? wm_ptx_marks_of(state, instruction, WM_PTX_SOURCES)
               : WM_ANY_PARAMETER;
}

static uint64_t find_written_parameters(wm_ptx_slice *state, const wm_op *ops, size_t count) {
    uint64_t written = 0;
    state->grown = true;
    for (uint32_t pass = 0; state->grown && pass < MOST_PASSES; pass++) {
        state->grown = false;
        for (const wm_op *op = ops; op < ops + count; op++) {
            if (op->source == NULL) {
                continue;
            }
            if (op->out[0].bits == 64 || op->out[1].bits == 64) {
                wm_ptx_mark(state, op->source, WM_PTX_RESULTS, origins_of(state, op));
            }
            const wm_ptx_access *access = wm_ptx_global_access(op->source);
            if (access != NULL && access->kind != WM_ACCESS_LOAD) {
                written |= op->source->opcode == WM_PTX_CP_TENSOR
                               ? WM_ANY_PARAMETER
                               : marks_in(state, &op->source->operands[access->operand]);
            }
        }
    }
    return state->grown ? WM_ANY_PARAMETER : written;
}

/* One pass from the end, which carries the use of each result back to its sources. */
static void trace_uses(wm_ptx_slice *state, wm_op *ops, size_t count, size_t first_pc) {
    size_t loop_start = count;
    for (size_t i = count; i-- > 0;) {
        const wm_ptx_instruction *instruction = ops[i].source;
        loop_start = ops[i].latch ? wm_min(loop_start, ops[i].detail - first_pc) : loop_start;
        if (instruction == NULL) {
            continue;
        }
        const uint64_t wanted = IS_COMPARAND | (i >= loop_start ? DECIDES_LOOP : 0);
        const uint64_t uses = wm_ptx_marks_of(state, instruction, WM_PTX_RESULTS) & wanted;
        if (instruction->unit != WM_PTX_UNIT_ACCESS) {
            wm_ptx_mark(state, instruction, WM_PTX_SOURCES, uses);
        } else {
            ops[i].polls = instruction->strong && (uses & DECIDES_LOOP);
            ops[i].guesses = instruction->opcode == WM_PTX_LD && (uses & IS_COMPARAND);
        }
        if (instruction->opcode == WM_PTX_ATOM && WM_PTX_HAS(instruction, CAS) &&
            instruction->operands[2].kind == WM_PTX_OPERAND_REGISTER) {
            wm_ptx_mark_register(state, instruction->operands[2].index, IS_COMPARAND);
        } else if (instruction->unit == WM_PTX_UNIT_CONTROL) {
            wm_ptx_mark_register(state, instruction->guard, wanted & DECIDES_LOOP);
        }
    }
}

/* The compiler puts a loop's first turn before it, and that is a poll too. */
static void find_peeled_polls(wm_decoder *decoder, wm_op *ops, size_t count) {
    wm_map lines = {0};
    for (size_t i = count; i-- > 0;) {
        const wm_ptx_instruction *instruction = ops[i].source;
        if (instruction != NULL && instruction->strong &&
            instruction->accesses[0].kind != WM_ACCESS_STORE) {
            uint64_t *polls =
                wm_map_insert_number(&lines, &decoder->scratch, instruction->location.line);
            *polls |= ops[i].polls;
            ops[i].polls = *polls != 0;
        }
    }
}

wm_status wm_decoder_find_intent(wm_decoder *decoder) {
    wm_emu_kernel *kernel = decoder->kernel;
    const size_t first = kernel->routines[decoder->function].entry;
    const size_t count = kernel->op_count - first;
    const uint32_t registers = decoder->ptx->functions[decoder->function].register_count;
    wm_ptx_slice state = {0};
    WM_NEW(&decoder->scratch, state.marks, registers, decoder->error);
    kernel->written_parameters |= find_written_parameters(&state, kernel->ops + first, count);
    memset(state.marks, 0, registers * sizeof *state.marks);
    state.grown = true;
    for (uint32_t pass = 0; state.grown && pass < MOST_PASSES; pass++) {
        state.grown = false;
        trace_uses(&state, kernel->ops + first, count, first);
    }
    find_peeled_polls(decoder, kernel->ops + first, count);
    return WM_OK;
}
