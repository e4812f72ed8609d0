/* Runs a variant's host side on the recorder, then walks the launches that it made. */
#include "locality/profile.h"

#include "locality/expression.h"
#include "locality/programs.h"
#include "locality/walk.h"
#include "ptx/symbol.h"

#include <sys/mman.h>

typedef struct {
    wm_recorder *recorder;
    wm_arena *arena;
    wm_case problem;
    wm_address *buffers;
    void *zeros; /* stands for every input, in case a variant's setup reads one */
    uint64_t zero_bytes;
    uint64_t budget;
    const wm_input_log *input;
    wm_error *error;
} profiler;

/* An access with a generic address is listed only if it was seen to reach global memory. */
static void list_accesses(profiler *own, const wm_recorded_launch *first, const wm_routine *routine,
                          wm_locality_kernel *kernel) {
    for (uint32_t i = 0; routine->function != NULL && i < routine->function->instruction_count;
         i++) {
        wm_locality_access *access = routine->steps[i].access;
        if (access != NULL && (access->instruction->spaces[0] != WM_PTX_GENERIC ||
                               access->sums.requests + access->sums.unknown_requests > 0)) {
            access->address =
                wm_address_expression(own->recorder, first, routine, access->instruction);
            WM_PUSH(own->arena, kernel->accesses, kernel->access_count, access);
        }
    }
}

/* `first` is the kernel's first launch. */
static wm_status profile_kernel(profiler *own, const wm_recorded_launch *first,
                                wm_locality_kernel *kernel) {
    const wm_recorder *recorder = own->recorder;
    const wm_ptx_module *module = &first->kernel->module->ptx;
    wm_routine *routines = NULL;
    wm_walk *walk = NULL;
    wm_symbol symbol;
    WM_TRY(wm_symbol_read(own->arena, first->kernel->function->name, &symbol, own->error));
    *kernel = (wm_locality_kernel){.name = symbol.name, .shape = first->shape};
    WM_NEW(own->arena, routines, module->function_count, own->error);
    WM_NEW(own->arena, walk, 1, own->error);
    for (uint32_t i = 0; i < module->function_count; i++) {
        const bool reached = first->kernel->reach.functions[i] && module->functions[i].defined;
        if (reached) {
            WM_TRY(wm_routine_build(own->arena, &module->functions[i], &routines[i], own->error));
        }
    }
    for (const wm_recorded_launch *launch = first;
         launch < recorder->launches + recorder->launch_count; launch++) {
        if (launch->kernel == first->kernel) {
            *walk = (wm_walk){
                .launch = launch, .routines = routines, .kernel = kernel, .arena = own->arena};
            wm_walk_launch(walk, &recorder->device.info.card, own->budget / recorder->launch_count);
            kernel->launches += launch->repeats;
            kernel->rough |= walk->rough;
        }
    }
    for (uint32_t i = 0; i < module->function_count; i++) {
        list_accesses(own, first, &routines[i], kernel);
    }
    return WM_OK;
}

wm_status wm_locality_of_launches(wm_recorder *recorder, uint64_t budget, wm_locality_row *row,
                                  wm_error *error) {
    profiler own = {recorder, &recorder->device.arena, .budget = budget, .error = error};
    row->rough =
        (recorder->merged ? WM_ROUGH_LAUNCHES : 0) | (recorder->read_back ? WM_ROUGH_READ_BACK : 0);
    for (size_t i = 0; i < recorder->launch_count; i++) {
        size_t first = 0;
        while (recorder->launches[first].kernel != recorder->launches[i].kernel) {
            first++;
        }
        if (first == i) {
            wm_locality_kernel kernel;
            WM_TRY(profile_kernel(&own, &recorder->launches[i], &kernel));
            WM_PUSH(own.arena, row->kernels, row->kernel_count, kernel);
            row->rough |= kernel.rough;
        }
    }
    return WM_OK;
}

