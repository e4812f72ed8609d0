/* A user's case, run whole at the GPU's size and verified there. */
#include "run/case/session.h"

#include <math.h>
#include <string.h>

typedef struct {
    wm_session *small;
    wm_session full;
    wm_job job;
    wm_case_options options;
    wm_case_rows rows;
    bool *tried;   /* by row */
    double growth; /* of the buffers */
} verifier;

/* With no estimate for that size, the work is taken to grow as the buffers do. */
static double effort_of(const verifier *state, size_t row) {
    const wm_attempt *attempt = &state->small->attempts[row];
    return attempt->effort *
           (wm_is_at_real_size(state->small, attempt->trial.row) ? 1 : state->growth);
}

static bool is_best_point(const wm_case_rows *rows, const wm_row *row) {
    for (const wm_row *other = rows->items; other < rows->items + rows->count; other++) {
        const double lead = wm_row_rank(row) - wm_row_rank(other);
        if (other->tuned != NULL && strcmp(other->tuned, row->tuned) == 0 &&
            (lead > 0 || (lead == 0 && other < row))) {
            return false;
        }
    }
    return wm_row_is_sound(row);
}

/* The first row is the baseline. Of a tuning space, only the best point needs verifying. */
static bool is_needed(const verifier *state, size_t index) {
    const wm_case_rows *rows = state->small->rows;
    const wm_row *row = &rows->items[index];
    bool first = true;
    for (size_t i = 0; i < index && first; i++) {
        first = rows->items[i].status != WM_ROW_OK;
    }
    return wm_row_is_measured(row) && row->forecast != NULL &&
           (row->tuned == NULL || first ||
            (wm_is_at_real_size(state->small, row) && is_best_point(rows, row)));
}

/* The other points run only for want of an estimate. The count of rows if none is left. */
static size_t next_row(const verifier *state) {
    const wm_case_rows *rows = state->small->rows;
    size_t spare = rows->count;
    for (size_t i = 0; i < rows->count; i++) {
        if (!state->tried[i] && is_needed(state, i)) {
            return i;
        }
        if (!state->tried[i] && spare == rows->count && rows->items[i].forecast != NULL &&
            !wm_is_at_real_size(state->small, &rows->items[i])) {
            spare = i;
        }
    }
    return spare;
}

static wm_status check_size(verifier *state, wm_error *cause) {
    const wm_session *small = state->small;
    wm_arena arena = {0};
    wm_case problem;
    const wm_status status =
        wm_case_plan(&state->job, small->options->seed, NULL, &arena, &problem, cause);
    const uint64_t bytes = status == WM_OK ? wm_case_bytes(&problem) : 0;
    double effort = 0;
    wm_arena_free(&arena);
    WM_TRY(status);
    state->growth = (double)bytes / fmax((double)wm_case_bytes(&small->problem), 1);
    for (size_t i = 0; i < small->rows->count; i++) {
        effort += is_needed(state, i) ? effort_of(state, i) : 0;
    }
    if (bytes > WM_LIMIT_VERIFIED_BYTES || effort > (double)WM_LIMIT_VERIFIED_INSTRUCTIONS) {
        return WM_FAIL(
            cause, WM_SKIPPED,
            "at %.3g GiB and about %.2g thread instructions it is too large to run whole",
            (double)bytes / (double)WM_GIB, effort * WM_WARP_SIZE);
    }
    return WM_OK;
}

static wm_status verify_rows(verifier *state, wm_error *cause) {
    wm_session *small = state->small;
    WM_TRY(wm_session_prepare(&state->full));
    for (size_t i = 0; (i = next_row(state)) < small->rows->count;) {
        const wm_row *found = &state->rows.items[i];
        wm_row *row = &small->rows->items[i];
        state->tried[i] = true;
        WM_TRY(wm_session_try(&state->full, i));
        if (found->status == WM_ROW_SKIPPED) {
            return WM_FAIL(cause, WM_SKIPPED, "%s", found->reason);
        }
        wm_session_adopt(small, &small->attempts[i], &state->full.attempts[i]);
        if (wm_row_is_measured(row) && found->verified_at != NULL) {
            row->verified_at = &small->job->full;
            row->real_size = wm_row_lacks_reference(found) ? found : NULL;
        }
    }
    return WM_OK;
}

wm_status wm_session_verify_full(wm_session *session, wm_error *cause) {
    verifier state = {session, .job = *session->job, .options = *session->options};
    state.job.params = state.job.full;
    state.job.sampled = true;
    state.options.dump_folder = NULL;
    state.tried = wm_arena_claim(session->arena, session->rows->count, sizeof *state.tried);
    if (next_row(&state) == session->rows->count) {
        return WM_OK;
    }
    WM_TRY(check_size(&state, cause));
    /* A best point that fails makes room for another. */
    state.full = (wm_session){.job = &state.job,
                              .options = &state.options,
                              .arena = session->arena,
                              .error = cause,
                              .rows = &state.rows,
                              .at_real_size = true,
                              .most_steps = 2 * WM_LIMIT_VERIFIED_INSTRUCTIONS};
    WM_TRY(wm_device_open(&session->device->info, &state.full.device, cause));
    wm_status status = wm_session_open(&state.full);
    if (status == WM_OK) {
        status = verify_rows(&state, cause);
        wm_session_close(&state.full);
    }
    wm_device_close(state.full.device);
    return status;
}
