/* A user's variant on a device. */
#include "recipe/plan/plan.h"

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

static wm_address address_of(const wm_trial *trial, const wm_own_pointer *pointer) {
    const wm_address bound = ((const loaded_variant *)trial->state)->variables[pointer->buffer];
    return (bound != 0 ? bound : trial->buffers[pointer->buffer]) + pointer->offset;
}

static wm_status place_pointer(wm_trial *trial, const wm_own_pointer *pointer) {
    if (pointer->tensor == NULL) {
        const wm_address address = address_of(trial, pointer);
        memcpy(pointer->place, &address, sizeof address);
        return WM_OK;
    }
    wm_tensor tensor = *pointer->tensor;
    wm_tensor_map map;
    tensor.address = address_of(trial, pointer);
    WM_TRY(wm_trial_tensor_map(trial, &tensor, &map));
    memcpy(pointer->place, &map, sizeof map);
    return WM_OK;
}

wm_status wm_own_setup(wm_trial *trial) {
    const wm_own_plan *plan = trial->problem->state;
    wm_own_variant *variant = &plan->variants[trial->variant - trial->problem->workload->variants];
    if (!variant->usable) {
        return WM_FAIL(trial->error, variant->invalid ? WM_BAD_INPUT : WM_SKIPPED, "%s",
                       variant->refusal != NULL ? variant->refusal : "its \"where\" rules it out");
    }
    if (trial->problem->workload->of_programs) {
        trial->state = &variant->program;
        return WM_OK;
    }
    loaded_variant *loaded = wm_arena_claim(trial->arena, 1, sizeof *loaded);
    WM_NEW(trial->arena, loaded->kernels, variant->launch_count, trial->error);
    WM_NEW(trial->arena, loaded->variables, trial->problem->buffer_count, trial->error);
    loaded->variant = variant;
    trial->state = loaded;
    for (size_t i = 0; i < trial->problem->buffer_count; i++) {
        if (variant->symbols[i] != NULL) {
            WM_TRY(wm_device_find_variable(trial->device, &variant->image,
                                           variant->symbols[i]->name, &loaded->variables[i],
                                           trial->error));
            if (wm_buffer_is_read_only(&trial->problem->buffers[i])) {
                wm_device_protect(trial->device, loaded->variables[i]);
            }
        }
    }
    for (size_t i = 0; i < variant->launch_count; i++) {
        const wm_own_launch *launch = &variant->launches[i];
        if (launch->written == NULL) {
            continue;
        }
        WM_TRY(wm_device_find_kernel(trial->device, &variant->image, launch->function->name,
                                     &loaded->kernels[i], trial->error));
        for (const wm_own_pointer *pointer = launch->pointers;
             pointer < launch->pointers + launch->pointer_count; pointer++) {
            WM_TRY(place_pointer(trial, pointer));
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
            if (launch->written == NULL) {
                const wm_buffer *buffer = &trial->problem->buffers[launch->cleared.buffer];
                WM_TRY(wm_trial_fill(trial, address_of(trial, &launch->cleared), 0,
                                     wm_buffer_bytes(buffer) - launch->cleared.offset));
                continue;
            }
            WM_TRY(wm_device_launch(trial->device, loaded->kernels[i], &launch->shape,
                                    launch->arguments, launch->argument_count, trial->error));
        }
    }
    return WM_OK;
}
