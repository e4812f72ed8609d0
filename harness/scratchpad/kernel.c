#include "scratchpad/kernel.h"

#include "base/sizes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A name is mangled as its length and its letters. An array inside a function follows an E, and may
 * be followed by a number that tells it from others of its name. */
static const char *source_name(const char *symbol) {
    const char *name = symbol;
    for (const char *next = symbol; strncmp(symbol, "_ZZ", 3) == 0 && *next != '\0'; next++) {
        char *start = NULL;
        if (next[0] != 'E' || !isdigit((unsigned char)next[1])) {
            continue;
        }
        const size_t letters = strtoul(next + 1, &start, 10);
        if (letters > 0 && letters <= strlen(start) &&
            start[letters + strspn(start + letters, "_0123456789")] == '\0') {
            name = start;
        }
    }
    return name;
}

static void mark_variable(void *context, const wm_ptx_operand *operand, bool written) {
    (void)written;
    if (operand->kind == WM_PTX_OPERAND_VARIABLE) {
        ((bool *)context)[operand->index] = true;
    }
}

/* The variables that the kernel reaches through a function or an initialiser, which other kernels
 * may use too. */
static wm_status find_named_elsewhere(const wm_flow *flow, bool **named) {
    const wm_ptx_module *module = flow->module;
    WM_NEW(flow->arena, *named, module->variable_count, flow->error);
    for (uint32_t f = 0; f < module->function_count; f++) {
        const wm_ptx_function *function = &module->functions[f];
        const bool called = flow->reach.functions[f] && function != flow->kernel;
        for (uint32_t i = 0; called && i < function->instruction_count; i++) {
            wm_ptx_visit(&function->instructions[i], mark_variable, *named);
        }
    }
    for (uint32_t v = 0; v < module->variable_count; v++) {
        for (size_t i = 0; i < module->variables[v].relocation_count; i++) {
            mark_variable(*named, &module->variables[v].relocations[i].target, false);
        }
    }
    return WM_OK;
}

static wm_status add_note(wm_kernel_plan *plan, const char *note) {
    WM_PUSH(plan->flow.arena, plan->notes, plan->note_count, note);
    return WM_OK;
}

static void add_array(wm_kernel_plan *plan, uint32_t index) {
    const wm_flow *flow = &plan->flow;
    const wm_ptx_variable *variable = &flow->module->variables[index];
    const wm_plan_buffer buffer = {.name = source_name(variable->name),
                                   .size = variable->bytes,
                                   .alignment = variable->alignment};
    uint32_t count = plan->plan.count;
    WM_PUSH(flow->arena, plan->variables, count, index);
    WM_PUSH(flow->arena, plan->plan.buffers, plan->plan.count, buffer);
}

static bool is_static_array(const wm_flow *flow, uint32_t index) {
    const wm_ptx_variable *variable = &flow->module->variables[index];
    return flow->reach.variables[index] && variable->space == WM_PTX_SHARED &&
           !variable->external && variable->bytes > 0;
}

static wm_status find_arrays(wm_kernel_plan *plan) {
    wm_flow *flow = &plan->flow;
    const wm_ptx_module *module = flow->module;
    const bool debug = strstr(module->text, ".debug_info") != NULL;
    bool *elsewhere = NULL;
    WM_TRY(find_named_elsewhere(flow, &elsewhere));
    WM_NEW(flow->arena, flow->set_of, module->variable_count, flow->error);
    for (uint32_t i = 0; i < module->variable_count; i++) {
        if (is_static_array(flow, i) && !debug && !elsewhere[i] &&
            flow->array_count < WM_PLAN_MOST_NODES) {
            flow->set_of[i] = UINT64_C(1) << flow->array_count++;
            add_array(plan, i);
        } else if (flow->reach.variables[i] && module->variables[i].space == WM_PTX_SHARED) {
            flow->set_of[i] = WM_FLOW_OTHER;
            plan->dynamic |= module->variables[i].external;
        }
    }
    for (uint32_t i = 0; i < module->variable_count; i++) {
        if (is_static_array(flow, i) && flow->set_of[i] == WM_FLOW_OTHER) {
            add_array(plan, i);
            const char *cause = debug          ? "debugging information (-G) names it"
                                : elsewhere[i] ? "a called function names it"
                                               : "the pass follows only the first 63 arrays";
            WM_TRY(add_note(plan,
                            wm_arena_format(flow->arena, "%s keeps its own storage: %s",
                                            plan->plan.buffers[plan->plan.count - 1].name, cause)));
        }
    }
    return WM_OK;
}

static wm_status add_placed_note(wm_kernel_plan *plan, const wm_ptx_instruction *place,
                                 const char *text) {
    return add_note(plan, wm_arena_format(plan->flow.arena, "%s:%u: %s", place->location.file,
                                          place->location.line, text));
}

