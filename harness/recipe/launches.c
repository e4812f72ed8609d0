/* A user's variant: prepared for a card, and run. */
#include "recipe/plan.h"

#include <inttypes.h>
#include <string.h>

enum {

    MOST_REPEATS = 1000000
};

static wm_status prepare_variant(wm_case *problem, const wm_card *card,
                                 const wm_recipe_variant *written, wm_own_variant *variant) {
    wm_error *error = problem->error;
    if (written->flaw != NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s", written->flaw);
    }
    variant->repeat = 1;
    variant->launch_count = written->launch_count;
    if (written->repeat.kind != WM_VALUE_ABSENT) {
        WM_TRY_AT(wm_value_whole(&written->repeat, problem->params, 1, MOST_REPEATS,
                                 &variant->repeat, error),
                  error, "repeat");
    }
    WM_NEW(problem->arena, variant->symbols, problem->buffer_count, error);
    WM_NEW(problem->arena, variant->launches, variant->launch_count, error);
    for (size_t i = 0; i < variant->launch_count; i++) {
        wm_own_launch *launch = &variant->launches[i];
        launch->written = &written->launches[i];
        WM_TRY_AT(wm_value_text(problem->arena, &launch->written->kernel, problem->params,
                                &launch->name, error),
                  error, "kernel");
    }
    WM_TRY(wm_own_build(problem, card, written, variant));
    for (size_t i = 0; i < variant->launch_count; i++) {
        const wm_status status = wm_own_bind(problem, &variant->ptx, &variant->launches[i]);
        if (status != WM_OK && written->listed) {
            wm_error_prefix(error, "launches[%zu]", i);
        }
        WM_TRY(status);
    }
    return WM_OK;
}

/* A variant with a source of its own may take the buffer as an argument instead. */
static wm_status check_symbol(const wm_case *problem, const wm_own_plan *plan, size_t index) {
    const wm_buffer *buffer = &problem->buffers[index];
    bool found = false;
    for (size_t i = 0; i < problem->workload->variant_count; i++) {
        const wm_ptx_variable *variable = plan->variants[i].symbols[index];
        found |= variable != NULL;
        if (variable != NULL && variable->bytes < wm_buffer_bytes(buffer)) {
            return WM_FAIL(problem->error, WM_BAD_INPUT,
                           "the buffer has %" PRIu64 " bytes, and %s only %" PRIu64,
                           wm_buffer_bytes(buffer), plan->buffers[index].symbol, variable->bytes);
        }
    }
    return found ? WM_OK
                 : WM_FAIL(problem->error, WM_BAD_INPUT,
                           "no source has a __constant__ or __device__ variable \"%s\"",
                           plan->buffers[index].symbol);
}

wm_status wm_own_check(wm_case *problem, const wm_card *card) {

    wm_own_plan *plan = problem->state;
    for (size_t i = 0; i < problem->workload->variant_count; i++) {
        WM_TRY_AT(
            prepare_variant(problem, card, &wm_recipe_of(problem)->variants[i], &plan->variants[i]),
            problem->error, "variants[%zu] (%s)", i, problem->workload->variants[i].name);
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        if (plan->buffers[i].symbol != NULL) {
            WM_TRY_AT(check_symbol(problem, plan, i), problem->error, "buffers.%s.symbol",
                      problem->buffers[i].name);
        }
    }
    return WM_OK;
}

/* A trial's state. */
typedef struct {
    const wm_own_variant *variant;
    wm_kernel **kernels;   /* by launch */
    wm_address *variables; /* by buffer; 0 for one that is not bound */
} loaded_variant;

