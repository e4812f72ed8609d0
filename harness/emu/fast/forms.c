/* Which values are uniform or affine. Every variable starts as unknown, and passes over the code
 * only ever make one more general, until none does.
 *
 * The path that is furthest behind always runs, so lanes that branch ahead wait at their target
 * while the code before it runs. A scalar stands for all lanes, so a variable that is written there
 * and is live at that target cannot have one. */
#include "base/hash.h"
#include "base/sizes.h"
#include "emu/fast/translation.h"
#include "emu/handlers.h"

static const wm_form varying = {true, true, 0, WM_NO_TERM};

static const wm_variable *source_of(const wm_translation *made, uint32_t pc, size_t index) {
    return &made->variables[made->steps[pc].in[index]];
}

static bool is_plain_access(const wm_op *op) {
    const wm_ptx_instruction *access = op->source;
    return access->unit == WM_PTX_UNIT_ACCESS && access->accesses[0].kind != WM_ACCESS_ATOMIC;
}

static bool loads_parameter(const wm_emu_kernel *kernel, const wm_op *op) {
    const uint64_t offset = op->displacement - wm_window_base(WM_WINDOW_PARAM);
    return is_plain_access(op) && op->source->writes && op->source->spaces[0] == WM_PTX_PARAM &&
           op->in[0].bits == 0 && wm_is_inside(offset, op->detail, kernel->param_bytes) &&
           offset % op->detail == 0;
}

/* Whether its one result follows from one lane's sources. */
static bool is_pure(const wm_op *op) {
    const wm_ptx_instruction *instruction = op->source;
    const wm_ptx_opcode opcode = instruction->opcode;
    return (wm_ptx_class_of(instruction) == WM_PTX_CLASS_ARITHMETIC ||
            instruction->unit == WM_PTX_UNIT_ADDRESS) &&
           op->run != wm_run_clock && !WM_PTX_HAS(instruction, CC) && opcode != WM_PTX_ADDC &&
           opcode != WM_PTX_SUBC && opcode != WM_PTX_MADC;
}

static uint32_t fixed_result(wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    wm_term term = {WM_TERM_RESULT, op->out[0].bits, .instruction = op->source};
    if (op->out_count != 1 || op->run == wm_run_offset || op->source->opcode == WM_PTX_CVTA ||
        op->source->operands[1].count != 0) {
        return WM_NO_TERM;
    }
    for (uint32_t i = 0; i < op->in_count; i++) {
        term.sources[i] = source_of(made, pc, i)->form.fixed;
        if (term.sources[i] == WM_NO_TERM || op->in[i].negated) {
            return WM_NO_TERM;
        }
    }
    return op->source->opcode == WM_PTX_MOV && op->in[0].bits == op->out[0].bits
               ? term.sources[0]
               : wm_translation_term(made, term);
}

static wm_form form_of_pure(wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    wm_step *step = &made->steps[pc];
    wm_form form = {.known = true, .fixed = fixed_result(made, pc)};
    bool uniform = true;
    bool scalar = true;
    for (uint32_t i = 0; i < op->in_count; i++) {
        uniform &= wm_is_uniform(source_of(made, pc, i));
        scalar &= !source_of(made, pc, i)->form.varying;
    }
    const bool by_term = form.fixed != WM_NO_TERM && op->out[0].bits > 1;
    if (uniform && op->formula == WM_NO_FORMULA && op->run != wm_run_offset) {
        step->means = by_term ? WM_BY_TERM : WM_BY_HELPER;
    } else if (uniform || (scalar && wm_translation_is_linear(made, pc, &form.lanes))) {
        step->means = WM_BY_SCALARS;
    } else if (by_term) {
        step->means = WM_BY_TERM;
        form.lanes = form.fixed;
    } else {
        form.varying = true;
    }
    return form;
}

/* Each lane has local memory of its own, which a generic address may be in. */
static wm_form form_of_result(wm_translation *made, uint32_t pc, uint32_t index) {
    const wm_op *op = &made->kernel->ops[pc];
    const wm_ptx_space space = op->source->spaces[0];
    if (wm_is_guarded(op)) {
        return varying;
    }
    if (is_pure(op)) {
        return form_of_pure(made, pc);
    }
    if (loads_parameter(made->kernel, op)) {
        const uint64_t offset = op->displacement - wm_window_base(WM_WINDOW_PARAM) +
                                index * op->detail / op->source->vector;
        made->steps[pc].means = WM_BY_TERM;
        return (wm_form){
            .known = true,
            .fixed = wm_translation_term(
                made, (wm_term){WM_TERM_PARAMETER, op->out[index].bits, offset, op->source})};
    }
    const bool common = space == WM_PTX_GLOBAL || space == WM_PTX_SHARED || space == WM_PTX_CONST;
    return is_plain_access(op) && common && wm_is_uniform(source_of(made, pc, 0))
               ? (wm_form){.known = true, .fixed = WM_NO_TERM}
               : varying;
}

