/* The runs of a variant: verified, sampled, and verified again. */

#include "run/case/session.h"
#include "workload/verify.h"

#include <inttypes.h>
#include <string.h>

#define LEAST_GAIN_BY_REUSE 1.02

enum {
    FIRST_POISON = 0xa5,
    SECOND_POISON = 0x5a,
    REUSE_SAMPLES = 7
};

static wm_status run_entrant(void *context, wm_error *error) {
    (void)error;
    wm_trial *trial = context;
    return trial->variant->run(trial);
}

static wm_work work_of(wm_attempt *attempt, wm_measure_mode mode, uint32_t repeats) {
    return (wm_work){.run = run_entrant,
                     .context = &attempt->trial,
                     .mode = mode,
                     .repeats = repeats,
                     .unblocked = attempt->transfers};
}

static bool is_on_host(const wm_session *session) {
    return !wm_session_can(session, WM_CAN_LAUNCH);
}

static wm_status poison_outputs(wm_session *session, uint8_t pattern) {
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        if (buffer->role == WM_ROLE_OUT) {
            wm_poison(buffer, pattern, session->actual[i]);
            if (!is_on_host(session)) {
                WM_TRY(wm_device_write(session->device, session->addresses[i], session->actual[i],
                                       wm_buffer_bytes(buffer), session->error));
                WM_TRY(wm_device_undefine(session->device, session->addresses[i], session->error));
            }
        }
    }
    return WM_OK;
}

/* The same with one byte for each buffer, which a device does by itself. */
static wm_status poison_quickly(wm_session *session) {
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        const uint8_t byte = wm_poison_byte(buffer, FIRST_POISON);
        if (buffer->role == WM_ROLE_OUT && !is_on_host(session)) {
            WM_TRY(wm_device_fill(session->device, session->addresses[i], byte,
                                  wm_buffer_bytes(buffer), session->error));
        } else if (buffer->role == WM_ROLE_OUT) {
            memset(session->actual[i], byte, wm_buffer_bytes(buffer));
        }
    }
    return WM_OK;
}

static wm_status fetch_outputs(wm_session *session, const wm_trial *trial) {
    for (size_t i = 0; i < session->problem.buffer_count && !is_on_host(session); i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        if (wm_buffer_is_output(buffer)) {
            wm_device_check_output(session->device, session->addresses[i]);
            WM_TRY(wm_device_read(session->device, session->actual[i], session->addresses[i],
                                  wm_buffer_bytes(buffer), session->error));
            if (trial->variant->normalise != NULL) {
                trial->variant->normalise(trial, i, session->actual[i]);
            }
        }
    }
    return WM_OK;
}

/* Leaves the outputs in session->actual. */
static wm_status run_once(wm_session *session, wm_attempt *attempt, uint8_t pattern) {
    wm_device *device = session->device;
    wm_trial *trial = &attempt->trial;
    WM_TRY(poison_outputs(session, pattern));
    WM_TRY(wm_session_restore(session, attempt));
    wm_device_clear_trace(device);
    wm_work work = work_of(attempt, WM_MEASURE_ONCE, 1);
    work.profiled = session->options->timing.mode == WM_MEASURE_ONCE;
    wm_sample sample;
    wm_session_spoil(session, NULL);
    WM_TRY(wm_device_measure(device, &work, &sample, session->error));
    attempt->transfers = device->trace.transfers > 0;
    WM_TRY(wm_session_record_trace(session, attempt, &sample));
    if (trial->variant->finish != NULL) {
        WM_TRY(trial->variant->finish(trial));
    }

    WM_TRY(wm_session_find_changes(session, attempt));
    return fetch_outputs(session, trial);
}

/* With no reference and no file, the first variant's output becomes the expected one. An integer
 * that still equals the poison may be its true value, so a second run with another poison tells. */
static wm_status adopt_outputs(wm_session *session, wm_attempt *attempt) {
    wm_case *problem = &session->problem;
    bool doubtful = false;
    wm_error unused;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        if (wm_buffer_is_output(buffer) && buffer->checked_against == NULL) {
            memcpy(buffer->expected, session->actual[i], wm_buffer_bytes(buffer));
            doubtful |= buffer->role == WM_ROLE_OUT &&
                        wm_verify_written(buffer, buffer->expected, FIRST_POISON, buffer->expected,
                                          FIRST_POISON, &unused) != WM_OK;
        }
    }
    if (doubtful) {
        WM_TRY(run_once(session, attempt, SECOND_POISON));
    }
    for (size_t i = 0; i < problem->buffer_count && doubtful; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        if (buffer->role == WM_ROLE_OUT && buffer->checked_against == NULL) {
            WM_TRY(wm_verify_written(buffer, buffer->expected, FIRST_POISON, session->actual[i],
                                     SECOND_POISON, session->error));
            memcpy(buffer->expected, session->actual[i], wm_buffer_bytes(buffer));
        }
    }
    return WM_OK;
}

