#include "report/ci/verdicts.h"

#include "report/ci/junit.h"
#include "report/ci/reasons.h"
#include "report/text/text.h"
#include "result/keys.h"
#include "result/ladders.h"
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

static const char *const mean_names[WM_MEAN_COUNT] = {"time", WM_METRIC_ESTIMATE, "instructions"};

/* Times, estimates and counts have a table each. */
static wm_mean_kind kind_of(const wm_judgement *judgement) {
    wm_mean_kind kind = 0;
    while (kind < WM_MEAN_INSTRUCTIONS &&
           (judgement->metric == NULL || strcmp(judgement->metric, mean_names[kind]) != 0)) {
        kind++;
    }
    return kind;
}

static bool is_timed(const wm_judgement *judgement) {
    return kind_of(judgement) == WM_MEAN_TIME;
}

static void add_judgement(wm_table *table, const wm_judgement *judgement) {
    static wm_text (*const formats[WM_MEAN_COUNT])(double) = {wm_text_seconds, wm_text_estimate,
                                                              wm_text_count};
    const wm_row *row = judgement->subject.row;
    wm_text (*const format)(double) = formats[kind_of(judgement)];
    wm_table_cell(table, "%s", wm_verdict_names[judgement->verdict]);
    wm_table_cell(table, "%s", wm_case_name(row).text);
    wm_table_cell(table, "%s", row->variant);
    wm_table_cell(table, "%s %s", judgement->subject.device->kind, judgement->subject.device->name);
    wm_table_cell(table, "%s", judgement->metric == NULL ? "" : judgement->metric);
    wm_table_cell(table, "%s", format(judgement->base_value).text);
    wm_table_cell(table, "%s", format(judgement->new_value).text);
    wm_table_cell(table, "%s", wm_text_ratio(judgement->ratio.value).text);
    wm_table_cell(table, "%s",
                  is_timed(judgement) ? wm_text_ratio_interval(judgement->ratio).text : "");
}

static bool is_listed(const wm_comparison *comparison, const wm_judgement *judgement,
                      wm_verdict verdict) {
    return judgement->verdict == verdict &&
           (verdict != WM_UNCHANGED || judgement->unchecked.count > 0 || judgement->remarkable ||
            (comparison->count <= FEW_ROWS && judgement->metric != NULL));
}

static const char *name_of(const wm_judgement *judgement, wm_error *name) {
    const wm_row *row = judgement->subject.row;
    wm_error_set(name, "%s, %s", wm_case_name(row).text, row->variant);
    return name->text;
}

/* What the verdicts alone would leave unsaid. */
static void add_caveats(const wm_comparison *comparison, wm_error *line) {
    size_t named = 0;
    if (comparison->known > 0) {
        wm_error_append(line, "; %s", wm_text_amount(comparison->known, "known finding").text);
    }
    if (comparison->by_digest > 0) {
        wm_error_append(line, "; outputs of %zu compared by digest", comparison->by_digest);
    }
    if (comparison->by_counts > 0) {
        wm_error_append(line, "; %zu judged by counts alone", comparison->by_counts);
    }
    if (comparison->at_emulated_size > 0) {
        wm_error_append(line, "; %zu estimated at the emulated size only",
                        comparison->at_emulated_size);
    }
    if (comparison->interrupted != NULL) {
        wm_error_append(line, "; the run of %s was interrupted", comparison->interrupted);
    }
    if (comparison->unchecked > 0) {
        wm_error_append(line, "; %zu not checked:", comparison->unchecked);
    }
    /* Those that may fail it come first. */
    for (size_t i = 0; i < 2 * comparison->count && named < NAMED_ROWS; i++) {
        const wm_judgement *judgement = &comparison->judgements[i % comparison->count];
        wm_error name;
        if (judgement->unchecked.count > 0 &&
            (judgement->gap == WM_GAP_NAMED) == (i >= comparison->count)) {
            wm_error_append(line, "%s %.200s", named++ == 0 ? "" : ";", name_of(judgement, &name));
        }
    }
    if (named < comparison->unchecked) {
        wm_error_append(line, "; and %zu more", comparison->unchecked - named);
    }
}

static const char *conclusion_of(const wm_comparison *comparison, wm_error *text) {
    wm_error tally = {""};
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        if (comparison->verdicts[verdict] > 0) {
            wm_error_append(&tally, "%s%zu %s", tally.text[0] == '\0' ? "" : ", ",
                            comparison->verdicts[verdict], wm_verdict_names[verdict]);
        }
    }
    wm_error caveats = {""};
    add_caveats(comparison, &caveats);
    wm_error_set(text, "Result: %s (%s)%s", conclusions[comparison->conclusion],
                 comparison->count == 0 ? "no rows" : tally.text, caveats.text);
    return text->text;
}