static bool generalise(wm_variable *variable, wm_form more) {
    const wm_form old = variable->form;
    if (old.known) {
        more.varying |= old.varying || old.lanes != more.lanes;
        more.lanes = more.varying ? 0 : more.lanes;
        more.fixed = old.fixed == more.fixed ? old.fixed : WM_NO_TERM;
    }
    variable->form = more;
    return !old.known || old.varying != more.varying || old.fixed != more.fixed;
}

static bool infer(wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    wm_step *step = &made->steps[pc];
    bool changed = false;
    for (uint32_t i = 0; i < op->in_count; i++) {
        if (!source_of(made, pc, i)->form.known) {
            return false;
        }
    }
    step->means = WM_BY_HELPER;
    for (uint32_t i = 0; i < op->out_count; i++) {
        if (step->out[i] != 0) {
            const wm_form form = form_of_result(made, pc, i);
            step->results[i % WM_VECTOR_ELEMENTS] = form.fixed;
            changed |= generalise(&made->variables[step->out[i]], form);
        }
    }
    return changed;
}

/* Lanes may wait at `target` from the operation `from` on, and in each later turn of a loop that
 * they have left. */
static bool add_wait(wm_translation *made, uint32_t from, uint32_t target) {
    const wm_op *ops = made->kernel->ops;
    wm_step *step = &made->steps[target];
    if (step->queue != 0 && step->waited_from <= from) {
        return false;
    }
    if (step->queue == 0) {
        WM_PUSH(&made->arena, made->queues, made->queue_count, target);
        step->queue = made->queue_count;
    }
    for (uint32_t pc = target; pc-- > from;) {
        from = ops[pc].latch ? (uint32_t)wm_min(from, ops[pc].detail) : from;
    }
    step->waited_from = from;
    for (uint32_t pc = from; pc < target; pc++) {
        for (uint32_t i = 0; i < ops[pc].out_count; i++) {
            const uint32_t variable = made->steps[pc].out[i];
            if (variable != 0 && (step->live[variable / 64] >> variable % 64) & 1) {
                made->steps[pc].overlaps = true;
                made->variables[variable].form = varying;
            }
        }
    }
    return true;
}

/* Even lanes that branch together must wait for those that they would pass. */
static bool find_waits(wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    wm_step *step = &made->steps[pc];
    bool changed = false;
    step->waits |= op->targets != NULL || made->variables[step->guard].form.varying;
    for (uint32_t i = 0; i < made->queue_count; i++) {
        const uint32_t other = made->queues[i];
        step->waits |= made->steps[other].waited_from <= pc && pc < other && other < op->detail;
    }
    for (uint32_t i = 0; step->waits && i < wm_op_target_count(op); i++) {
        changed |= add_wait(made, pc + 1, wm_op_target(op, i));
    }
    return changed;
}

static bool pass(wm_translation *made) {
    bool changed = false;
    for (uint32_t pc = 0; pc < made->kernel->op_count; pc++) {
        const wm_op *op = &made->kernel->ops[pc];
        changed |=
            wm_op_target_count(op) > 0 ? !op->latch && find_waits(made, pc) : infer(made, pc);
    }
    return changed;
}

/* What is read before anything has written it may hold anything. */
static bool give_up_on_unknown(wm_translation *made) {
    bool any = false;
    for (wm_variable *own = made->variables; own < made->variables + made->variable_count; own++) {
        any |= !own->form.known;
        own->form = own->form.known ? own->form : varying;
    }
    return any;
}

/* The compiler leaves a loop as it is if one of its operations has no vector form. Arithmetic on
 * bf16 has one, but so long that a chain of it runs faster an operation at a time. */
static bool has_vector_form(const wm_translation *made, const wm_op *op) {
    if (op->formula == WM_NO_FORMULA) {
        return op->run == wm_run_offset;
    }
    switch (op->source->opcode) {
    case WM_PTX_DIV:
    case WM_PTX_REM:
        return wm_ptx_is_real(op->source->types[0]);
    case WM_PTX_POPC:
    case WM_PTX_CLZ:
    case WM_PTX_BFIND:
    case WM_PTX_LG2:
    case WM_PTX_SIN:
    case WM_PTX_COS:
    case WM_PTX_TANH:
        return false;
    default:
        return op->formula != WM_FORMULA_high_product_64 &&
               (op->source->opcode == WM_PTX_CVT ||
                wm_ptx_element(op->source->types[0]) != WM_PTX_BF16) &&
               !(made->kernel->module->emu->wide && wm_half_handler(op) != NULL);
    }
}