/* Of an output that nothing is expected of. */
static void check_nans(wm_session *session, wm_row *row, size_t index) {
    const wm_case *problem = &session->problem;
    const wm_output *output = &session->outputs[index];
    const uint64_t count = wm_output_count_nans(output, session->actual[index]);
    wm_error message;
    if (count == 0) {
        return;
    }
    wm_error_set(&message,
                 "%" PRIu64 " of %" PRIu64
                 " elements of \"%s\" are NaN, and no reference or file expects that",
                 count, output->count, output->name);
    for (size_t i = 0; i < problem->buffer_count; i++) {
        if (problem->buffers[i].unchosen) {
            wm_error_append(&message,
                            "; \"%s\" has no \"fill\", so give it one that suits the kernel",
                            problem->buffers[i].name);
            break;
        }
    }
    wm_session_find(
        session, row,
        (wm_finding){wm_check_names[WM_CHECK_NAN], .message = message.text, .text = output->name},
        true);
}

static bool lists_check(const wm_findings *list, const char *check) {
    bool listed = false;
    for (size_t i = 0; i < list->count; i++) {
        listed |= strcmp(list->items[i].check, check) == 0;
    }
    return listed;
}

/* The emulator names the store. Elsewhere, and for a fill, there is only the change to go by. */
static void check_inputs(wm_session *session, const wm_attempt *attempt) {
    const char *check = wm_check_names[WM_CHECK_INPUT_WRITTEN];
    wm_row *row = attempt->trial.row;
    if (lists_check(&row->findings, check) || lists_check(&row->tolerated, check)) {
        return;
    }
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        if (attempt->changes[i] && wm_buffer_is_read_only(buffer)) {
            wm_error message;
            wm_error_set(&message, "the run changes " WM_WRITTEN_INPUT, buffer->name);
            wm_session_find(session, row,
                            (wm_finding){check, .message = message.text, .text = buffer->name},
                            true);
        }
    }
}

/* The row gets its digests even if an output is wrong, and the first that is gives the message. */
static wm_status check_outputs(wm_session *session, wm_row *row) {
    wm_status verdict = WM_OK;
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        wm_digest digest;
        wm_error cause;
        if (!wm_buffer_is_output(buffer)) {
            continue;
        }
        if (buffer->checked_against == NULL) {
            session->outputs[i] = wm_output_of(buffer);
            check_nans(session, row, i);
        }
        WM_TRY(wm_digest_make(session->arena, &session->outputs[i], session->actual[i],
                              session->problem.workload->reference == NULL, &digest,
                              session->error));
        WM_TRY(wm_session_dump(session, row, i, &digest));
        if (wm_verify(buffer, &session->outputs[i], session->actual[i], &digest.worst_error,
                      &cause) != WM_OK &&
            verdict == WM_OK) {
            verdict = WM_FAIL(session->error, WM_WRONG, "%s", cause.text);
        }
        digest.worst_error = buffer->checked_against == NULL ? (double)NAN : digest.worst_error;
        WM_PUSH(session->arena, row->outputs, row->output_count, digest);
        /* The row names its weakest check. */
        const bool weaker = row->output_count == 1 || buffer->checked_against == NULL ||
                            !wm_row_lacks_reference(row);
        row->checked_against = weaker ? buffer->checked_against : row->checked_against;
    }
    return verdict;
}

static void note_weakness(wm_session *session, wm_row *row) {
    wm_error why = {"no buffer is \"out\" or \"inout\", so nothing is compared"};
    bool weak = row->output_count == 0;
    for (size_t i = 0; i < session->problem.buffer_count && !weak; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        weak = wm_buffer_is_output(buffer) && wm_verify_is_weak(buffer, &session->outputs[i], &why);
    }
    const char *text = NULL;
    if (weak) {
        text = wm_arena_format(session->arena, "%s", why.text);
    }
    wm_session_note_weakness(session, row, text);
}

