/* Steps that a variant has measured apart from its own run, and their phases. */
#include "workload/timing.h"
#include "workload/workload.h"

#include <math.h>
#include <string.h>

typedef struct {
    wm_trial *trial;
    wm_trial_step step;
} part_work;

static wm_status run_step(void *context, wm_error *error) {
    (void)error;
    const part_work *work = context;
    return work->step(work->trial);
}

wm_status wm_trial_phase(wm_trial *trial, const char *phase) {
    size_t index = 0;
    while (index < trial->phase_count && strcmp(trial->phases[index], phase) != 0) {
        index++;
    }
    if (index == WM_MOST_PHASES) {
        return WM_FAIL(trial->error, WM_FAULT, "a step has more than %d phases", WM_MOST_PHASES);
    }
    trial->phases[index] = phase;
    trial->phase_count += index == trial->phase_count;
    return trial->marks_phases ? wm_device_enter_phase(trial->device, (uint32_t)index, trial->error)
                               : WM_OK;
}

/* `phase` is an index into the samples' phases, or WM_MOST_PHASES for their total. */
static wm_status add_part(wm_trial *trial, const char *name, const wm_sample *samples, size_t count,
                          size_t phase, wm_cost *cost) {
    double seconds[WM_LEAST_ROUNDS];
    for (size_t i = 0; i < count; i++) {
        *cost = phase == WM_MOST_PHASES ? samples[i].total : samples[i].phases[phase];
        seconds[i] = trial->timing->mode == WM_MEASURE_ONCE ? (double)NAN : cost->seconds;
    }
    wm_part part = {.name = name, .seconds = wm_median_interval(seconds, count)};
    cost->seconds = part.seconds.value;
    if (wm_device_can(&trial->device->info, WM_CAN_COUNT)) {
        wm_counts *counts = wm_arena_claim(trial->arena, 1, sizeof *counts);
        *counts = cost->counts;
        part.counts = counts;
        wm_forecast *forecast = NULL;
        WM_TRY(wm_device_forecast(trial->device, trial->arena, cost, trial->problem->params,
                                  &forecast, trial->error));
        part.forecast = forecast;
    }
    WM_PUSH(trial->arena, trial->row->parts, trial->row->part_count, part);
    return WM_OK;
}

static wm_status take_samples(wm_trial *trial, wm_trial_step reset, const wm_work *work,
                              wm_sample *samples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (reset != NULL) {
            WM_TRY(reset(trial));
        }
        WM_TRY(wm_device_measure(trial->device, work, &samples[i], trial->error));
    }
    return WM_OK;
}

wm_status wm_trial_measure(wm_trial *trial, const char *name, wm_trial_step reset,
                           wm_trial_step step, wm_cost *cost) {
    wm_device *device = trial->device;
    const bool timed =
        wm_device_can(&device->info, WM_IS_GPU) && trial->timing->mode != WM_MEASURE_ONCE;
    const size_t count = timed ? WM_LEAST_ROUNDS : 1;
    part_work context = {trial, step};
    wm_work work = {.run = run_step, .context = &context, .mode = WM_MEASURE_ONCE, .repeats = 1};
    wm_sample samples[WM_LEAST_ROUNDS];
    wm_cost total;
    trial->phase_count = 0;
    trial->marks_phases = !timed;
    if (reset != NULL) {
        WM_TRY(reset(trial));
    }
    const uint32_t transfers = device->trace.transfers;
    WM_TRY(take_samples(trial, NULL, &work, samples, 1));
    work.mode = WM_MEASURE_COLD;
    work.unblocked = device->trace.transfers != transfers;
    WM_TRY(take_samples(trial, reset, &work, samples, timed ? count : 0));
    WM_TRY(add_part(trial, wm_arena_format(trial->arena, "%s", name), samples, count,
                    WM_MOST_PHASES, cost != NULL ? cost : &total));
    /* The events between phases take time, so on a GPU the phases have samples of their own. */
    trial->marks_phases = true;
    WM_TRY(take_samples(trial, reset, &work, samples, timed && trial->phase_count > 0 ? count : 0));
    trial->marks_phases = false;
    for (size_t phase = 0; phase < trial->phase_count; phase++) {
        WM_TRY(add_part(trial, wm_arena_format(trial->arena, "%s/%s", name, trial->phases[phase]),
                        samples, count, phase, &total));
    }
    return WM_OK;
}
