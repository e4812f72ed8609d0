#include "model/estimator.h"

#include "base/hash.h"
#include "model/estimate.h"
#include "ptx/analysis/steering.h"

static void depend_on_inputs(const wm_estimator *estimator) {
    estimator->notes->dependence =
        estimator->notes->dependence == WM_ON_NOTHING ? WM_ON_INPUTS : estimator->notes->dependence;
}

static void depend_on_results(const wm_estimator *estimator, const char *cause, uint32_t buffer) {
    if (estimator->notes->dependence != WM_ON_RESULTS) {
        estimator->notes->dependence = WM_ON_RESULTS;
        wm_error_set(&estimator->notes->dependent, "%s \"%s\"", cause,
                     wm_emu_buffer_name(estimator->emu, buffer));
    }
}

static wm_steering steering_of(const wm_analysis *analysis, const wm_ptx_instruction *instruction) {
    return analysis->steering[wm_code_line_of(&analysis->code, instruction->ptx_line)];
}

static void note_steering(wm_estimator *estimator, const wm_emu_request *request) {
    const wm_steering steering = steering_of(estimator->analysis, request->instruction);
    const uint32_t written = estimator->written[request->buffer];
    if (steering == WM_STEERS_NOTHING || request->kind == WM_ACCESS_STORE) {
        return;
    }
    if (written != 0 && written < estimator->launches) {
        depend_on_results(estimator, "a launch is steered by what an earlier one wrote to",
                          request->buffer);
    } else if (written != 0 && request->instruction->strong && steering == WM_STEERS_BRANCH) {
        depend_on_results(estimator, "blocks wait for each other, or share out work, through",
                          request->buffer);
    } else {
        estimator->notes->steers_itself |= written != 0;
        depend_on_inputs(estimator);
    }
}

void wm_estimator_hear_request(wm_estimator *estimator, const wm_emu_request *request) {
    if (request->kind != WM_ACCESS_LOAD && estimator->written[request->buffer] == 0) {
        estimator->written[request->buffer] = estimator->launches;
    }
    if (estimator->analysis == NULL) {
        return;
    }
    note_steering(estimator, request);
    wm_profiler_hear_request(&estimator->profiler, request);
    if (estimator->box != NULL) {
        wm_box_hear(estimator->box, request);
    }
}

void wm_estimator_hear_block(wm_estimator *estimator, uint64_t steps, uint64_t longest) {
    estimator->steps += steps;
    estimator->block_steps = steps;
    if (estimator->analysis != NULL) {
        wm_profiler_hear_block(&estimator->profiler, steps, longest);
    }
}

void wm_estimator_hear_site(wm_estimator *estimator, const wm_site *site) {
    const wm_ptx_instruction *instruction = site->instruction;
    if (estimator->analysis == NULL) {
        return;
    }
    wm_profiler_hear_site(&estimator->profiler, site);
    /* Constant memory makes no requests. */
    if (instruction->accesses[0].kind == WM_ACCESS_LOAD &&
        instruction->accesses[0].space == WM_PTX_CONST &&
        steering_of(estimator->analysis, instruction) != WM_STEERS_NOTHING) {
        depend_on_inputs(estimator);
    }
}

void wm_estimator_hear_write(wm_estimator *estimator, uint64_t to, uint64_t from, uint64_t bytes) {
    const uint32_t buffer = wm_emu_buffer_of(to);
    const uint32_t source = estimator->written[wm_emu_buffer_of(from)];
    if (source != 0 || bytes == wm_emu_buffer_bytes(estimator->emu, buffer)) {
        estimator->written[buffer] = source;
    }
}

wm_status wm_estimator_hear_read(wm_estimator *estimator, uint64_t from, bool measured,
                                 wm_error *error) {
    static const char cause[] = "the host reads back";
    const uint32_t buffer = wm_emu_buffer_of(from);
    if (estimator->emulation >= WM_SAMPLE_BLANK) {
        return WM_FAIL(error, WM_SKIPPED, "%s \"%s\"", cause,
                       wm_emu_buffer_name(estimator->emu, buffer));
    }
    if (measured) {
        depend_on_results(estimator, cause, buffer);
    }
    return WM_OK;
}

void wm_estimator_begin_work(wm_estimator *estimator) {
    estimator->in_l2 = (wm_l2_contents){0};
    estimator->notes->workings = (wm_workings){0};
    estimator->steps = 0;
    estimator->previous = 0;
    estimator->seen = (wm_map){0};
    estimator->costs = NULL;
    estimator->cost_count = 0;
}

static wm_status begin_profile(wm_estimator *estimator, const wm_shape *shape, wm_error *error) {
    const wm_kernel *kernel = estimator->kernel;
    const wm_analysis *analysis = NULL;
    WM_TRY(wm_analyse(estimator->arena, estimator->card->arch, &estimator->analyses, kernel,
                      &analysis, error));
    wm_resources resources = kernel->resources;
    resources.shared_bytes = (double)(kernel->reach.static_shared_bytes + shape->shared_bytes);
    wm_resources_place(&resources, estimator->card, (uint32_t)wm_dim3_volume(shape->block));
    if (analysis->failure != NULL || !(resources.blocks_per_sm >= 1)) {
        estimator->notes->unestimated = analysis->failure != NULL
                                            ? analysis->failure
                                            : "the kernel's occupancy on this card is not known";
        return WM_OK;
    }
    estimator->analysis = analysis;
    const wm_profile profile = {.shape = *shape,
                                .blocks_per_sm = resources.blocks_per_sm,
                                .shared_bytes = resources.shared_bytes,
                                .stack_bytes = resources.stack_bytes,
                                .lines = analysis->lines};
    return wm_profiler_begin(&estimator->profiler, estimator->arena, &analysis->code, profile,
                             error);
}

