/* What a kernel's accesses are for, from where their values and addresses flow. The order of the
 * instructions plays no part, so each answer errs towards "it may". */
#include "base/sizes.h"
#include "emu/decode/decoder.h"

#include <string.h>

enum {
    MOST_PASSES = 32, /* compiled code settles in about as many as its loops nest */
    DECIDES_LOOP = 1,
    IS_COMPARAND = 2
};

typedef struct {
    const wm_ptx_function *function;
    uint64_t *marks; /* by register */
    uint64_t carried;
    bool results; /* which operands a visit is for */
    bool grown;
} flow;

static void collect(void *context, const wm_ptx_operand *operand, bool written) {
    flow *state = context;
    if (operand->kind == WM_PTX_OPERAND_REGISTER && written == state->results) {
        state->carried |= state->marks[operand->index];
    }
}

static void spread(void *context, const wm_ptx_operand *operand, bool written) {
    flow *state = context;
    if (operand->kind == WM_PTX_OPERAND_REGISTER && written == state->results) {
        state->grown |= (state->carried & ~state->marks[operand->index]) != 0;
        state->marks[operand->index] |= state->carried;
    }
}

static uint64_t marks_of(flow *state, const wm_ptx_instruction *instruction, bool results) {
    state->carried = 0;
    state->results = results;
    wm_ptx_visit(instruction, collect, state);
    return state->carried;
}

static void mark(flow *state, const wm_ptx_instruction *instruction, bool results, uint64_t marks) {
    state->carried = marks;
    state->results = results;
    wm_ptx_visit(instruction, spread, state);
}

static uint64_t marks_in(const flow *state, const wm_ptx_operand *operand) {
    return operand->kind == WM_PTX_OPERAND_REGISTER ? state->marks[operand->index] : 0;
}

/* The words of the kernel's parameters that a result may be a pointer from. */
static uint64_t origins_of(flow *state, const wm_op *op) {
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
    return computed && instruction->operands[1].count == 0 ? marks_of(state, instruction, false)
                                                           : WM_ANY_PARAMETER;
}

static uint64_t find_written_parameters(flow *state, const wm_op *ops, size_t count) {
    uint64_t written = 0;
    state->grown = true;
    for (uint32_t pass = 0; state->grown && pass < MOST_PASSES; pass++) {
        state->grown = false;
        for (const wm_op *op = ops; op < ops + count; op++) {
            if (op->source == NULL) {
                continue;
            }
            if (op->out[0].bits == 64 || op->out[1].bits == 64) {
                mark(state, op->source, true, origins_of(state, op));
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
static void trace_uses(flow *state, wm_op *ops, size_t count, size_t first_pc) {
    size_t loop_start = count;
    for (size_t i = count; i-- > 0;) {
        const wm_ptx_instruction *instruction = ops[i].source;
        loop_start = ops[i].latch ? wm_min(loop_start, ops[i].detail - first_pc) : loop_start;
        if (instruction == NULL) {
            continue;
        }
        const uint64_t wanted = IS_COMPARAND | (i >= loop_start ? DECIDES_LOOP : 0);
        const uint64_t uses = marks_of(state, instruction, true) & wanted;
        if (instruction->unit != WM_PTX_UNIT_ACCESS) {
            mark(state, instruction, false, uses);
        } else {
            ops[i].polls = instruction->strong && (uses & DECIDES_LOOP);
            ops[i].guesses = instruction->opcode == WM_PTX_LD && (uses & IS_COMPARAND);
        }
        state->results = false;
        if (instruction->opcode == WM_PTX_ATOM && WM_PTX_HAS(instruction, CAS)) {
            state->carried = IS_COMPARAND;
            spread(state, &instruction->operands[2], false);
        } else if (instruction->unit == WM_PTX_UNIT_CONTROL &&
                   instruction->guard != WM_PTX_NO_INDEX) {
            state->carried = wanted & DECIDES_LOOP;
            spread(state,
                   &(wm_ptx_operand){.kind = WM_PTX_OPERAND_REGISTER, .index = instruction->guard},
                   false);
        }
    }
}

/* The compiler puts a loop's first turn before it, and that is a poll too. */
static wm_status find_peeled_polls(wm_decoder *decoder, wm_op *ops, size_t count) {
    wm_map lines = {0};
    for (size_t i = count; i-- > 0;) {
        const wm_ptx_instruction *instruction = ops[i].source;
        if (instruction != NULL && instruction->strong &&
            instruction->accesses[0].kind != WM_ACCESS_STORE) {
            uint64_t *polls =
                wm_map_insert_number(&lines, &decoder->scratch, instruction->location.line);
            WM_NEED(polls, decoder->error);
            *polls |= ops[i].polls;
            ops[i].polls = *polls != 0;
        }
    }
    return WM_OK;
}

wm_status wm_decoder_find_intent(wm_decoder *decoder) {
    wm_emu_kernel *kernel = decoder->kernel;
    const size_t first = kernel->routines[decoder->function].entry;
    const size_t count = kernel->op_count - first;
    flow state = {.function = &decoder->ptx->functions[decoder->function]};
    WM_NEW(&decoder->scratch, state.marks, state.function->register_count, decoder->error);
    kernel->written_parameters |= find_written_parameters(&state, kernel->ops + first, count);
    memset(state.marks, 0, state.function->register_count * sizeof *state.marks);
    state.grown = true;
    for (uint32_t pass = 0; state.grown && pass < MOST_PASSES; pass++) {
        state.grown = false;
        trace_uses(&state, kernel->ops + first, count, first);
    }
    return find_peeled_polls(decoder, kernel->ops + first, count);
}