wm_status wm_session_attempt(wm_session *session, wm_attempt *attempt) {
    wm_trial *trial = &attempt->trial;
    const wm_variant *variant = trial->variant;
    const wm_workload *workload = session->problem.workload;
    if (variant->least_arch > trial->card->arch) {
        return WM_FAIL(session->error, WM_SKIPPED, "needs sm_%u, and %s is sm_%u",
                       variant->least_arch, trial->card->name, trial->card->arch);
    }
    WM_TRY(wm_session_restore(session, NULL));
    if (variant->setup != NULL) {
        const wm_status status = variant->setup(trial);
        if (status != WM_OK) {
            wm_session_spoil(session, NULL);
            return status;
        }
    }
    WM_TRY(wm_session_note_variables(session, attempt));
    WM_TRY(run_once(session, attempt, FIRST_POISON));
    WM_TRY(wm_session_collect_findings(session, trial->row));
    check_inputs(session, attempt);
    WM_TRY(adopt_outputs(session, attempt));
    WM_TRY(check_outputs(session, trial->row));
    for (size_t i = 0; i < session->problem.buffer_count && trial->row->findings.count == 0; i++) {
        wm_buffer *buffer = &session->problem.buffers[i];
        buffer->checked_against =
            buffer->checked_against == NULL ? "baseline" : buffer->checked_against;
    }
    note_weakness(session, trial->row);
    trial->row->verified_at = trial->row->output_count > 0 ? &trial->row->params : NULL;
    return workload->describe == NULL
               ? WM_OK
               : workload->describe(trial, (const void *const *)session->actual);
}

static wm_status take_sample(wm_session *session, wm_attempt *attempt, wm_measure_mode mode,
                             uint32_t repeats, double *seconds) {
    const wm_work work = work_of(attempt, mode, repeats);
    wm_sample sample;
    wm_session_begin_step(session, (int32_t)(attempt - session->attempts));
    WM_TRY(wm_session_restore(session, attempt));
    wm_session_spoil(session, attempt->changes);
    WM_TRY(wm_device_measure(session->device, &work, &sample, session->error));
    *seconds = sample.total.seconds;
    if (sample.released_early) {
        wm_row_add_flag(attempt->trial.row, session->arena, "released_early");
    }
    return WM_OK;
}

wm_status wm_session_sample(wm_session *session, wm_attempt *attempt, uint32_t repeats,
                            double *seconds) {
    const wm_measure_mode mode = session->options->timing.mode;
    if (mode == WM_MEASURE_COLD || attempt->reads_outputs) {
        WM_TRY(poison_quickly(session));
    }
    return take_sample(session, attempt, mode, repeats, seconds);
}

/* Both kinds of sample are cold, so only what the outputs hold sets them apart. */
wm_status wm_session_try_reuse(wm_session *session, wm_attempt *attempt) {
    double reusing[REUSE_SAMPLES];
    double least_poisoned = HUGE_VAL;
    for (size_t i = 0; i < REUSE_SAMPLES; i++) {
        double poisoned = 0;
        WM_TRY(poison_quickly(session));
        WM_TRY(take_sample(session, attempt, WM_MEASURE_COLD, 1, &poisoned));
        WM_TRY(take_sample(session, attempt, WM_MEASURE_COLD, 1, &reusing[i]));
        least_poisoned = fmin(least_poisoned, poisoned);
    }
    attempt->reads_outputs =
        least_poisoned > LEAST_GAIN_BY_REUSE * wm_median_interval(reusing, REUSE_SAMPLES).value;
    return WM_OK;
}

wm_status wm_session_verify_again(wm_session *session, wm_attempt *attempt) {
    static const wm_timing untimed = {.mode = WM_MEASURE_ONCE};
    double unused = 0;
    WM_TRY(poison_quickly(session));
    WM_TRY(take_sample(session, attempt, session->options->timing.mode,
                       attempt->trial.row->time.batch, &unused));
    /* The row already has what `finish` adds to it. */
    wm_row spare = wm_row_empty();
    wm_trial trial = attempt->trial;
    trial.row = &spare;
    trial.timing = &untimed;
    if (trial.variant->finish != NULL) {
        WM_TRY(trial.variant->finish(&trial));
    }
    WM_TRY(fetch_outputs(session, &trial));
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        /* A row with findings was no baseline, so what is expected now may not be its own. */
        if (wm_buffer_is_output(buffer) && (attempt->trial.row->findings.count == 0 ||
                                            !wm_row_lacks_reference(attempt->trial.row))) {
            WM_TRY_AT(wm_verify(buffer, &session->outputs[i], session->actual[i], &unused,
                                session->error),
                      session->error, "right on its first run, and wrong after it was timed");
        }
    }
    return WM_OK;
}
