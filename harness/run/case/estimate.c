/* A case's estimates. All its rows get them for one size, so that they can be compared. */
#include "result/keys.h"
#include "run/case/session.h"

#include <string.h>

/* The case again, at the GPU's size, on a device of its own that runs samples. */
typedef struct {
    const wm_session *session;
    wm_arena arena;
    wm_device *device;
    wm_job job;
    wm_case problem;
    wm_address *addresses;
    bool *copied; /* by buffer: an input that some run changes */
    wm_row *rows;
    wm_error cause;
} rerun;

/* Makes the row's own copy. */
static wm_status keep_workings(const wm_session *session, wm_workings given, wm_row *row) {
    row->workings = (wm_workings){0};
    for (size_t i = 0; i < given.count && !session->options->without_lines; i++) {
        wm_working own = given.items[i];
        own.kernel = wm_arena_format(session->arena, "%s", own.kernel);
        WM_NEW(session->arena, own.stretches, own.stretch_count, session->error);
        for (size_t k = 0; k < own.stretch_count; k++) {
            own.stretches[k] = given.items[i].stretches[k];
            own.stretches[k].place = wm_arena_format(session->arena, "%s", own.stretches[k].place);
        }
        WM_PUSH(session->arena, row->workings.items, row->workings.count, own);
    }
    return WM_OK;
}

static wm_status forecast(const wm_device *device, wm_arena *arena, const wm_case *problem,
                          const wm_cost *cost, wm_row *row, wm_error *error) {
    wm_forecast *made = NULL;
    WM_TRY(wm_device_forecast(device, arena, cost, problem->params, &made, error));
    if (made != NULL) {
        made->bytes = problem->bytes;
        made->work = problem->work;
    }
    row->forecast = made;
    row->workings = made == NULL ? (wm_workings){0} : device->notes.workings;
    return WM_OK;
}

wm_status wm_session_record_estimate(wm_session *session, wm_row *row, const wm_cost *cost) {
    const char *why = session->device->notes.unestimated;
    wm_machine_counts *counts = NULL;
    if (!session->options->estimates) {
        return WM_OK;
    }
    WM_TRY(forecast(session->device, session->arena, &session->problem, cost, row, session->error));
    if (row->forecast == NULL) {
        row->unestimated =
            wm_arena_format(session->arena, "%s", why != NULL ? why : "it launches nothing");
        return WM_OK;
    }
    WM_NEW(session->arena, counts, 1, session->error);
    *counts = cost->machine;
    row->machine_counts = counts;
    return keep_workings(session, row->workings, row);
}

static bool is_estimated(const wm_row *row) {
    return row->forecast != NULL;
}

static wm_status make_inputs(rerun *state) {
    const wm_session *session = state->session;
    wm_case *problem = &state->problem;
    const bool filled = state->device->settings.emulation == WM_SAMPLE_FILLED;
    uint64_t bytes = 0;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        for (size_t row = 0; row < session->rows->count && i < session->problem.buffer_count;
             row++) {
            state->copied[i] |= wm_buffer_is_input(buffer) && session->attempts[row].changes[i];
        }
        bytes = wm_size_sum(
            bytes, wm_size_product(wm_buffer_bytes(buffer),
                                   (uint64_t)wm_buffer_is_input(buffer) + state->copied[i]));
    }
    const uint64_t limit = WM_LIMIT_SAMPLE_BYTES;
    if (filled && bytes > limit) {
        return WM_FAIL(&state->cause, WM_SKIPPED,
                       "its inputs steer it, and take more than the limit of %g GiB",
                       (double)limit / (double)WM_GIB);
    }
    for (wm_buffer *buffer = problem->buffers; buffer < problem->buffers + problem->buffer_count;
         buffer++) {
        /* Memory costs nothing until it is written. */
        if (wm_buffer_is_input(buffer)) {
            WM_NEED(buffer->initial = wm_arena_take(&state->arena, wm_buffer_bytes(buffer), 1),
                    &state->cause);
        }
        if (wm_buffer_is_output(buffer) && filled) {
            WM_NEED(buffer->expected = wm_arena_take(&state->arena, wm_buffer_bytes(buffer), 1),
                    &state->cause);
        }
    }
    return filled && problem->workload->fill != NULL ? problem->workload->fill(problem) : WM_OK;
}

