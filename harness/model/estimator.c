#include "model/estimator.h"

#include "base/hash.h"
#include "model/estimate.h"
#include "ptx/analysis/steering.h"

#include <string.h>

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
        estimator->profiler.profile.polls |= request->kind == WM_ACCESS_LOAD;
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
    estimator->profiler.weight = estimator->weight * request->weight;
    wm_profiler_hear_request(&estimator->profiler, request);
    (estimator->emulation >= WM_SAMPLE_BLANK ? wm_coverage_hear
                                             : wm_coverage_count)(&estimator->coverage, request);
    if (estimator->box != NULL) {
        wm_box_hear(estimator->box, request);
    }
}

void wm_estimator_hear_block(wm_estimator *estimator, uint64_t steps, uint64_t longest,
                             double weight) {
    estimator->profiler.weight = estimator->weight * weight;
    estimator->steps += steps;
    estimator->block_steps = steps;
    if (estimator->analysis != NULL) {
        wm_profiler_hear_block(&estimator->profiler, steps, longest);
    }
}

void wm_estimator_hear_site(wm_estimator *estimator, const wm_site *site) {
    const wm_ptx_instruction *instruction = site->instruction;
    wm_site_cost *own = &estimator->record->latest.sites[site->index];
    own->instruction = instruction;
    for (size_t i = 0; i < WM_COUNTER_COUNT; i++) {
        own->counts.of[i] +=
            estimator->weight == 1
                ? site->counts.of[i]
                : (uint64_t)llround(estimator->weight * (double)site->counts.of[i]);
    }
    estimator->profiler.weight = estimator->weight;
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
    wm_coverage_excuse(&estimator->coverage, buffer);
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
    estimator->coverage = (wm_coverage){0};
    estimator->notes->coverage = &estimator->coverage;
    for (wm_kernel_record *record = estimator->records;
         record < estimator->records + estimator->record_count; record++) {
        *record = (wm_kernel_record){.latest = record->latest, .scaled = record->scaled};
    }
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

/* A line's time goes to the instruction that leads it. */
static void share_out(const wm_estimator *estimator, wm_arena *work, const wm_line_demand *lines,
                      wm_launch_cost *cost) {
    const wm_code *code = &estimator->analysis->code;
    double *seconds = wm_arena_claim(work, code->line_count, sizeof *seconds);
    wm_share_estimate(&cost->whole.predicted, estimator->card, lines, code->line_count, seconds);
    for (wm_site_cost *site = cost->sites; site < cost->sites + cost->site_count; site++) {
        if (site->instruction != NULL) {
            double *own = &seconds[wm_code_line_of(code, site->instruction->ptx_line)];
            site->seconds = *own;
            *own = 0;
        }
    }
}

static wm_status predict(wm_estimator *estimator, wm_launch_cost *cost, wm_error *error) {
    const wm_code *code = &estimator->analysis->code;
    wm_demand *demand = &estimator->notes->demand;
    wm_arena work = {0};
    wm_line_demand *lines = wm_arena_claim(&work, code->line_count, sizeof *lines);
    wm_status status = wm_demand_of(&work, code, &estimator->profiler.profile, estimator->card,
                                    demand, lines, error);
    if (status == WM_OK) {
        if (estimator->listener.hear != NULL) {
            estimator->listener.hear(estimator->listener.context, code,
                                     &estimator->profiler.profile);
        }
        cost->whole.machine = demand->counts;
        cost->whole.predicted = wm_predict(demand, estimator->card, wm_fitted_overlaps);
        share_out(estimator, &work, lines, cost);
        status = explain(estimator, &work, cost->whole.predicted, error);
    }
    wm_arena_free(&work);
    return status;
}

/* Gives the record its latest cost. */
static wm_status observe(wm_estimator *estimator, const wm_launch *launch, bool estimated,
                         wm_error *error) {
    wm_kernel_record *record = estimator->record;
    wm_launch_cost *cost = &record->latest;
    const bool sampling = estimator->emulation >= WM_SAMPLE_BLANK;
    cost->whole = (wm_cost){0};
    memset(cost->sites, 0, cost->site_count * sizeof *cost->sites);
    record->shape = (wm_shape){0};
    if (estimated) {
        WM_TRY(begin_profile(estimator, &launch->shape, error));
    }
    if (sampling && estimator->analysis == NULL) {
        return WM_FAIL(error, WM_SKIPPED, "%s", estimator->notes->unestimated);
    }
    WM_TRY((sampling ? wm_estimator_sample : wm_estimator_watch)(estimator, launch, error));
    cost->whole.counts = (wm_counts){.of[WM_COUNT_LAUNCHES] = 1};
    for (size_t i = 0; i < cost->site_count; i++) {
        wm_counts_add(&cost->whole.counts, &cost->sites[i].counts);
    }
    record->shape = launch->shape;
    record->estimated = estimator->analysis != NULL;
    return record->estimated ? predict(estimator, cost, error) : WM_OK;
}

uint64_t wm_launch_hash(const wm_launch *launch) {
    const wm_kernel *kernel = launch->kernel;
    uint64_t hash = wm_shape_hash((uintptr_t)kernel, &launch->shape);
    for (uint32_t i = 0; i < kernel->function->param_count; i++) {
        hash = wm_hash_bytes(hash, launch->arguments[i],
                             kernel->module->ptx.variables[kernel->function->params[i]].bytes);
    }
    return hash;
}

wm_launch_cost wm_launch_cost_copy(wm_arena *arena, const wm_launch_cost *cost) {
    wm_launch_cost copy = {cost->whole, .repeatable = cost->repeatable,
                           .touches = wm_touches_copy(arena, &cost->touches)};
    size_t count = 0;
    for (size_t i = 0; i < cost->site_count; i++) {
        count += cost->sites[i].instruction != NULL;
    }
    copy.sites = wm_arena_claim(arena, count, sizeof *copy.sites);
    for (size_t i = 0; i < cost->site_count; i++) {
        if (cost->sites[i].instruction != NULL) {
            copy.sites[copy.site_count++] = cost->sites[i];
        }
    }
    return copy;
}

/* A launch that repeats, after the same launch as before, costs what it did then. */
static wm_status run_sample(wm_estimator *estimator, const wm_launch *launch, wm_launch_cost *cost,
                            wm_error *error) {
    const uint64_t hash = wm_launch_hash(launch);
    uint64_t *place = wm_map_insert_number(&estimator->seen, estimator->arena,
                                           wm_hash_number(hash, estimator->previous));
    estimator->previous = hash;
    if (*place == 0) {
        WM_TRY(observe(estimator, launch, true, error));
        WM_PUSH(estimator->arena, estimator->costs, estimator->cost_count,
                wm_launch_cost_copy(estimator->arena, &estimator->record->latest));
        *place = estimator->cost_count;
    }
    *cost = estimator->costs[*place - 1];
    return WM_OK;
}

static wm_kernel_record *record_of(wm_estimator *estimator, const wm_kernel *kernel) {
    uint64_t *place =
        wm_map_insert_number(&estimator->record_at, estimator->arena, (uintptr_t)kernel);
    if (*place == 0) {
        const uint32_t count = wm_emu_site_count(kernel->handle);
        wm_site_cost *sites = wm_arena_claim(estimator->arena, 2 * (uint64_t)count, sizeof *sites);
        WM_PUSH(estimator->arena, estimator->records, estimator->record_count,
                (wm_kernel_record){.latest = {.sites = sites, count},
                                   .scaled = {.sites = sites + count, count}});
        *place = estimator->record_count;
    }
    return &estimator->records[*place - 1];
}

wm_status wm_estimator_launch(wm_estimator *estimator, const wm_launch *launch, bool measured,
                              wm_launch_cost *cost, wm_error *error) {
    const bool estimated = measured && estimator->emulation != WM_COUNT_ONLY;
    wm_kernel_record *record = estimator->record = record_of(estimator, launch->kernel);
    wm_status status = WM_OK;
    *cost = (wm_launch_cost){0};
    estimator->kernel = launch->kernel;
    estimator->weight = 1;
    estimator->launches++;
    if (estimator->emulation >= WM_SAMPLE_BLANK) {
        status = measured ? run_sample(estimator, launch, cost, error) : WM_OK;
    } else if (wm_estimator_looks_away(estimator, launch, estimated)) {
        status = wm_estimator_run_unwatched(estimator, launch, error);
        *cost = record->scaled;
    } else {
        status = observe(estimator, launch, estimated, error);
        *cost = record->latest;
    }
    estimator->analysis = NULL;
    return status;
}
