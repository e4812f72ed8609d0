#include "report/verdicts.h"

#include "report/junit.h"
#include "report/text.h"
#include "result/keys.h"
#include "result/write.h"

#include <math.h>

enum {
    FEW_ROWS = 40,
    NAMED_ROWS = 5
};

static const char *const conclusions[] = {[WM_PASSED] = "passed",
                                          [WM_FOUND_REGRESSION] = "regression",
                                          [WM_FOUND_BROKEN] = "broken",
                                          [WM_MACHINE_FAILED] = "the machine failed",
                                          [WM_NOT_COMPARABLE] = "not comparable"};

static bool is_timed(const wm_finding *finding) {
    return finding->metric != NULL && strcmp(finding->metric, "time") == 0;
}

static void add_finding(wm_table *table, const wm_finding *finding) {
    const wm_row *row = finding->subject.row;
    const bool estimated =
        finding->metric != NULL && strcmp(finding->metric, WM_METRIC_ESTIMATE) == 0;
    wm_text (*const format)(double) = is_timed(finding) ? wm_text_seconds
                                      : estimated       ? wm_text_estimate
                                                        : wm_text_count;
    wm_table_cell(table, "%s", wm_verdict_names[finding->verdict]);
    wm_table_cell(table, "%s %s", row->workload, wm_params_format(&row->params).text);
    wm_table_cell(table, "%s", row->variant);
    wm_table_cell(table, "%s %s", finding->subject.device->kind, finding->subject.device->name);
    wm_table_cell(table, "%s", finding->metric == NULL ? "" : finding->metric);
    wm_table_cell(table, "%s", format(finding->base_value).text);
    wm_table_cell(table, "%s", format(finding->new_value).text);
    wm_table_cell(table, "%s", wm_text_ratio(finding->ratio.value).text);
    wm_table_cell(table, "%s",
                  is_timed(finding) ? wm_text_ratio_interval(finding->ratio).text : "");
}

static bool is_listed(const wm_comparison *comparison, const wm_finding *finding,
                      wm_verdict verdict) {
    return finding->verdict == verdict &&
           (verdict != WM_UNCHANGED || finding->unchecked != NULL || finding->remarkable ||
            (comparison->count <= FEW_ROWS && finding->metric != NULL));
}

static const char *name_of(const wm_finding *finding, wm_error *name) {
    const wm_row *row = finding->subject.row;
    wm_error_set(name, "%s%s%s, %s", row->workload, row->params.count > 0 ? " " : "",
                 wm_params_format(&row->params).text, row->variant);
    return name->text;
}

/* What the verdicts alone would leave unsaid. */
static void add_caveats(const wm_comparison *comparison, wm_error *line) {
    size_t named = 0;
    if (comparison->by_digest > 0) {
        wm_error_append(line, "; outputs of %zu compared by digest", comparison->by_digest);
    }
    if (comparison->by_counts > 0) {
        wm_error_append(line, "; %zu judged by counts alone", comparison->by_counts);
    }
    if (comparison->interrupted != NULL) {
        wm_error_append(line, "; the run of %s was interrupted", comparison->interrupted);
    }
    if (comparison->unchecked > 0) {
        wm_error_append(line, "; %zu not checked:", comparison->unchecked);
    }
    /* Those that --strict would fail come first. */
    for (size_t i = 0; i < 2 * comparison->count && named < NAMED_ROWS; i++) {
        const wm_finding *finding = &comparison->findings[i % comparison->count];
        wm_error name;
        if (finding->unchecked != NULL && finding->excused == (i >= comparison->count)) {
            wm_error_append(line, "%s %.200s", named++ == 0 ? "" : ";", name_of(finding, &name));
        }
    }
    if (named < comparison->unchecked) {
        wm_error_append(line, "; and %zu more", comparison->unchecked - named);
    }
}

static void print_summary(FILE *stream, wm_style style, const wm_comparison *comparison) {
    wm_error tally = {""};
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        if (comparison->verdicts[verdict] > 0) {
            wm_error_append(&tally, "%s%zu %s", tally.text[0] == '\0' ? "" : ", ",
                            comparison->verdicts[verdict], wm_verdict_names[verdict]);
        }
    }
    wm_error caveats = {""};
    add_caveats(comparison, &caveats);
    wm_print_heading(stream, style, "Result: %s (%s)%s", conclusions[comparison->conclusion],
                     comparison->count == 0 ? "no rows" : tally.text, caveats.text);
    if (comparison->obstacle != NULL &&
        (comparison->compared > 0 || comparison->conclusion != WM_FOUND_BROKEN)) {
        wm_print_note(stream, style, "Not comparable: %s.", comparison->obstacle);
    }
    if (comparison->weak) {
        wm_print_note(
            stream, style,
            "With one run a side the evidence is weaker: the spread within a run understates the "
            "spread between runs, so the default threshold for times is 10%%.");
    }
}