static wm_status stage(rerun *state) {
    const wm_session *session = state->session;
    const wm_case *problem = &state->problem;
    const wm_case_settings settings = {
        .emulation =
            session->device->notes.dependence == WM_ON_INPUTS ? WM_SAMPLE_FILLED : WM_SAMPLE_BLANK,
        .seed = session->options->seed};
    WM_TRY(wm_device_open(&session->device->info, &state->device, &state->cause));
    WM_TRY(wm_device_begin_case(state->device, &settings, &state->cause));
    WM_TRY(wm_case_plan(&state->job, settings.seed, &state->device->info.card, &state->arena,
                        &state->problem, &state->cause));
    WM_NEW(&state->arena, state->addresses, problem->buffer_count, &state->cause);
    WM_NEW(&state->arena, state->copied, problem->buffer_count, &state->cause);
    WM_TRY(make_inputs(state));
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        if (settings.emulation == WM_SAMPLE_FILLED && wm_buffer_is_input(buffer) &&
            !state->copied[i]) {
            WM_TRY(wm_device_borrow(state->device, buffer->name, buffer->initial,
                                    wm_buffer_bytes(buffer), &state->addresses[i], &state->cause));
        } else {
            WM_TRY(wm_device_allocate(state->device, buffer->name, wm_buffer_bytes(buffer),
                                      &state->addresses[i], &state->cause));
        }
    }
    return WM_OK;
}

static wm_status restore(rerun *state) {
    for (size_t i = 0; i < state->problem.buffer_count; i++) {
        const wm_buffer *buffer = &state->problem.buffers[i];
        if (state->copied[i]) {
            WM_TRY(wm_device_write(state->device, state->addresses[i], buffer->initial,
                                   wm_buffer_bytes(buffer), &state->cause));
        }
    }
    return WM_OK;
}

static wm_status run_trial(void *context, wm_error *error) {
    (void)error;
    wm_trial *trial = context;
    return trial->variant->run(trial);
}

static wm_status sample_trial(rerun *state, wm_trial *trial) {
    const wm_variant *variant = trial->variant;
    const wm_work work = {.run = run_trial, .context = trial, .repeats = 1};
    wm_sample sample;
    WM_TRY(restore(state));
    if (variant->setup != NULL) {
        WM_TRY(variant->setup(trial));
    }
    if (variant->reset != NULL) {
        WM_TRY(variant->reset(trial));
    }
    WM_TRY(wm_device_measure(state->device, &work, &sample, &state->cause));
    WM_TRY(forecast(state->device, &state->arena, &state->problem, &sample.total, trial->row,
                    &state->cause));
    /* A case may branch on data only at sizes that the verified run did not reach. */
    if (state->device->notes.dependence > state->session->device->notes.dependence) {
        return WM_FAIL(&state->cause, WM_SKIPPED,
                       "at that size it is steered by data that a sample lacks");
    }
    return trial->row->forecast != NULL ? WM_OK
                                        : WM_FAIL(&state->cause, WM_SKIPPED, "it launches nothing");
}

/* Whether the whole launch would fail too. A sample runs some blocks twice and most never, so that
 * is known only if nothing steers it but its real inputs. */
static bool is_own_failure(const rerun *state, wm_status status) {
    const wm_estimate_notes *notes = &state->device->notes;
    return status == WM_BAD_INPUT ||
           (status == WM_FAULT && !notes->steers_itself &&
            notes->dependence <= state->session->device->notes.dependence);
}