static wm_status copy_symbols(wm_trial *trial, bool inward) {
    const loaded_variant *loaded = trial->state;
    for (size_t i = 0; i < trial->problem->buffer_count; i++) {
        const wm_buffer *buffer = &trial->problem->buffers[i];
        if (loaded->variables[i] != 0 && (inward || buffer->role != WM_ROLE_IN)) {
            WM_TRY(wm_trial_copy(trial, inward ? loaded->variables[i] : trial->buffers[i],
                                 inward ? trial->buffers[i] : loaded->variables[i],
                                 wm_buffer_bytes(buffer)));
        }
    }
    return WM_OK;
}

wm_status wm_own_load_symbols(wm_trial *trial) {
    return copy_symbols(trial, true);
}

wm_status wm_own_fetch_symbols(wm_trial *trial) {
    return copy_symbols(trial, false);
}

/* A counter that a kernel leaves changed would make its later runs do other work. */
static wm_status keep_variables(wm_trial *trial, const wm_own_variant *variant) {
    for (const wm_ptx_variable *variable = variant->ptx.variables;
         variable < variant->ptx.variables + variant->ptx.variable_count; variable++) {
        wm_address address = 0;
        if (variable->space != WM_PTX_GLOBAL || variable->external || variable->bytes == 0) {
            continue;
        }
        const wm_status status = wm_device_find_variable(trial->device, &variant->image,
                                                         variable->name, &address, trial->error);
        /* ptxas drops a variable that nothing uses, and the probes are gone. */
        if (status != WM_BAD_INPUT) {
            WM_TRY(status);
            WM_TRY(wm_trial_keep(trial, variable->name, address, variable->bytes));
        }
    }
    return WM_OK;
}

static wm_status warn(wm_trial *trial, const char *warning) {
    return warning == NULL ? WM_OK
                           : wm_row_add_warning(trial->row, trial->arena, warning, trial->error);
}

wm_status wm_own_setup(wm_trial *trial) {
    const wm_own_plan *plan = trial->problem->state;
    const wm_own_variant *variant =
        &plan->variants[trial->variant - trial->problem->workload->variants];
    loaded_variant *loaded = NULL;
    WM_NEW(trial->arena, loaded, 1, trial->error);
    WM_NEW(trial->arena, loaded->kernels, variant->launch_count, trial->error);
    WM_NEW(trial->arena, loaded->variables, trial->problem->buffer_count, trial->error);
    loaded->variant = variant;
    trial->state = loaded;
    for (size_t i = 0; i < trial->problem->buffer_count; i++) {
        WM_TRY(warn(trial, plan->buffers[i].warning));
        if (variant->symbols[i] != NULL) {
            WM_TRY(wm_device_find_variable(trial->device, &variant->image,
                                           variant->symbols[i]->name, &loaded->variables[i],
                                           trial->error));
        }
    }
    for (size_t i = 0; i < variant->launch_count; i++) {
        const wm_own_launch *launch = &variant->launches[i];
        WM_TRY(warn(trial, launch->warning));
        WM_TRY(wm_device_find_kernel(trial->device, &variant->image, launch->function->name,
                                     &loaded->kernels[i], trial->error));
        for (const wm_own_pointer *pointer = launch->pointers;
             pointer < launch->pointers + launch->pointer_count; pointer++) {
            const wm_address bound = loaded->variables[pointer->buffer];
            memcpy(pointer->place, bound != 0 ? &bound : &trial->buffers[pointer->buffer],
                   sizeof bound);
        }
    }
    WM_TRY(keep_variables(trial, variant));
    return wm_own_load_symbols(trial);
}

wm_status wm_own_run(wm_trial *trial) {
    const loaded_variant *loaded = trial->state;
    const wm_own_variant *variant = loaded->variant;
    for (uint64_t round = 0; round < variant->repeat; round++) {
        for (size_t i = 0; i < variant->launch_count; i++) {
            const wm_own_launch *launch = &variant->launches[i];
            WM_TRY(wm_device_launch(trial->device, loaded->kernels[i], &launch->shape,
                                    launch->arguments, launch->argument_count, trial->error));
        }
    }
    return WM_OK;
}