static wm_status explain(wm_kernel_plan *plan) {
    const wm_flow *flow = &plan->flow;
    for (uint32_t i = 0; i < flow->array_count; i++) {
        if (flow->causes[i] != NULL) {
            WM_TRY(add_placed_note(plan, flow->places[i],
                                   wm_arena_format(flow->arena, "%s is live throughout: %s (%s)",
                                                   plan->plan.buffers[i].name, flow->causes[i],
                                                   flow->places[i]->mnemonic)));
        }
    }
    if (flow->comparison != NULL) {
        WM_TRY(
            add_placed_note(plan, flow->comparison,
                            "addresses of different arrays may be compared, so they stay apart"));
    }
    if (flow->doubt != NULL && flow->array_count > 1) {
        WM_TRY(add_placed_note(plan, flow->doubt,
                               "from here on, threads may wait at different barriers, so the "
                               "arrays that are still in use stay apart"));
    }
    return plan->dynamic ? add_note(plan, "dynamic shared memory is left as it is, and not counted")
                         : WM_OK;
}

wm_status wm_kernel_plan_analyse(wm_arena *arena, const wm_ptx_module *module,
                                 const wm_ptx_function *kernel, wm_kernel_plan *plan,
                                 wm_error *error) {
    *plan = (wm_kernel_plan){
        .flow = {.arena = arena, .error = error, .module = module, .kernel = kernel},
        .plan = {.name = kernel->name, .graph = plan->graph}};
    wm_flow *flow = &plan->flow;
    WM_TRY(wm_ptx_reach_from(arena, module, kernel, &flow->reach, error));
    WM_TRY_AT(wm_ptx_graph_build(arena, kernel, &flow->graph, error), error, "%s", module->name);
    WM_TRY(find_arrays(plan));
    WM_TRY(wm_flow_split_registers(flow));
    WM_TRY(wm_flow_trace_addresses(flow));
    WM_TRY(wm_flow_follow_copies(flow));
    WM_TRY(wm_flow_find_cuts(flow));
    WM_TRY(wm_flow_find_live(flow));
    return explain(plan);
}

/* The arrays that keep their declarations are live throughout, and follow the arena. */
static void append_unmoved(wm_kernel_plan *plan, wm_plan shared) {
    wm_plan *all = &plan->plan;
    plan->arena_bytes = shared.bytes_after;
    shared.count = all->count;
    *all = shared;
    for (uint32_t i = plan->flow.array_count; i < all->count; i++) {
        wm_plan_buffer *buffer = &all->buffers[i];
        for (uint32_t other = 0; i < WM_PLAN_MOST_NODES && other < i; other++) {
            plan->graph[other] |= UINT64_C(1) << i;
            plan->graph[i] |= UINT64_C(1) << other;
        }
        buffer->lower = 0;
        buffer->upper = plan->region_count;
        buffer->offset = wm_round_up(all->bytes_after, buffer->alignment);
        all->bytes_after = buffer->offset + buffer->size;
        all->bytes_before = wm_round_up(all->bytes_before, buffer->alignment) + buffer->size;
        all->lower_bound += buffer->size;
        all->optimal = all->bytes_after == all->lower_bound;
    }
}

wm_status wm_kernel_plan_solve(wm_kernel_plan *plan, wm_planner planner, uint64_t steps,
                               wm_error *error) {
    const wm_flow *flow = &plan->flow;
    uint64_t *recent = NULL;
    WM_NEW(flow->arena, recent, flow->kernel->instruction_count, error);
    wm_flow_interfere(flow, recent, plan->graph);
    wm_flow_date(flow, plan->plan.buffers, &plan->region_count);
    wm_plan shared = plan->plan;
    shared.count = flow->array_count;
    WM_TRY(wm_plan_solve(&shared, planner, steps, error));
    append_unmoved(plan, shared);
    if (!wm_kernel_plan_gains(plan)) {
        wm_plan_separate(&plan->plan);
    }
    return WM_OK;
}

wm_status wm_kernel_plans_make(wm_arena *arena, const wm_ptx_module *module, wm_planner planner,
                               uint64_t steps, wm_kernel_plans *plans, wm_error *error) {
    *plans = (wm_kernel_plans){0};
    WM_NEW(arena, plans->items, module->function_count, error);
    for (uint32_t i = 0; i < module->function_count; i++) {
        const wm_ptx_function *function = &module->functions[i];
        if (function->kernel && function->defined) {
            wm_kernel_plan *plan = &plans->items[plans->count++];
            WM_TRY(wm_kernel_plan_analyse(arena, module, function, plan, error));
            WM_TRY(wm_kernel_plan_solve(plan, planner, steps, error));
        }
    }
    return WM_OK;
}
