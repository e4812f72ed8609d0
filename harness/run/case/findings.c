/* What the checks found in a row, less what is tolerated, and the status that follows. */
#include "run/case/session.h"

#include <string.h>

static wm_status copy_text(wm_session *session, const char **text) {
    if (*text != NULL) {
        WM_NEED(*text = wm_arena_format(session->arena, "%s", *text), session->error);
    }
    return WM_OK;
}

static wm_status list(wm_session *session, wm_row *row, wm_finding finding, const char *rival,
                      bool fails, bool waived) {
    WM_TRY(copy_text(session, &finding.kernel));
    WM_TRY(copy_text(session, &finding.message));
    WM_TRY(copy_text(session, &finding.text));
    if (waived ? !wm_findings_have(&row->tolerated, &finding) : !fails) {
        wm_error warning;
        wm_error_set(&warning, "%s: %s", finding.check, finding.message);
        WM_TRY(wm_row_add_warning(row, session->arena, warning.text, session->error));
    }
    if (waived) {
        WM_TRY(wm_row_add_flag(row, session->arena, "tolerated_check", session->error));
    }
    return waived || fails ? wm_findings_add(waived ? &row->tolerated : &row->findings,
                                             session->arena, finding, rival, session->error)
                           : WM_OK;
}

wm_status wm_session_find(wm_session *session, wm_row *row, wm_finding finding, bool fails) {
    return list(session, row, finding, NULL, fails,
                wm_waivers_cover(&session->job->tolerated, finding.check, finding.kernel, NULL, 0));
}

/* The line without its indent; or where the source cannot be read, its place. */
static wm_status identify(wm_session *session, const wm_ptx_location *place, wm_line *line) {
    WM_TRY(wm_session_locate(session, place, line));
    WM_NEED(line->text = line->text != NULL
                             ? line->text + strspn(line->text, " \t")
                             : wm_arena_format(session->arena, "%s:%u", line->file, line->line),
            session->error);
    return WM_OK;
}

static bool is_waived_at(const wm_session *session, const wm_emu_finding *found,
                         const wm_ptx_location *place) {
    return place != NULL && wm_waivers_cover(&session->job->tolerated, wm_check_names[found->check],
                                             found->kernel, place->path, place->line);
}

/* A race lies on the later of its two lines, whichever the schedule let run first. */
static wm_status list_emulated(wm_session *session, wm_row *row, const wm_emu_finding *found) {
    const bool swapped = found->rival != NULL && found->rival->line > found->place->line;
    wm_line lines[2] = {{0}};
    WM_TRY(identify(session, found->place, &lines[swapped]));
    if (found->rival != NULL) {
        WM_TRY(identify(session, found->rival, &lines[!swapped]));
    }
    const wm_finding finding = {wm_check_names[found->check],
                                found->kernel,
                                lines[0].file,
                                lines[0].line,
                                found->message,
                                lines[0].text};
    return list(session, row, finding, lines[1].text, true,
                is_waived_at(session, found, found->place) ||
                    is_waived_at(session, found, found->rival));
}

wm_status wm_session_collect_findings(wm_session *session, wm_row *row) {
    wm_device *device = session->device;
    for (size_t i = 0; i < device->finding_count; i++) {
        WM_TRY(list_emulated(session, row, &device->findings[i]));
    }
    device->findings = NULL;
    device->finding_count = 0;
    return WM_OK;
}

wm_status wm_session_note_weakness(wm_session *session, wm_row *row, const char *why) {
    const wm_finding finding = {wm_check_names[WM_CHECK_WEAK_CHECK], .message = why};
    row->weakness = why;
    if (why != NULL) {
        WM_TRY(wm_row_add_flag(row, session->arena, WM_FLAG_WEAK_CHECK, session->error));
    }
    if (!wm_waivers_cover(&session->job->tolerated, finding.check, NULL, NULL, 0)) {
        return WM_OK;
    }
    WM_TRY(wm_row_add_flag(row, session->arena, WM_FLAG_WEAK_TOLERATED, session->error));
    return why == NULL ? WM_OK : wm_session_find(session, row, finding, false);
}

wm_status wm_session_settle(wm_session *session, wm_row *row, wm_status ending,
                            const char *reason) {
    wm_error *error = session->error;
    if (row->findings.count == 0 || ending == WM_FAULT || ending == WM_ENVIRONMENT) {
        return ending == WM_OK ? WM_OK : wm_row_fail(row, session->arena, ending, reason, error);
    }
    const wm_finding *first = row->findings.items;
    const char *whole =
        wm_arena_format(session->arena, "%s [check: %s]%s%s", first->message, first->check,
                        ending == WM_OK ? "" : "; and ", ending == WM_OK ? "" : reason);
    WM_NEED(whole, error);
    if (ending != WM_OK && ending != WM_WRONG) {
        return wm_row_fail(row, session->arena, WM_FAULT, whole, error);
    }
    row->status = WM_ROW_FAULT;
    row->reason = whole;
    row->speedup = (wm_estimate){NAN, NAN, NAN};
    return ending == WM_OK ? wm_row_add_flag(row, session->arena, WM_FLAG_FINDINGS_ONLY, error)
                           : WM_OK;
}
