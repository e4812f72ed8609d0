/* Timing a case's verified variants, and the plain copy that they are held against. */
#include "base/clock.h"
#include "run/case/sampler.h"
#include "run/case/session.h"

typedef struct {
    wm_session *session;
    wm_attempt *attempts[WM_LIMIT_VARIANTS]; /* by candidate */
} field;

static wm_status take_sample(void *context, size_t candidate, uint32_t repeats, double *seconds,
                             wm_error *error) {
    const field *entered = context;
    (void)error;
    return wm_session_sample(entered->session, entered->attempts[candidate], repeats, seconds);
}

static void read_telemetry(void *context, wm_telemetry *telemetry) {
    wm_device_telemetry(((const field *)context)->session->device, telemetry);
}

static double read_clock(void *context) {
    (void)context;
    return wm_clock_now();
}

/* One variant's later runs may spoil the inputs of all. So each gets them afresh, and runs twice
 * before it is verified. If none fails then, the one that was `found` wrong is to blame. */
static wm_status blame(wm_session *session, const field *entered, size_t count, size_t found) {
    const wm_error first = *session->error;
    wm_status status = WM_OK;
    size_t culprit = 0;
    for (size_t i = 0; i < count && status == WM_OK; i++) {
        double unused = 0;
        culprit = i;
        wm_session_spoil(session, NULL);
        WM_TRY(wm_session_sample(session, entered->attempts[i], 1, &unused));
        WM_TRY(wm_session_sample(session, entered->attempts[i], 1, &unused));
        status = wm_session_verify_again(session, entered->attempts[i]);
    }
    wm_session_spoil(session, NULL);
    if (status != WM_OK && status != WM_WRONG) {
        return status;
    }
    wm_row_fail(entered->attempts[status == WM_OK ? found : culprit]->trial.row, session->arena,
                WM_WRONG, status == WM_OK ? first.text : session->error->text);
    return WM_OK;
}

static wm_status enter(field *entered, wm_sampler *sampler, wm_attempt *attempt) {
    wm_session *session = entered->session;
    const bool batched = sampler->timing.mode == WM_MEASURE_BATCH;
    if (batched && !attempt->needs_restoring && wm_session_can(session, WM_CAN_LAUNCH)) {
        WM_TRY(wm_session_try_reuse(session, attempt));
    }
    const bool unbatchable = attempt->needs_restoring || attempt->reads_outputs;
    entered->attempts[sampler->count] = attempt;
    sampler->unbatchable[sampler->count] = unbatchable;
    sampler->rows[sampler->count++] = attempt->trial.row;
    if (batched && unbatchable) {
        wm_row_add_flag(attempt->trial.row, session->arena, "unbatched");
    }
    return WM_OK;
}

/* Clears *settled if a row has failed since. */
static wm_status sample_verified(wm_session *session, bool *settled) {
    field entered = {.session = session};
    wm_sampler sampler = {.take = take_sample,
                          .telemetry = read_telemetry,
                          .now = read_clock,
                          .context = &entered,
                          .timing = session->options->timing,
                          .seed = session->options->seed};
    /* The first is the baseline, which a row with findings cannot be. */
    for (size_t pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < session->rows->count; i++) {
            const wm_row *row = &session->rows->items[i];
            if (wm_row_is_measured(row) && (row->status == WM_ROW_OK) == (pass == 0)) {
                WM_TRY(enter(&entered, &sampler, &session->attempts[i]));
            }
        }
    }
    if (sampler.count > 0) {
        WM_TRY(wm_sample_rounds(&sampler, session->arena, session->error));
    }
    for (size_t i = 0; i < sampler.count; i++) {
        const wm_status status = wm_session_verify_again(session, entered.attempts[i]);
        if (status == WM_WRONG) {
            *settled = false;
            return blame(session, &entered, sampler.count, i);
        }
        WM_TRY(status);
    }
    return WM_OK;
}

wm_status wm_session_time(wm_session *session) {
    for (bool settled = false; !settled;) {
        settled = true;
        WM_TRY(sample_verified(session, &settled));
    }
    return WM_OK;
}

wm_status wm_session_time_copy(wm_session *session) {
    wm_device *device = session->device;
    /* Traffic beyond the buffers' size goes over them again. */
    const uint64_t bytes =
        wm_min((uint64_t)session->problem.bytes, wm_case_bytes(&session->problem)) / 2;
    if (!wm_session_is_timed(session) || bytes == 0) {
        return WM_OK;
    }
    return wm_device_time_copy(device, bytes, session->options->timing.mode,
                               &session->copy_bandwidth, session->error);
}
