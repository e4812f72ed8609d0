/* Which arrays each register may point into, and so which each instruction reads and writes. */
#include "base/bits.h"
#include "scratchpad/flow.h"

typedef struct {
    wm_flow *flow;
    uint64_t *targets;  /* by register */
    uint64_t addressed; /* by the instruction in hand, in square brackets */
    uint64_t valued;    /* by its other sources */
    bool changed;
} tracer;

void wm_flow_pin(wm_flow *flow, uint64_t arrays, const char *cause,
                 const wm_ptx_instruction *place) {
    arrays &= wm_low_bits(flow->array_count) & ~flow->pinned;
    flow->pinned |= arrays;
    for (; arrays != 0; arrays &= arrays - 1) {
        flow->causes[__builtin_ctzll(arrays)] = cause;
        flow->places[__builtin_ctzll(arrays)] = place;
    }
}

static void read_source(void *context, const wm_ptx_operand *operand, bool written) {
    tracer *state = context;
    uint64_t *set = operand->address ? &state->addressed : &state->valued;
    if (!written && operand->kind == WM_PTX_OPERAND_REGISTER) {
        *set |= state->targets[operand->index];
    } else if (operand->kind == WM_PTX_OPERAND_VARIABLE) {
        *set |= state->flow->set_of[operand->index];
    }
}

static void read_sources(tracer *state, const wm_ptx_instruction *instruction) {
    state->addressed = 0;
    state->valued = 0;
    wm_ptx_visit(instruction, read_source, state);
}

static void write_result(void *context, const wm_ptx_operand *operand, bool written) {
    tracer *state = context;
    if (written && operand->kind == WM_PTX_OPERAND_REGISTER &&
        state->flow->kernel->registers[operand->index].type != WM_PTX_PRED) {
        state->changed |= wm_flow_add(&state->targets[operand->index], state->valued);
    }
}

/* Addresses that are compared must stay different. */
static void note_comparison(wm_flow *flow, uint64_t arrays, const wm_ptx_instruction *place) {
    arrays &= ~WM_FLOW_OTHER;
    if (__builtin_popcountll(arrays) < 2) {
        return;
    }
    flow->comparison = flow->comparison == NULL ? place : flow->comparison;
    for (uint64_t left = arrays; left != 0; left &= left - 1) {
        flow->compared[__builtin_ctzll(left)] |= arrays;
    }
}

/* A matrix load or store of a form that is not known is still a plain, synchronous access. */
static void note_unknown(const tracer *state, const wm_ptx_instruction *instruction,
                         wm_flow_use *use) {
    const uint64_t named = state->addressed | state->valued;
    const wm_ptx_opcode_facts *form = &wm_ptx_opcodes[instruction->form];
    const bool matrix = form->unit == WM_PTX_UNIT_MATRIX_ACCESS;
    if (matrix && form->effect == WM_PTX_EFFECT_LOAD) {
        use->reads = named;
    } else if (matrix && __builtin_popcountll(named) <= 1) {
        use->writes = named;
    } else if (instruction->form == WM_PTX_BRA || instruction->form == WM_PTX_BRX) {
        wm_flow_pin(state->flow, UINT64_MAX, "a branch cannot be followed", instruction);
    } else {
        wm_flow_pin(state->flow, named, "its address reaches an unknown instruction", instruction);
    }
}

static void note_access(const tracer *state, const wm_ptx_instruction *instruction,
                        wm_flow_use *use) {
    const wm_ptx_access *access = &instruction->accesses[0];
    if (access->space == WM_PTX_SHARED || access->space == WM_PTX_GENERIC) {
        use->reads = access->kind == WM_ACCESS_STORE ? 0 : state->addressed;
        use->writes = access->kind == WM_ACCESS_LOAD ? 0 : state->addressed;
    }
    wm_flow_pin(state->flow, state->valued,
                instruction->spaces[0] == WM_PTX_PARAM ? "its address is passed to a function"
                                                       : "its address is stored in memory",
                instruction);
}

static bool is_access(const wm_ptx_instruction *instruction) {
    const wm_ptx_effect effect = wm_ptx_opcodes[instruction->opcode].effect;
    return effect != WM_PTX_EFFECT_NONE && effect != WM_PTX_EFFECT_BULK_COPY;
}

static void note_use(const tracer *state, const wm_ptx_instruction *instruction, wm_flow_use *use) {
    const uint64_t named = state->addressed | state->valued;
    const wm_ptx_opcode opcode = instruction->opcode;
    const wm_ptx_class class = wm_ptx_class_of(instruction);
    if (is_access(instruction)) {
        note_access(state, instruction, use);
    } else if (opcode == WM_PTX_UNKNOWN) {
        note_unknown(state, instruction, use);
    } else if (opcode == WM_PTX_CALL) {
        wm_flow_pin(state->flow, named, "its address is passed to a function", instruction);
    } else if (opcode == WM_PTX_WGMMA || opcode == WM_PTX_MAPA) {
        wm_flow_pin(state->flow, UINT64_MAX, "a wgmma or another block may use it at any time",
                    instruction);
    } else if (class == WM_PTX_CLASS_ASYNC || class == WM_PTX_CLASS_MBARRIER) {
        wm_flow_pin(state->flow, named, "an mbarrier or a bulk copy uses it", instruction);
    } else if (opcode == WM_PTX_SETP || opcode == WM_PTX_SET || opcode == WM_PTX_MATCH) {
        note_comparison(state->flow, named, instruction);
    }
    use->reads &= ~WM_FLOW_OTHER;
    use->writes &= ~WM_FLOW_OTHER;
}

wm_status wm_flow_trace_addresses(wm_flow *flow) {
    const wm_ptx_function *kernel = flow->kernel;
    tracer state = {.flow = flow, .changed = true};
    WM_NEW(flow->arena, state.targets, kernel->register_count, flow->error);
    WM_NEW(flow->arena, flow->uses, kernel->instruction_count, flow->error);
    while (state.changed) {
        state.changed = false;
        for (uint32_t i = 0; i < kernel->instruction_count; i++) {
            read_sources(&state, &kernel->instructions[i]);
            wm_ptx_visit(&kernel->instructions[i], write_result, &state);
        }
    }
    const wm_ptx_instruction *stray = NULL;
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const wm_ptx_instruction *instruction = &kernel->instructions[i];
        read_sources(&state, instruction);
        note_use(&state, instruction, &flow->uses[i]);
        if (stray == NULL && is_access(instruction) && instruction->spaces[0] == WM_PTX_SHARED &&
            state.addressed == 0) {
            stray = instruction;
        }
    }
    if (stray != NULL) {
        wm_flow_pin(flow, UINT64_MAX, "a shared address cannot be traced to its array", stray);
    }
    return WM_OK;
}
