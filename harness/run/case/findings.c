/* What the checks found in a row, less what is tolerated, and the status that follows. */
#include "run/case/session.h"

#include <glib.h>

static void copy_text(wm_session *session, const char **text) {
    if (*text != NULL) {
        *text = wm_arena_format(session->arena, "%s", *text);
    }
}

void wm_session_list(wm_session *session, wm_row *row, wm_finding finding, const char *rival,
                     bool fails, bool waived) {
    copy_text(session, &finding.kernel);
    copy_text(session, &finding.message);
    copy_text(session, &finding.text);
    if (waived ? !wm_findings_have(&row->tolerated, &finding) : !fails) {
        wm_error warning;
        wm_error_set(&warning, "%s: %s", finding.check, finding.message);
        wm_row_add_warning(row, session->arena, warning.text);
    }
    if (waived) {
        wm_row_add_flag(row, session->arena, "tolerated_check");
    }
    if (waived || fails) {
        wm_findings_add(waived ? &row->tolerated : &row->findings, session->arena, finding, rival);
    }
}

void wm_session_find(wm_session *session, wm_row *row, wm_finding finding, bool fails) {
    wm_session_list(
        session, row, finding, NULL, fails,
        wm_waivers_cover(&session->job->tolerated, finding.check, finding.kernel, NULL, 0));
}

/* The line without its spaces and comments; or where the source cannot be read, its place. */
static wm_status identify(wm_session *session, const wm_ptx_location *place, wm_line *line) {
    WM_TRY(wm_session_locate(session, place, line));
    g_autoptr(GRegex) filler = g_regex_new("//.*|/\\*.*?(\\*/|$)|\\s", G_REGEX_RAW, 0, NULL);
    g_autofree char *code = line->text == NULL
                                ? g_strdup_printf("%s:%u", line->file, line->line)
                                : g_regex_replace_literal(filler, line->text, -1, 0, "", 0, NULL);
    line->text = wm_arena_format(session->arena, "%s", code);
    return WM_OK;
}

static bool is_waived_at(const wm_session *session, const wm_emu_finding *found,
                         const wm_ptx_location *place) {
    return place != NULL && wm_waivers_cover(&session->job->tolerated, wm_check_names[found->check],
                                             found->kernel, place->path, place->line);
}

/* A race lies on the later of its two lines, whichever the schedule let run first. */
wm_status wm_session_list_located(wm_session *session, wm_row *row, const wm_emu_finding *found) {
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
    wm_session_list(session, row, finding, lines[1].text, true,
                    is_waived_at(session, found, found->place) ||
                        is_waived_at(session, found, found->rival));
    return WM_OK;
}

wm_status wm_session_collect_findings(wm_session *session, wm_row *row) {
    wm_device *device = session->device;
    for (size_t i = 0; i < device->finding_count; i++) {
        WM_TRY(wm_session_list_located(session, row, &device->findings[i]));
    }
    device->findings = NULL;
    device->finding_count = 0;
    return WM_OK;
}

void wm_session_note_weakness(wm_session *session, wm_row *row, const char *why) {
    const wm_finding finding = {wm_check_names[WM_CHECK_WEAK_CHECK], .message = why};
    row->weakness = why;
    if (why != NULL) {
        wm_row_add_flag(row, session->arena, WM_FLAG_WEAK_CHECK);
    }
    if (!wm_waivers_cover(&session->job->tolerated, finding.check, NULL, NULL, 0)) {
        return;
    }
    wm_row_add_flag(row, session->arena, WM_FLAG_WEAK_TOLERATED);
    if (why != NULL) {
        wm_session_find(session, row, finding, false);
    }
}

void wm_session_settle(wm_session *session, wm_row *row, wm_status ending, const char *reason) {
    if (wm_row_has_flag(row, WM_FLAG_UNFINISHED)) {
        row->status = WM_ROW_FAULT;
        row->reason = wm_arena_format(session->arena, "%s", reason);
        return;
    }
    if (row->findings.count == 0 || ending == WM_FAULT || ending == WM_ENVIRONMENT) {
        if (ending != WM_OK) {
            wm_row_fail(row, session->arena, ending, reason);
        }
        return;
    }
    const wm_finding *first = row->findings.items;
    const char *whole =
        wm_arena_format(session->arena, "%s [check: %s]%s%s", first->message, first->check,
                        ending == WM_OK ? "" : "; and ", ending == WM_OK ? "" : reason);
    if (ending != WM_OK && ending != WM_WRONG) {
        wm_row_fail(row, session->arena, WM_FAULT, whole);
        return;
    }
    row->status = WM_ROW_FAULT;
    row->reason = whole;
    row->speedup = (wm_interval){NAN, NAN, NAN};
    if (ending == WM_OK) {
        wm_row_add_flag(row, session->arena, WM_FLAG_FINDINGS_ONLY);
    }
}