static bool can_aim(const wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    const wm_ptx_space space = op->source->spaces[0];
    bool alike = true;
    for (uint32_t i = 0; i < op->out_count; i++) {
        alike &= made->variables[made->steps[pc].out[i]].form.varying ==
                 made->variables[made->steps[pc].out[0]].form.varying;
    }
    return is_plain_access(op) && !op->source->strong && space != WM_PTX_LOCAL &&
           space != WM_PTX_PARAM && alike && !source_of(made, pc, 0)->form.varying &&
           (op->in[0].bits % 64 == 0 || space == WM_PTX_SHARED) && wm_moves_plainly(op);
}

static wm_means means_of(const wm_translation *made, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    const wm_step *step = &made->steps[pc];
    bool scalar = op->out_count > 0;
    if (op->run == NULL) {
        return WM_BY_BRANCH;
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        scalar &= step->out[i] == 0 || !made->variables[step->out[i]].form.varying;
    }
    switch (op->source->unit) {
    case WM_PTX_UNIT_CONTROL:
    case WM_PTX_UNIT_BARRIER:
    case WM_PTX_UNIT_MBARRIER_WAIT:
    case WM_PTX_UNIT_CLUSTER_BARRIER:
    case WM_PTX_UNIT_GROUP_PRODUCT:
        return WM_BY_INTERPRETER;
    case WM_PTX_UNIT_COLLECTIVE:
    case WM_PTX_UNIT_MATRIX:
    case WM_PTX_UNIT_MATRIX_ACCESS:
        return WM_BY_MEETING;
    default:
        break;
    }
    if (scalar && step->means != WM_BY_HELPER) {
        return step->means;
    }
    if (can_aim(made, pc)) {
        return WM_BY_AIM;
    }
    for (uint32_t i = 0; i < op->out_count; i++) {
        scalar |= step->out[i] != 0 && !made->variables[step->out[i]].form.varying;
    }
    return !scalar && is_pure(op) && !wm_is_guarded(op) && has_vector_form(made, op) ? WM_BY_LANES
                                                                                     : WM_BY_HELPER;
}

/* Accesses of one kind through one register share an aim. */
static void give_aim(wm_translation *made, wm_map *aims, uint32_t pc) {
    const wm_op *op = &made->kernel->ops[pc];
    const uint32_t base = made->steps[pc].in[0];
    const uint64_t key[] = {base,
                            base == 0 ? op->displacement >> WM_ARRAY_SHIFT : 0,
                            op->detail,
                            op->source->vector,
                            op->source->writes,
                            op->source->spaces[0]};
    uint64_t *place = wm_map_insert_number(aims, &made->arena, wm_hash_bytes(0, key, sizeof key));
    *place = *place != 0 ? *place : ++made->aim_count;
    made->steps[pc].aim = (uint32_t)*place - 1;
}

static bool is_in_slots(const wm_translation *made, const uint32_t *variables, uint32_t count) {
    bool all = true;
    for (uint32_t i = 0; i < count; i++) {
        all &= made->variables[variables[i]].form.varying || made->variables[variables[i]].preset;
    }
    return all;
}

static void choose_means(wm_translation *made) {
    const wm_emu_kernel *kernel = made->kernel;
    wm_map aims = {0};
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        const wm_op *op = &kernel->ops[pc];
        wm_step *step = &made->steps[pc];
        step->means = means_of(made, pc);
        /* Lanes of a function also wait where they return to. */
        step->overlaps |= !wm_is_in_kernel(kernel, op);
        step->entry |= step->live != NULL || pc == kernel->routines[op->routine].entry;
        step[1].entry =
            step->means == WM_BY_INTERPRETER || step->means == WM_BY_MEETING ||
            (step->means == WM_BY_HELPER && (op->source->strong || op->run == wm_run_clock ||
                                             op->source->unit == WM_PTX_UNIT_HINT));
        step->in_slots = is_in_slots(made, step->in, op->in_count) &&
                         is_in_slots(made, step->out, op->out_count);
        if (step->means == WM_BY_AIM) {
            give_aim(made, &aims, pc);
        }
    }
}

void wm_translation_find_forms(wm_translation *made) {
    while (pass(made) || give_up_on_unknown(made)) {
    }
    choose_means(made);
    wm_translation_place_terms(made);
}