static wm_status profile_variant(profiler *own, const wm_variant *variant, wm_locality_row *row) {
    wm_recorder *recorder = own->recorder;
    const wm_card *card = &recorder->device.info.card;
    const wm_timing timing = {.mode = WM_MEASURE_ONCE};
    wm_row unused = wm_row_empty();
    wm_trial trial = {.problem = &own->problem,
                      .variant = variant,
                      .device = &recorder->device,
                      .card = card,
                      .arena = own->arena,
                      .error = own->error,
                      .row = &unused,
                      .buffers = own->buffers,
                      .timing = &timing};
    if (variant->least_arch > card->arch) {
        return WM_FAIL(own->error, WM_SKIPPED, "needs sm_%u, and %s is sm_%u", variant->least_arch,
                       card->name, card->arch);
    }
    if (variant->setup != NULL) {
        WM_TRY_AT(variant->setup(&trial), own->error, "setup");
    }
    if (variant->reset != NULL) {
        WM_TRY_AT(variant->reset(&trial), own->error, "reset");
    }
    wm_recorder_forget_launches(recorder);
    const wm_status status = own->problem.workload->of_programs
                                 ? wm_record_program(recorder, trial.state, own->input, own->error)
                                 : variant->run(&trial);
    if (!recorder->read_back || recorder->launch_count <= 0) {
        WM_TRY(status);
    }
    return wm_locality_of_launches(recorder, own->budget, row, own->error);
}

static wm_status stage(profiler *own, const wm_job *job, uint64_t seed) {
    wm_device *device = &own->recorder->device;
    wm_case *problem = &own->problem;
    WM_TRY(wm_device_begin_case(device, &(wm_case_settings){.seed = seed}, own->error));
    WM_TRY(wm_case_plan(job, seed, &device->info.card, own->arena, problem, own->error));
    WM_NEW(own->arena, own->buffers, problem->buffer_count, own->error);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const uint64_t bytes = wm_buffer_bytes(&problem->buffers[i]);
        WM_TRY(wm_device_allocate(device, problem->buffers[i].name, bytes, &own->buffers[i],
                                  own->error));
        own->zero_bytes = wm_max(own->zero_bytes, bytes);
    }
    /* Pages that can only be read take no memory. */
    own->zeros =
        mmap(NULL, own->zero_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (own->zeros == MAP_FAILED) {
        return WM_FAIL(own->error, WM_SKIPPED, "too large: the host has too few addresses");
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        problem->buffers[i].initial = problem->buffers[i].expected = own->zeros;
    }
    return WM_OK;
}

static wm_status profile_variants(profiler *own, const wm_job *job, uint64_t seed,
                                  wm_locality_case *profile) {
    WM_NEW(own->arena, profile->rows, job->workload->variant_count, own->error);
    const wm_status staged = stage(own, job, seed);
    for (size_t i = 0; i < job->workload->variant_count; i++) {
        const wm_variant *variant = &job->workload->variants[i];
        if (!wm_variant_set_has(&job->variants, i)) {
            continue;
        }
        wm_locality_row *row = &profile->rows[profile->count++];
        *row = (wm_locality_row){
            .job = job, .variant = variant->name, .device = own->recorder->device.info.id};
        row->status = staged != WM_OK ? staged : profile_variant(own, variant, row);
        if (row->status == WM_ENVIRONMENT) {
            return row->status;
        }
        if (row->status != WM_OK) {
            row->kernel_count = 0;
            row->reason = wm_arena_format(own->arena, "%s", own->error->text);
        }
    }
    return WM_OK;
}

wm_status wm_locality_profile(const wm_job *job, const wm_device_info *device, uint64_t seed,
                              uint64_t budget, const wm_input_log *input, wm_locality_case *profile,
                              wm_error *error) {
    profiler own = {
        .zeros = MAP_FAILED, .zero_bytes = 1, .budget = budget, .input = input, .error = error};
    *profile = (wm_locality_case){0};
    WM_TRY(wm_recorder_open(device, &own.recorder, error));
    profile->recorder = &own.recorder->device;
    own.arena = &profile->recorder->arena;
    const wm_status status = profile_variants(&own, job, seed, profile);
    if (own.zeros != MAP_FAILED) {
        munmap(own.zeros, own.zero_bytes);
    }
    return status;
}

void wm_locality_free(wm_locality_case *profile) {
    wm_device_close(profile->recorder);
    *profile = (wm_locality_case){0};
}