/* "" if no row has figures on both sides. */
static const char *overall_of(const wm_comparison *comparison, wm_error *text) {
    text->text[0] = '\0';
    for (size_t kind = 0; kind < WM_MEAN_COUNT; kind++) {
        const wm_mean *mean = &comparison->means[kind];
        if (mean->rows > 0) {
            wm_error_append(text, "%s%s %s over %s",
                            text->text[0] == '\0' ? "Geometric mean of new/base: " : "; ",
                            mean_names[kind], wm_text_ratio(mean->ratio).text,
                            wm_text_amount(mean->rows, "row").text);
        }
    }
    return text->text;
}

static void print_summary(FILE *stream, wm_style style, const wm_comparison *comparison) {
    wm_error text;
    wm_print_heading(stream, style, "%s", conclusion_of(comparison, &text));
    if (overall_of(comparison, &text)[0] != '\0') {
        wm_print_note(stream, style, "%s.", text.text);
    }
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

static wm_status print_table(FILE *stream, wm_style style, const wm_comparison *comparison,
                             wm_mean_kind kind, bool *printed, wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "verdict", "case", "variant", "card", "metric", "base", "new", "new/base",
                 "interval");
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        for (const wm_judgement *judgement = comparison->judgements;
             judgement < comparison->judgements + comparison->count; judgement++) {
            if (kind_of(judgement) == kind && is_listed(comparison, judgement, verdict)) {
                add_judgement(&table, judgement);
            }
        }
    }
    const bool any = table.cell_count > table.columns;
    fputs(any && *printed && style == WM_STYLE_PLAIN ? "\n" : "", stream);
    *printed |= any;
    return wm_table_print(&table, stream, style, error);
}

static bool has_several_cards(const wm_comparison *comparison) {
    bool several = false;
    for (size_t i = 1; i < comparison->count && !several; i++) {
        const wm_result_device *card = comparison->judgements[i].subject.device;
        several = !wm_device_is_host(card) &&
                  wm_card_key(card) != wm_card_key(comparison->judgements->subject.device);
    }
    return several;
}

static void print_why(FILE *stream, wm_style style, const wm_comparison *comparison) {
    const wm_judgement *end = comparison->judgements + comparison->count;
    const bool several_cards = has_several_cards(comparison);
    wm_told told = {0};
    bool headed = false;
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        for (const wm_judgement *judgement = comparison->judgements; judgement < end; judgement++) {
            if (judgement->verdict != verdict ||
                judgement->why.count + judgement->asides.count == 0 ||
                (verdict == WM_UNCHANGED && judgement->unchecked.count == 0 &&
                 !judgement->remarkable)) {
                continue;
            }
            if (!headed) {
                wm_print_heading(stream, style, "Why");
                headed = true;
            }
            wm_print_reasons(stream, style, judgement, several_cards, &told);
        }
    }
    wm_arena_free(&told.arena);
}

wm_status wm_print_verdicts(FILE *stream, wm_style style, const wm_comparison *comparison,
                            wm_error *error) {
    bool printed = false;
    if (style != WM_STYLE_PLAIN) {
        print_summary(stream, style, comparison);
    }
    for (wm_mean_kind kind = 0; kind < WM_MEAN_COUNT; kind++) {
        WM_TRY(print_table(stream, style, comparison, kind, &printed, error));
    }
    print_why(stream, style, comparison);
    if (style == WM_STYLE_PLAIN) {
        print_summary(stream, style, comparison);
    }
    return WM_OK;
}

void wm_print_verdicts_github(FILE *stream, const wm_comparison *comparison) {
    wm_error text;
    wm_error overall;
    wm_told told = {0};
    /* GitHub shows only the first few of each level. */
    for (wm_verdict verdict = 0; verdict < WM_VERDICT_COUNT; verdict++) {
        for (size_t i = 0; i < comparison->count; i++) {
            if (comparison->judgements[i].verdict == verdict) {
                wm_print_annotations(stream, comparison, &comparison->judgements[i], &told);
            }
        }
    }
    wm_arena_free(&told.arena);
    conclusion_of(comparison, &text);
    wm_error_append(&text, "\n%s",
                    comparison->conclusion == WM_NOT_COMPARABLE ? comparison->obstacle
                                                                : overall_of(comparison, &overall));
    wm_print_annotation(stream, comparison->conclusion >= WM_MACHINE_FAILED ? "error" : "notice",
                        "warpmark", text.text);
}

static wm_junit_outcome outcome_of(const wm_comparison *comparison, const wm_judgement *judgement) {
    return wm_judgement_fails(comparison, judgement)                            ? WM_JUNIT_FAILURE
           : judgement->verdict <= WM_NOT_RUN || judgement->unchecked.count > 0 ? WM_JUNIT_SKIPPED
                                                                                : WM_JUNIT_PASSED;
}