static wm_status sample_rows(rerun *state) {
    const wm_session *session = state->session;
    if (session->job->workload->of_programs) {
        return WM_FAIL(&state->cause, WM_SKIPPED, "a program cannot be run by a sample of blocks");
    }
    if (session->options->unsampled) {
        return WM_FAIL(&state->cause, WM_SKIPPED,
                       "sampling ended the worker process, or took too long");
    }
    if (session->device->notes.dependence == WM_ON_RESULTS) {
        return WM_FAIL(&state->cause, WM_SKIPPED, "%s, which a sample of blocks would leave wrong",
                       session->device->notes.dependent.text);
    }
    wm_session_begin_step(session, WM_SAMPLING);
    WM_NEW(&state->arena, state->rows, session->rows->count, &state->cause);
    WM_TRY(stage(state));
    for (size_t i = 0; i < session->rows->count; i++) {
        const wm_trial *verified = &session->attempts[i].trial;
        if (!is_estimated(verified->row)) {
            continue;
        }
        wm_trial trial = {.problem = &state->problem,
                          .variant = verified->variant,
                          .device = state->device,
                          .card = verified->card,
                          .buffers = state->addresses,
                          .arena = &state->arena,
                          .error = &state->cause,
                          .row = &state->rows[i],
                          .timing = verified->timing};
        state->rows[i] = wm_row_empty();
        wm_session_begin_step(session, WM_SAMPLING);
        const wm_status status = sample_trial(state, &trial);
        if (trial.state != NULL && trial.variant->teardown != NULL) {
            trial.variant->teardown(&trial);
        }
        if (is_own_failure(state, status)) {
            wm_error_prefix(&state->cause, "at the GPU's size, %s",
                            wm_case_name_with(verified->row, &session->job->full).text);
            const bool untried = status == WM_BAD_INPUT && verified->row->tuned != NULL;
            wm_row_fail(verified->row, session->arena, untried ? WM_SKIPPED : WM_FAULT,
                        state->cause.text);
        } else {
            WM_TRY_AT(status, &state->cause, "%s", trial.variant->name);
        }
    }
    return WM_OK;
}

static void replace(const wm_session *session, const wm_forecast **forecast, wm_forecast with) {
    wm_forecast *kept = wm_arena_claim(session->arena, 1, sizeof *kept);
    *kept = with;
    *forecast = kept;
}

/* The sample's own copy of the parameters ends with it. */
static void keep(const wm_session *session, const wm_forecast **forecast, wm_forecast sampled) {
    sampled.params = &session->job->full;
    replace(session, forecast, sampled);
}

static wm_status adopt(const wm_session *session, const wm_row *sampled, wm_row *row) {
    for (wm_part *part = row->parts; part < row->parts + row->part_count; part++) {
        const wm_part *other = wm_row_part(sampled, part->name);
        if (other != NULL && other->forecast != NULL) {
            keep(session, &part->forecast, *other->forecast);
        }
    }
    WM_TRY(keep_workings(session, sampled->workings, row));
    keep(session, &row->forecast, *sampled->forecast);
    return WM_OK;
}

static wm_status excuse(const wm_session *session, const wm_error *cause, wm_row *row) {
    wm_forecast forecast = *row->forecast;
    forecast.caveat = wm_arena_format(session->arena, "%s", cause->text);
    replace(session, &row->forecast, forecast);
    return WM_OK;
}

wm_status wm_session_estimate(wm_session *session) {
    const wm_job *job = session->job;
    wm_row *rows = session->rows->items;
    bool wanted = false;
    for (size_t i = 0; i < session->rows->count; i++) {
        wanted |= is_estimated(&rows[i]);
    }
    if (!wanted || wm_params_hash(&job->full) == wm_params_hash(&job->params)) {
        return WM_OK;
    }
    rerun state = {.session = session, .job = *job};
    state.job.params = job->full;
    state.job.sampled = true;
    const bool sampled = sample_rows(&state) == WM_OK;
    wm_status status = WM_OK;
    for (size_t i = 0; i < session->rows->count && status == WM_OK; i++) {
        if (is_estimated(&rows[i])) {
            status = sampled ? adopt(session, &state.rows[i], &rows[i])
                             : excuse(session, &state.cause, &rows[i]);
        }
    }
    wm_device_close(state.device);
    wm_arena_free(&state.arena);
    return status;
}
