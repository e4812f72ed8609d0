/* A kernel's variables, and where they are live. */
#include "base/sizes.h"
#include "emu/fast/translation.h"
#include "emu/handlers.h"
#include "ptx/semantics/warp.h"

typedef struct {
    wm_translation *made;
    uint32_t *held;    /* by word of the register file: the variable that its slot holds now */
    uint32_t *scalars; /* the same: 1 + the index of that slot's scalar */
} namer;

static const wm_form varying = {true, true, 0, WM_NO_TERM};

static uint32_t add_variable(namer *state, wm_slot slot, uint32_t pc) {
    wm_translation *made = state->made;
    const size_t word = slot.offset / sizeof(uint32_t);
    state->scalars[word] = state->scalars[word] != 0 ? state->scalars[word] : ++made->scalar_count;
    slot.negated = false;
    WM_PUSH(&made->arena, made->variables, made->variable_count,
            (wm_variable){slot, .first = pc, .scalar = state->scalars[word] - 1});
    return state->held[word] = made->variable_count - 1;
}

static void add_preset(namer *state, wm_slot slot, wm_form form) {
    const uint32_t index = add_variable(state, slot, 0);
    state->made->variables[index].form = form;
    state->made->variables[index].preset = true;
}

static void add_presets(namer *state) {
    wm_translation *made = state->made;
    const wm_emu_kernel *kernel = made->kernel;
    wm_translation_term(made, (wm_term){WM_TERM_LITERAL, 64});
    add_preset(state, (wm_slot){.offset = WM_FILE_ZERO}, (wm_form){.known = true});
    add_preset(state, (wm_slot){.offset = WM_FILE_FRAME, .bits = 64}, varying);
    for (const wm_preset *own = kernel->literals; own < kernel->literals + kernel->literal_count;
         own++) {
        const wm_term term = {WM_TERM_LITERAL, own->slot.bits, own->value};
        add_preset(state, own->slot,
                   (wm_form){.known = true, .fixed = wm_translation_term(made, term)});
    }
    for (const wm_preset *own = kernel->specials; own < kernel->specials + kernel->special_count;
         own++) {
        const wm_special_scope scope = wm_special_scope_of((wm_ptx_special)own->value);
        const uint32_t term =
            scope == WM_SPECIAL_OF_THREAD || scope == WM_SPECIAL_OF_LAUNCH
                ? wm_translation_term(made, (wm_term){WM_TERM_SPECIAL, 32, own->value})
                : WM_NO_TERM;
        add_preset(state, own->slot,
                   (wm_form){true, false, scope == WM_SPECIAL_OF_THREAD ? term : 0, term});
    }
}

/* Each write to a temporary's slot that no guard holds back starts another variable. */
static uint32_t name(namer *state, wm_slot slot, uint32_t pc, bool overwritten) {
    uint32_t index = state->held[slot.offset / sizeof(uint32_t)];
    if (slot.bits == 0) {
        return 0;
    }
    if (index == 0 || (overwritten && slot.temporary)) {
        index = add_variable(state, slot, pc);
    }
    state->made->variables[index].last = pc;
    return index;
}

static void name_operands(namer *state, uint32_t pc) {
    wm_translation *made = state->made;
    const wm_op *op = &made->kernel->ops[pc];
    wm_step *step = &made->steps[pc];
    step->in = wm_arena_claim(&made->arena, wm_max(op->in_count, WM_LEAST_SLOTS), sizeof *step->in);
    step->out =
        wm_arena_claim(&made->arena, wm_max(op->out_count, WM_LEAST_SLOTS), sizeof *step->out);
    step->guard =
        wm_is_guarded(op) ? name(state, (wm_slot){.offset = op->guard, .bits = 1}, pc, false) : 0;
    for (uint32_t i = 0; i < op->in_count; i++) {
        step->in[i] = name(state, op->in[i], pc, false);
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        step->out[i] = name(state, op->out[i], pc, !wm_is_guarded(op));
    }
}

static bool join(uint64_t *into, const uint64_t *from, size_t words) {
    uint64_t added = 0;
    for (size_t i = 0; i < words; i++) {
        added |= from[i] & ~into[i];
        into[i] |= from[i];
    }
    return added != 0;
}

