/* A project with old bugs can adopt the gate: only a new finding fails it. */
#include "compare/judge.h"

#include <string.h>

enum {
    MOST_NAMED = 3
};

static bool is_known(const wm_judgement *judgement, const wm_findings *own,
                     const wm_finding *finding) {
    const wm_row *failed = judgement->failed_base;
    bool known = failed != NULL && wm_findings_cover(&failed->findings, own, finding);
    for (size_t i = 0; i < judgement->base.count && !known; i++) {
        const wm_row *base = judgement->base.items[i].row;
        known = wm_findings_cover(&base->findings, own, finding) ||
                wm_findings_cover(&base->tolerated, own, finding);
    }
    return known;
}

/* Names the row's findings that are known, or those that are not, and returns their number. */
static size_t name_findings(const wm_judgement *judgement, const wm_row *row, bool known,
                            wm_reasons *why) {
    const char *kind = known ? "known" : "new";
    size_t count = 0;
    for (size_t i = 0; i < row->findings.count; i++) {
        const wm_finding *finding = &row->findings.items[i];
        if (is_known(judgement, &row->findings, finding) == known && count++ < MOST_NAMED) {
            wm_reasons_add(why, "a %s finding, %s: %s", kind, finding->check, finding->message);
        }
    }
    if (count > MOST_NAMED) {
        wm_reasons_add(why, "%zu more %s findings", count - MOST_NAMED, kind);
    }
    return count;
}

static const char *refusal_in(const wm_row *row) {
    const char *check = wm_check_names[WM_CHECK_REFUSED_LAUNCH];
    for (size_t i = 0; i < row->warning_count; i++) {
        if (strncmp(row->warnings[i], check, strlen(check)) == 0) {
            return row->warnings[i];
        }
    }
    return NULL;
}

/* A program that asks about a refusal may be probing, but a new one leaves out work that was done.
 */
static const char *new_refusal(const wm_judgement *judgement, const wm_row *row) {
    bool excused = judgement->base.count == 0 || refusal_in(judgement->base.items[0].row) != NULL;
    for (size_t i = 0; i < row->tolerated.count; i++) {
        excused |=
            strcmp(row->tolerated.items[i].check, wm_check_names[WM_CHECK_REFUSED_LAUNCH]) == 0;
    }
    return excused ? NULL : refusal_in(row);
}

void wm_judge_findings(wm_comparison *comparison, wm_judgement *judgement, wm_reasons *why) {
    const bool strict = comparison->options.strict;
    bool named = false;
    for (size_t i = 0; i < judgement->now.count && judgement->verdict != WM_BROKEN; i++) {
        const wm_row *row = judgement->now.items[i].row;
        const char *warning =
            strict ? wm_row_untolerated_warning(row) : new_refusal(judgement, row);
        wm_reasons repeated = {why->arena};
        if (!wm_row_is_measured(row)) {
            continue;
        }
        const size_t fresh = name_findings(judgement, row, false, why);
        const size_t known = name_findings(judgement, row, true, named ? &repeated : why);
        comparison->known += named || judgement->of_best ? 0 : known;
        named |= known > 0;
        if (warning != NULL) {
            wm_reasons_add(why, "a warning, %s", warning);
        }
        if (fresh > 0 || (strict && known > 0) || warning != NULL) {
            judgement->verdict = WM_BROKEN;
        }
    }
    judgement->remarkable |= named;
}
