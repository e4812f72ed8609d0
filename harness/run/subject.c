#include "run/subject.h"

#include "base/git.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* "" if git refuses. */
static char *ask(const wm_repository *at, const char *const *words) {
    static char nothing[] = "";
    wm_bytes output;
    return wm_git(at, words, &output) == WM_OK ? output.data : nothing;
}

#define ASK(at, ...) ask(at, (const char *const[]){__VA_ARGS__, NULL})

static json_t *utc_date(const char *seconds) {
    g_autoptr(GDateTime) when = g_date_time_new_from_unix_utc(strtoll(seconds, NULL, 10));
    g_autofree char *date = when == NULL ? NULL : g_date_time_format_iso8601(when);
    return wm_json_text(date);
}

static json_t *describe(const wm_repository *at, const char *revision) {
    static const char branches[] = "refs/heads/";
    const char *name = revision == NULL ? "HEAD" : revision;
    char *rest = ASK(at, "log", "-1", "--no-show-signature", "--format=%H%n%ct%n%s",
                     "--end-of-options", name, "--");
    const char *commit = rest[0] == '\0' ? NULL : strsep(&rest, "\n");
    const char *seconds = commit == NULL ? NULL : strsep(&rest, "\n");
    if (seconds == NULL) {
        return json_null();
    }
    const char *branch =
        ASK(at, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name);
    const bool dirty = revision == NULL && ASK(at, "--no-optional-locks", "status", "--porcelain",
                                               "--untracked-files=no")[0] != '\0';
    /* A shallow clone knows too few ancestors to count them. */
    const bool whole = strcmp(ASK(at, "rev-parse", "--is-shallow-repository"), "false") == 0;
    const json_int_t depth =
        whole ? strtoll(ASK(at, "rev-list", "--count", commit, "--"), NULL, 10) : 0;
    return json_pack("{sssosbsosososo}", "commit", commit, "branch",
                     wm_json_text(strncmp(branch, branches, strlen(branches)) == 0
                                      ? branch + strlen(branches)
                                      : NULL),
                     "dirty", dirty, "committed", utc_date(seconds), "title", wm_json_text(rest),
                     "depth", depth > 0 ? json_integer(depth) : json_null(), "folder",
                     wm_json_text(ASK(at, "rev-parse", "--show-prefix")));
}

json_t *wm_subject_of(const char *folder, const char *revision) {
    wm_arena arena = {0};
    wm_error refusal;
    json_t *subject = describe(&(wm_repository){&arena, folder, NULL, true, &refusal}, revision);
    wm_arena_free(&arena);
    return subject;
}