static void set(uint64_t *live, uint32_t variable, bool value) {
    live[variable / 64] =
        (live[variable / 64] & ~(UINT64_C(1) << variable % 64)) | (uint64_t)value << variable % 64;
}

/* From what is live after an operation to what is before it. */
static void step_back(const wm_translation *made, uint32_t pc, uint64_t *live, size_t words) {
    const wm_op *op = &made->kernel->ops[pc];
    const wm_step *step = &made->steps[pc];
    if (!wm_is_guarded(op) && (op->run == NULL || op->targets != NULL || op->run == wm_run_exit ||
                               op->run == wm_run_return)) {
        memset(live, 0, words * sizeof *live);
    }
    for (uint32_t i = 0; i < wm_op_target_count(op); i++) {
        join(live, made->steps[wm_op_target(op, i)].live, words);
    }
    for (uint32_t i = 0; i < op->out_count && !wm_is_guarded(op); i++) {
        set(live, step->out[i], false);
    }
    for (uint32_t i = 0; i < op->in_count; i++) {
        set(live, step->in[i], true);
    }
    set(live, step->guard, true);
}

static void find_live(wm_translation *made) {
    const wm_emu_kernel *kernel = made->kernel;
    const size_t words = made->variable_count / 64 + 1;
    uint64_t *live = wm_arena_claim(&made->arena, words, sizeof *live);
    for (const wm_op *op = kernel->ops; op < kernel->ops + kernel->op_count; op++) {
        for (uint32_t i = 0; i < wm_op_target_count(op); i++) {
            uint64_t **own = &made->steps[wm_op_target(op, i)].live;
            *own = *own != NULL ? *own : wm_arena_claim(&made->arena, words, sizeof *live);
        }
    }
    for (bool grown = true; grown;) {
        grown = false;
        memset(live, 0, words * sizeof *live);
        for (uint32_t pc = kernel->op_count; pc-- > 0;) {
            step_back(made, pc, live, words);
            grown |= made->steps[pc].live != NULL && join(made->steps[pc].live, live, words);
        }
    }
}

/* Whether a source's NaN shows in the result only as being one, or else as it is. */
static bool tells_nans_apart(const wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    const wm_ptx_instruction *instruction = op->source;
    if (op->formula == WM_NO_FORMULA || op->out_count != 1 ||
        instruction->opcode == WM_PTX_COPYSIGN ||
        (instruction->source_types[0] != WM_PTX_F32 &&
         instruction->source_types[0] != WM_PTX_F64)) {
        return true;
    }
    const bool passes = instruction->opcode == WM_PTX_MOV || instruction->opcode == WM_PTX_SELP ||
                        instruction->opcode == WM_PTX_NEG || instruction->opcode == WM_PTX_ABS;
    return passes && made->variables[made->steps[pc].out[0]].exact;
}

/* A function's registers are also read and written by its callers. */
static void find_exact(wm_translation *made) {
    const wm_emu_kernel *kernel = made->kernel;
    for (wm_variable *own = made->variables; own < made->variables + made->variable_count; own++) {
        if (!own->preset && !wm_is_in_kernel(kernel, &kernel->ops[own->first])) {
            own->form = varying;
            own->exact = true;
        }
    }
    for (bool grown = true; grown;) {
        grown = false;
        for (uint32_t pc = kernel->op_count; pc-- > 0;) {
            for (uint32_t i = 0; i < kernel->ops[pc].in_count && tells_nans_apart(made, pc); i++) {
                grown |= !made->variables[made->steps[pc].in[i]].exact;
                made->variables[made->steps[pc].in[i]].exact = true;
            }
        }
    }
}

void wm_translation_find_variables(wm_translation *made) {
    const wm_emu_kernel *kernel = made->kernel;
    const size_t words = kernel->file_bytes / sizeof(uint32_t);
    namer state = {made, wm_arena_claim(&made->arena, words, sizeof(uint32_t)),
                   wm_arena_claim(&made->arena, words, sizeof(uint32_t))};
    made->steps = wm_arena_claim(&made->arena, kernel->op_count + 1, sizeof *made->steps);
    add_presets(&state);
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        name_operands(&state, pc);
    }
    find_live(made);
    find_exact(made);
}
