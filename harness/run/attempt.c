/* One verified run of a variant. */
#include "base/file.h"
#include "base/hash.h"
#include "run/session.h"
#include "run/verify.h"

#include <ctype.h>
#include <string.h>

enum {
    FIRST_POISON = 0xa5,
    SECOND_POISON = 0x5a
};

static wm_status run_entrant(void *context, wm_error *error) {
    (void)error;
    wm_trial *trial = context;
    return trial->variant->run(trial);
}

wm_work wm_session_work(wm_entrant *entrant, wm_measure_mode mode, uint32_t repeats) {
    return (wm_work){.run = run_entrant,
                     .context = &entrant->trial,
                     .mode = mode,
                     .repeats = repeats,
                     .unblocked = entrant->transfers};
}

static bool is_on_host(const wm_session *session) {
    return session->device->info.kind == WM_DEVICE_HOST;
}

static wm_status poison_outputs(wm_session *session, uint8_t pattern) {
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        if (buffer->role == WM_ROLE_OUT) {
            wm_poison(buffer, pattern, session->actual[i]);
            WM_TRY(is_on_host(session)
                       ? WM_OK
                       : wm_device_write(session->device, session->addresses[i], session->actual[i],
                                         wm_buffer_bytes(buffer), session->error));
        }
    }
    return WM_OK;
}

static wm_status fetch_outputs(wm_session *session, const wm_trial *trial) {
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        if (wm_buffer_is_output(buffer)) {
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
static wm_status run_once(wm_session *session, wm_entrant *entrant, uint8_t pattern) {
    wm_device *device = session->device;
    wm_trial *trial = &entrant->trial;
    WM_TRY(poison_outputs(session, pattern));
    WM_TRY(wm_session_restore(session, entrant));
    wm_device_clear_trace(device);
    wm_work work = wm_session_work(entrant, WM_MEASURE_ONCE, 1);
    work.profiled = session->options->timing.mode == WM_MEASURE_ONCE;
    wm_sample sample;
    session->dirty = is_on_host(session) ? 0 : UINT32_MAX;
    WM_TRY(device->ops->measure(device, &work, &sample, session->error));
    entrant->transfers = device->trace.transfers > 0;
    WM_TRY(wm_session_record_trace(session, trial->row, &sample));
    WM_TRY(trial->variant->finish == NULL ? WM_OK : trial->variant->finish(trial));
    if (is_on_host(session)) {
        return WM_OK;
    }
    WM_TRY(wm_session_find_changes(session, entrant));
    return fetch_outputs(session, trial);
}

/* With no reference and no file, the first variant's output becomes the expected one. An integer
 * that still equals the poison may be its true value, so a second run with another poison tells. */
static wm_status adopt_outputs(wm_session *session, wm_entrant *entrant) {
    wm_case *problem = &session->problem;
    bool doubtful = false;
    wm_error unused;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        if (wm_buffer_is_output(buffer) && buffer->checked_against == NULL) {
            memcpy(buffer->expected, session->actual[i], wm_buffer_bytes(buffer));
            doubtful |= buffer->role == WM_ROLE_OUT && !wm_element_is_real(buffer->type) &&
                        wm_verify_written(buffer, buffer->expected, FIRST_POISON, buffer->expected,
                                          FIRST_POISON, &unused) != WM_OK;
        }
    }
    WM_TRY(doubtful ? run_once(session, entrant, SECOND_POISON) : WM_OK);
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

static wm_status dump_output(wm_session *session, const wm_row *row, size_t index) {
    const wm_case *problem = &session->problem;
    const wm_buffer *buffer = &problem->buffers[index];
    char *name =
        wm_arena_format(session->arena, "%.60s.%.90s.%.30s.%.20s.%.30s", row->workload,
                        row->params.count == 0 ? "default" : wm_params_format(&row->params).text,
                        row->variant, row->device, buffer->name);
    WM_NEED(name, session->error);
    for (char *next = name; *next != '\0'; next++) {
        *next = (char)(isalnum((unsigned char)*next) || strchr("=_.", *next) != NULL ? *next : '-');
    }
    /* The case's number keeps apart two cases whose names came out alike. */
    const char *stem = wm_arena_format(session->arena, "%s/%u.%s", session->options->dump_folder,
                                       row->case_index, name);
    WM_NEED(stem, session->error);
    if (problem->workload->dump != NULL) {
        return problem->workload->dump(problem, index, session->actual[index], stem);
    }
    const char *path =
        wm_arena_format(session->arena, "%s.%s", stem, wm_element_names[buffer->type]);
    WM_NEED(path, session->error);
    return wm_file_replace(path, session->actual[index], wm_buffer_bytes(buffer), session->error);
}

static wm_status check_outputs(wm_session *session, wm_row *row) {
    wm_case *problem = &session->problem;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        const wm_buffer *buffer = &problem->buffers[i];
        if (wm_buffer_is_output(buffer)) {
            wm_digest digest;
            WM_TRY(wm_digest_output(session->arena, buffer, session->actual[i], &digest,
                                    session->error));
            WM_PUSH(session->arena, row->outputs, row->output_count, session->error, digest);
            WM_TRY(session->options->dump_folder == NULL ? WM_OK : dump_output(session, row, i));
            /* The row names its weakest check. */
            const bool weaker =
                row->output_count == 1 || buffer->checked_against == NULL ||
                (row->checked_against != NULL && strcmp(buffer->checked_against, "baseline") == 0);
            row->checked_against = weaker ? buffer->checked_against : row->checked_against;
        }
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        WM_TRY(wm_buffer_is_output(&problem->buffers[i])
                   ? wm_verify(&problem->buffers[i], session->actual[i], session->error)
                   : WM_OK);
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        wm_buffer *buffer = &problem->buffers[i];
        buffer->checked_against =
            buffer->checked_against == NULL ? "baseline" : buffer->checked_against;
    }
    return WM_OK;
}

wm_status wm_session_attempt(wm_session *session, wm_entrant *entrant) {
    wm_trial *trial = &entrant->trial;
    const wm_variant *variant = trial->variant;
    const wm_workload *workload = session->problem.workload;
    if (variant->least_arch > trial->card->arch) {
        return WM_FAIL(session->error, WM_SKIPPED, "needs sm_%u, and %s is sm_%u",
                       variant->least_arch, trial->card->name, trial->card->arch);
    }
    WM_TRY(wm_session_restore(session, NULL));
    session->dirty = variant->setup == NULL || is_on_host(session) ? 0 : UINT32_MAX;
    WM_TRY(variant->setup == NULL ? WM_OK : variant->setup(trial));
    session->dirty = 0;
    WM_TRY(run_once(session, entrant, FIRST_POISON));
    WM_TRY(adopt_outputs(session, entrant));
    WM_TRY(check_outputs(session, trial->row));
    return workload->describe == NULL
               ? WM_OK
               : workload->describe(trial, (const void *const *)session->actual);
}