void wm_print_verdicts_junit(FILE *stream, const wm_comparison *comparison) {
    size_t outcomes[3] = {0};
    for (size_t i = 0; i < comparison->count; i++) {
        outcomes[outcome_of(comparison, &comparison->judgements[i])]++;
    }
    /* A comparison that fails must not look green because no single row does. */
    const bool whole = comparison->conclusion != WM_PASSED && outcomes[WM_JUNIT_FAILURE] == 0;
    wm_junit_begin(stream, "warpmark compare", comparison->count + whole,
                   outcomes[WM_JUNIT_FAILURE] + whole, outcomes[WM_JUNIT_SKIPPED]);
    for (const wm_judgement *judgement = comparison->judgements;
         judgement < comparison->judgements + comparison->count; judgement++) {
        const wm_observation *seen =
            judgement->now.count > 0 ? &judgement->now.items[0] : &judgement->subject;
        g_autoptr(GString) message = g_string_new("");
        g_autofree char *reasons = wm_reasons_text(judgement);
        if (judgement->metric != NULL) {
            g_string_printf(message, "%s %.6g -> %.6g; ", judgement->metric, judgement->base_value,
                            judgement->new_value);
        }
        if (judgement->blame != NULL && judgement->blame->line_count > 0) {
            const wm_source_place *place = &judgement->blame->lines[0].place;
            g_string_append_printf(message, "at %s:%u; ", place->file, place->line);
        }
        g_string_append(message, reasons);
        wm_junit_case(stream, seen->row, seen->device, outcome_of(comparison, judgement),
                      judgement->verdict > WM_NOT_RUN ? "not checked"
                                                      : wm_verdict_names[judgement->verdict],
                      message->str);
    }
    if (whole) {
        wm_junit_case(stream, NULL, NULL, WM_JUNIT_FAILURE, conclusions[comparison->conclusion],
                      comparison->obstacle);
    }
    wm_junit_end(stream);
}

static json_t *judgement_to_json(const wm_judgement *judgement) {
    static const char *const checks[] = {[WM_OUTPUTS_NOT_COMPARED] = "not compared",
                                         [WM_OUTPUTS_BY_DIGEST] = "by digest",
                                         [WM_OUTPUTS_BY_ELEMENT] = "by element",
                                         [WM_OUTPUTS_VERIFIED] = "verified"};
    const wm_observation *subject = &judgement->subject;
    const wm_row *row = subject->row;
    json_t *object =
        json_pack("{sssosss{ssssss?}ss?ss}", "workload", row->workload, "params",
                  wm_params_to_json(&row->params), "variant", row->variant, "card", "kind",
                  subject->device->kind, "name", subject->device->name, "mig_profile",
                  subject->device->mig_profile, "mode", wm_row_mode(subject->results, row),
                  "verdict", wm_verdict_names[judgement->verdict]);
    wm_json_put(&object, "by", wm_json_text(judgement->basis));
    wm_json_put(&object, "metric", wm_json_text(judgement->metric));
    wm_json_put(&object, "base", wm_json_number(judgement->base_value));
    wm_json_put(&object, "new", wm_json_number(judgement->new_value));
    wm_json_put(&object, "ratio", wm_json_number(judgement->ratio.value));
    wm_json_put(&object, "interval", wm_interval_to_json(judgement->ratio));
    wm_json_put(&object, "threshold", wm_json_number(judgement->threshold));
    wm_json_put(&object, "outputs", json_string(checks[judgement->outputs]));
    g_autofree char *unchecked = wm_reasons_join(&judgement->unchecked);
    g_autofree char *why = wm_reasons_text(judgement);
    wm_json_put(&object, "not_checked", wm_json_text(unchecked));
    wm_json_put(&object, "why", wm_json_text(why));
    wm_reasons_put(&object, judgement);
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
        wm_json_add(&rows, judgement_to_json(&comparison->judgements[i]));
    }
    json_t *means = json_object();
    for (size_t kind = 0; kind < WM_MEAN_COUNT; kind++) {
        const wm_mean *mean = &comparison->means[kind];
        if (mean->rows > 0) {
            wm_json_put(&means, mean_names[kind],
                        json_pack("{sosI}", "ratio", wm_json_number(mean->ratio), "rows",
                                  (json_int_t)mean->rows));
        }
    }
    return json_pack("{sssosbsIss?sososo}", "conclusion", conclusions[comparison->conclusion],
                     "not_comparable", wm_json_text(comparison->obstacle), "one_run_a_side",
                     comparison->weak, "not_checked", (json_int_t)comparison->unchecked,
                     "interrupted", comparison->interrupted, "geometric_mean", means, "summary",
                     summary, "results", rows);
}
