/* A case at the GPU's size. A row keeps the counts and outputs of the emulator's size, so that
 * stored rows match; its verdict, its estimate and its lines are for this one. */
#include "result/keys.h"
#include "run/case/session.h"

#include <string.h>

static const wm_forecast *for_real_size(const wm_session *session, const wm_forecast *given) {
    wm_forecast *kept = wm_arena_claim(session->arena, 1, sizeof *kept);
    *kept = *given;
    kept->params = &session->job->full;
    return kept;
}

static void adopt_estimate(const wm_session *session, wm_row *row, const wm_row *other) {
    for (wm_part *part = row->parts; part < row->parts + row->part_count; part++) {
        const wm_part *same = wm_row_part(other, part->name);
        part->forecast =
            same == NULL || same->forecast == NULL ? NULL : for_real_size(session, same->forecast);
    }
    row->forecast = for_real_size(session, other->forecast);
    row->workings = other->workings;
    row->lines = other->lines;
    row->line_count = other->line_count;
}

static void adopt_findings(wm_session *session, wm_row *row, const wm_row *other,
                           const char *place) {
    for (size_t i = 0; i < other->findings.count + other->tolerated.count; i++) {
        const bool tolerated = i >= other->findings.count;
        wm_finding finding = tolerated ? other->tolerated.items[i - other->findings.count]
                                       : other->findings.items[i];
        if (!wm_findings_have(tolerated ? &row->tolerated : &row->findings, &finding)) {
            finding.message = wm_arena_format(session->arena, "%s: %s", place, finding.message);
            wm_session_list(session, row, finding, NULL, true, tolerated);
        }
    }
}

void wm_session_adopt(wm_session *session, wm_attempt *attempt, const wm_attempt *other) {
    const wm_row *found = other->trial.row;
    wm_row *row = attempt->trial.row;
    const char *place = wm_arena_format(session->arena, "at the GPU's size, %s",
                                        wm_case_name_with(row, &session->job->full).text);
    if (found->forecast != NULL && row->forecast != NULL && !wm_is_at_real_size(session, row)) {
        adopt_estimate(session, row, found);
        attempt->effort = other->effort;
    }
    adopt_findings(session, row, found, place);
    if (wm_row_is_measured(found)) {
        wm_session_settle(session, row, WM_OK, "");
        return;
    }
    const wm_status failure = found->status == WM_ROW_WRONG   ? WM_WRONG
                              : found->status == WM_ROW_FAULT ? WM_FAULT
                                                              : WM_SKIPPED;
    wm_row_fail(row, session->arena, failure,
                wm_arena_format(session->arena, "%s: %s", place, found->reason));
}

static void excuse(wm_session *session, const wm_attempt *attempt, const char *cause) {
    wm_forecast *kept = wm_arena_claim(session->arena, 1, sizeof *kept);
    *kept = *attempt->trial.row->forecast;
    kept->caveat = wm_arena_format(session->arena, "%s", cause);
    kept->launch_hash = wm_session_hash_launches(session, attempt);
    attempt->trial.row->forecast = kept;
}

wm_status wm_session_judge_real_size(wm_session *session) {
    const wm_job *job = session->job;
    wm_row *rows = session->rows->items;
    wm_error cause = {"sampling ended the worker process, or took too long"};
    bool wanted = false;
    for (size_t i = 0; i < session->rows->count; i++) {
        wanted |= rows[i].forecast != NULL;
    }
    if (!wanted || wm_params_hash(&job->full) == wm_params_hash(&job->params)) {
        return WM_OK;
    }
    wm_session_begin_step(session, WM_SAMPLING);
    if (!session->options->unsampled) {
        wm_error too_large;
        const wm_status sampled = wm_session_rerun(session, &cause);
        if (job->source_folder != NULL && wm_session_verify_full(session, &too_large) != WM_OK &&
            sampled != WM_OK && strcmp(cause.text, too_large.text) != 0) {
            wm_error_append(&cause, "; and %s", too_large.text);
        }
    }
    for (size_t i = 0; i < session->rows->count; i++) {
        if (rows[i].forecast != NULL && !wm_is_at_real_size(session, &rows[i])) {
            excuse(session, &session->attempts[i], cause.text);
        }
    }
    return WM_OK;
}