wm_status wm_print_verdicts(FILE *stream, wm_style style, const wm_comparison *comparison,
                            wm_error *error) {
    const wm_finding *end = comparison->findings + comparison->count;
    wm_table table = {0};
    if (style != WM_STYLE_PLAIN) {
        print_summary(stream, style, comparison);
    }
    WM_TABLE_ROW(&table, "verdict", "case", "variant", "card", "metric", "base", "new", "new/base",
                 "interval");
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        for (const wm_finding *finding = comparison->findings; finding < end; finding++) {
            if (is_listed(comparison, finding, verdict)) {
                add_finding(&table, finding);
            }
        }
    }
    WM_TRY(wm_table_print(&table, stream, style, error));
    bool headed = false;
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        for (const wm_finding *finding = comparison->findings; finding < end; finding++) {
            wm_error name;
            if (finding->verdict != verdict || finding->why[0] == '\0' ||
                (verdict == WM_UNCHANGED && finding->unchecked == NULL && !finding->remarkable)) {
                continue;
            }
            if (!headed) {
                wm_print_heading(stream, style, "Why");
                headed = true;
            }
            wm_print_note(stream, style, "%s: %s", name_of(finding, &name), finding->why);
        }
    }
    if (style == WM_STYLE_PLAIN) {
        print_summary(stream, style, comparison);
    }
    return WM_OK;
}

static wm_junit_outcome outcome_of(const wm_comparison *comparison, const wm_finding *finding) {
    return wm_finding_fails(comparison, finding)                          ? WM_JUNIT_FAILURE
           : finding->verdict <= WM_NOT_RUN || finding->unchecked != NULL ? WM_JUNIT_SKIPPED
                                                                          : WM_JUNIT_PASSED;
}

void wm_print_verdicts_junit(FILE *stream, const wm_comparison *comparison) {
    size_t outcomes[3] = {0};
    for (size_t i = 0; i < comparison->count; i++) {
        outcomes[outcome_of(comparison, &comparison->findings[i])]++;
    }
    /* A comparison that fails must not look green because no single row does. */
    const bool whole = comparison->conclusion != WM_PASSED && outcomes[WM_JUNIT_FAILURE] == 0;
    wm_junit_begin(stream, "warpmark compare", comparison->count + whole,
                   outcomes[WM_JUNIT_FAILURE] + whole, outcomes[WM_JUNIT_SKIPPED]);
    for (const wm_finding *finding = comparison->findings;
         finding < comparison->findings + comparison->count; finding++) {
        const wm_observation *seen =
            finding->now.count > 0 ? &finding->now.items[0] : &finding->subject;
        wm_error message = {""};
        if (finding->metric != NULL) {
            wm_error_set(&message, "%s %.6g -> %.6g; ", finding->metric, finding->base_value,
                         finding->new_value);
        }
        wm_error_append(&message, "%s", finding->why);
        wm_junit_case(stream, seen->row, seen->device, outcome_of(comparison, finding),
                      finding->verdict > WM_NOT_RUN ? "not checked"
                                                    : wm_verdict_names[finding->verdict],
                      message.text);
    }
    if (whole) {
        wm_junit_case(stream, NULL, NULL, WM_JUNIT_FAILURE, conclusions[comparison->conclusion],
                      comparison->obstacle);
    }
    wm_junit_end(stream);
}

static json_t *finding_to_json(const wm_finding *finding) {
    static const char *const checks[] = {[WM_OUTPUTS_NOT_COMPARED] = "not compared",
                                         [WM_OUTPUTS_BY_DIGEST] = "by digest",
                                         [WM_OUTPUTS_BY_ELEMENT] = "by element",
                                         [WM_OUTPUTS_VERIFIED] = "verified"};
    const wm_observation *subject = &finding->subject;
    const wm_row *row = subject->row;
    json_t *object =
        json_pack("{sssosss{ssssss?}ss?ss}", "workload", row->workload, "params",
                  wm_params_to_json(&row->params), "variant", row->variant, "card", "kind",
                  subject->device->kind, "name", subject->device->name, "mig_profile",
                  subject->device->mig_profile, "mode", wm_row_mode(subject->results, row),
                  "verdict", wm_verdict_names[finding->verdict]);
    wm_json_put(&object, "by", wm_json_text(finding->basis));
    wm_json_put(&object, "metric", wm_json_text(finding->metric));
    wm_json_put(&object, "base", wm_json_number(finding->base_value));
    wm_json_put(&object, "new", wm_json_number(finding->new_value));
    wm_json_put(&object, "ratio", wm_json_number(finding->ratio.value));
    wm_json_put(&object, "interval", wm_interval_to_json(finding->ratio));
    wm_json_put(&object, "threshold", wm_json_number(finding->threshold));
    wm_json_put(&object, "outputs", json_string(checks[finding->outputs]));
    wm_json_put(&object, "not_checked", wm_json_text(finding->unchecked));
    wm_json_put(&object, "why", wm_json_text(finding->why));
    return object;
}

json_t *wm_verdicts_to_json(const wm_comparison *comparison) {
    json_t *summary = json_object();
    json_t *rows = json_array();
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        wm_json_put(&summary, wm_verdict_names[verdict],
                    json_integer((json_int_t)comparison->verdicts[verdict]));
    }
    for (size_t i = 0; i < comparison->count; i++) {
        wm_json_add(&rows, finding_to_json(&comparison->findings[i]));
    }
    return json_pack("{sssosbsIss?soso}", "conclusion", conclusions[comparison->conclusion],
                     "not_comparable", wm_json_text(comparison->obstacle), "one_run_a_side",
                     comparison->weak, "not_checked", (json_int_t)comparison->unchecked,
                     "interrupted", comparison->interrupted, "summary", summary, "results", rows);
}