/* A kernel's working is that of its first launch, until one comes that is clearly longer. */
static wm_status explain(wm_estimator *estimator, wm_arena *work, wm_prediction predicted,
                         wm_error *error) {
    wm_workings *all = &estimator->notes->workings;
    const wm_profile *profile = &estimator->profiler.profile;
    const char *name = wm_emu_kernel_name(estimator->kernel->handle);
    size_t index = 0;
    while (index < all->count && all->items[index].kernel != name) {
        index++;
    }
    if (index == all->count) {
        WM_PUSH(estimator->arena, all->items, all->count, (wm_working){0});
    }
    if (predicted.seconds < WM_TOO_CLOSE * all->items[index].predicted.seconds) {
        return WM_OK;
    }
    all->items[index] =
        (wm_working){name, estimator->notes->demand.blocks, profile->blocks_per_sm, predicted};
    return wm_explain_stretches(estimator->arena, work, &estimator->analysis->code, profile,
                                estimator->card, &all->items[index], error);
}

static wm_status predict(wm_estimator *estimator, wm_cost *cost, wm_error *error) {
    wm_demand *demand = &estimator->notes->demand;
    wm_arena work = {0};
    wm_status status = wm_demand_of(&work, &estimator->analysis->code, &estimator->profiler.profile,
                                    estimator->card, demand, error);
    if (status == WM_OK) {
        cost->machine = demand->counts;
        cost->predicted = wm_predict(demand, estimator->card, wm_fitted_overlaps);
        status = explain(estimator, &work, cost->predicted, error);
    }
    wm_arena_free(&work);
    return status;
}

static wm_status run_whole(wm_estimator *estimator, const wm_shape *shape,
                           const void *const *arguments, bool estimated, wm_cost *cost,
                           wm_error *error) {
    if (estimated) {
        WM_TRY(begin_profile(estimator, shape, error));
    }
    WM_TRY(wm_emu_launch(estimator->kernel->handle, shape, arguments, &cost->counts, error));
    if (estimator->analysis == NULL) {
        return WM_OK;
    }
    wm_profiler_end(&estimator->profiler);
    estimator->profiler.profile.dram_bytes =
        wm_counted_dram_bytes(&estimator->profiler.profile, &cost->counts);
    return predict(estimator, cost, error);
}

static uint64_t hash_launch(const wm_kernel *kernel, const wm_shape *shape,
                            const void *const *arguments) {
    const uint32_t words[] = {shape->grid.x,  shape->grid.y,  shape->grid.z,      shape->block.x,
                              shape->block.y, shape->block.z, shape->shared_bytes};
    uint64_t hash = wm_hash_bytes((uintptr_t)kernel, words, sizeof words);
    for (uint32_t i = 0; i < kernel->function->param_count; i++) {
        hash = wm_hash_bytes(hash, arguments[i],
                             kernel->module->ptx.variables[kernel->function->params[i]].bytes);
    }
    return hash;
}

/* A launch that repeats, after the same launch as before, costs what it did then. */
static wm_status run_sample(wm_estimator *estimator, const wm_shape *shape,
                            const void *const *arguments, wm_cost *cost, wm_error *error) {
    const uint64_t hash = hash_launch(estimator->kernel, shape, arguments);
    uint64_t *place = wm_map_insert_number(&estimator->seen, estimator->arena,
                                           wm_hash_number(hash, estimator->previous));
    estimator->previous = hash;
    if (*place == 0) {
        WM_TRY(begin_profile(estimator, shape, error));
        if (estimator->analysis == NULL) {
            return WM_FAIL(error, WM_SKIPPED, "%s", estimator->notes->unestimated);
        }
        WM_TRY(wm_estimator_sample(estimator, arguments, error));
        WM_TRY(predict(estimator, cost, error));
        WM_PUSH(estimator->arena, estimator->costs, estimator->cost_count, *cost);
        *place = estimator->cost_count;
    }
    *cost = estimator->costs[*place - 1];
    return WM_OK;
}

wm_status wm_estimator_launch(wm_estimator *estimator, const wm_kernel *kernel,
                              const wm_shape *shape, const void *const *arguments, bool measured,
                              wm_cost *cost, wm_error *error) {
    wm_status status = WM_OK;
    estimator->kernel = kernel;
    estimator->launches++;
    if (estimator->emulation < WM_SAMPLE_BLANK) {
        status = run_whole(estimator, shape, arguments,
                           measured && estimator->emulation != WM_COUNT_ONLY, cost, error);
    } else if (measured) {
        status = run_sample(estimator, shape, arguments, cost, error);
    }
    estimator->analysis = NULL;
    return status;
}
