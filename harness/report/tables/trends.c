#include "report/tables/trends.h"

#include "result/keys.h"
#include "result/write.h"

#include <stdlib.h>

enum {
    SPARK_WIDTH = 24,
    MOST_CHANGES = 200
};

static const char *const metrics_in_seconds[] = {"time", "estimate"};

wm_text wm_text_run(const wm_history_run *run) {
    wm_text text;
    if (run->commit == NULL) {
        snprintf(text.text, sizeof text.text, "%.60s", wm_path_name(run->path));
    } else {
        snprintf(text.text, sizeof text.text, "%.10s%s", run->commit, run->dirty ? "-dirty" : "");
    }
    return text;
}

wm_formatter wm_trend_formatter(const wm_trend *trend) {
    return strcmp(trend->metric, metrics_in_seconds[0]) == 0   ? wm_text_seconds
           : strcmp(trend->metric, metrics_in_seconds[1]) == 0 ? wm_text_estimate
                                                               : wm_text_count;
}

static int largest_rise_first(const void *left, const void *right) {
    const wm_trend_change *a = left;
    const wm_trend_change *b = right;
    const double ratios[] = {a->change->ratio, b->change->ratio};
    if (ratios[0] != ratios[1]) {
        return ratios[0] > ratios[1] ? -1 : 1;
    }
    return a->trend != b->trend ? (a->trend > b->trend) - (a->trend < b->trend)
                                : (a->change > b->change) - (a->change < b->change);
}

void wm_history_rank(wm_arena *arena, const wm_history *history, wm_trend_change **changes,
                     size_t *count) {
    *changes = NULL;
    *count = 0;
    for (size_t i = 0; i < history->trend_count; i++) {
        const wm_trend *trend = &history->trends[i];
        for (size_t j = 0; j < trend->changes.count; j++) {
            WM_PUSH(arena, *changes, *count, (wm_trend_change){trend, &trend->changes.items[j]});
        }
    }
    if (*count > 0) {
        qsort(*changes, *count, sizeof **changes, largest_rise_first);
    }
}

static double per_commit(wm_trend_change found) {
    const ptrdiff_t commits = wm_trend_point(found.trend, found.change->position) -
                              wm_trend_point(found.trend, found.change->since);
    return pow(found.change->ratio, 1 / (double)commits);
}

/* What changed beside the commit; "" if nothing did. */
static const char *other_cause(wm_trend_change found, wm_error *text) {
    const wm_history_point *before = wm_trend_point(found.trend, found.change->since);
    const wm_history_point *after = wm_trend_point(found.trend, found.change->position);
    const char *const facts[][3] = {{"nvcc", before->run->compiler, after->run->compiler},
                                    {"the driver", before->driver, after->driver}};
    text->text[0] = '\0';
    for (size_t i = 0; i < WM_COUNT(facts); i++) {
        if (facts[i][1] != NULL && facts[i][2] != NULL && strcmp(facts[i][1], facts[i][2]) != 0) {
            wm_error_append(text, "%s%s went from %s to %s", text->text[0] == '\0' ? "" : "; ",
                            facts[i][0], facts[i][1], facts[i][2]);
        }
    }
    return text->text;
}

const char *wm_change_text(wm_trend_change found, wm_error *text) {
    const wm_trend *trend = found.trend;
    const wm_change *change = found.change;
    const wm_history_point *before = wm_trend_point(trend, change->since);
    const wm_history_point *after = wm_trend_point(trend, change->position);
    wm_error cause;
    wm_error_set(text, "%s, %s, on %s: %s %s ", wm_case_name(&trend->names).text,
                 trend->names.variant, trend->card.name, trend->metric,
                 change->drift ? "drifted" : "stepped");
    if (isinf(change->ratio) || change->ratio == 0) {
        wm_error_append(text, "%s 0", change->ratio == 0 ? "to" : "from");
    } else {
        wm_error_append(text, "%s", wm_text_ratio(change->ratio).text);
    }
    if (change->drift) {
        wm_error_append(text, " from %s to %s, %+.2g%% a commit", wm_text_run(before->run).text,
                        wm_text_run(after->run).text, 100 * (per_commit(found) - 1));
    } else {
        wm_error_append(text, " at %s", wm_text_run(after->run).text);
        if (after->run->title != NULL && !after->run->dirty) {
            wm_error_append(text, " (%.72s)", after->run->title);
        }
    }
    if (other_cause(found, &cause)[0] != '\0') {
        wm_error_append(text, "; %s", cause.text);
    }
    return text->text;
}

const char *wm_history_tally(const wm_history *history, wm_error *text) {
    size_t counts[2] = {0};
    for (size_t i = 0; i < history->trend_count; i++) {
        for (size_t j = 0; j < history->trends[i].changes.count; j++) {
            counts[history->trends[i].changes.items[j].drift]++;
        }
    }
    wm_error_set(text, "%s of %s, %s: %s and %s.", wm_text_amount(history->run_count, "run").text,
                 wm_text_amount(history->position_count, "version").text,
                 wm_text_amount(history->trend_count, "row").text,
                 wm_text_amount(counts[0], "step").text, wm_text_amount(counts[1], "drift").text);
    return text->text;
}

/* Its height spans at least a tenth, so that noise looks as small as it is. */
static wm_text sparkline(const wm_trend *trend) {
    static const char *const bars[] = {"\u2581", "\u2582", "\u2583", "\u2584",
                                       "\u2585", "\u2586", "\u2587", "\u2588"};
    const size_t width = wm_min(trend->point_count, SPARK_WIDTH);
    double values[SPARK_WIDTH];
    double least = INFINITY;
    double most = 0;
    wm_text text = {""};
    for (size_t i = 0; i < width; i++) {
        values[i] = trend->points[i * (trend->point_count - 1) / wm_max(width - 1, 1)].value;
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    char *next = text.text;
    for (size_t i = 0; i < width; i++) {
        const double height = fmax((values[i] - least) / fmax(most - least, least / 10), 0);
        next = stpcpy(next, bars[lround(height * 7)]);
    }
    return text;
}

static wm_status print_courses(FILE *stream, wm_style style, const wm_history *history,
                               wm_formatter format, wm_error *error) {
    wm_table table = {0};
    const char *metric = NULL;
    WM_TABLE_ROW(&table, "case", "variant", "card", "first", "last", "last/first", "course",
                 "changes");
    for (size_t i = 0; i < history->trend_count; i++) {
        const wm_trend *trend = &history->trends[i];
        const double first = trend->points[0].value;
        const double last = trend->points[trend->point_count - 1].value;
        if (wm_trend_formatter(trend) == format) {
            metric = trend->metric;
            wm_table_cell(&table, "%s", wm_case_name(&trend->names).text);
            wm_table_cell(&table, "%s", trend->names.variant);
            wm_table_cell(&table, "%s", trend->card.name);
            wm_table_cell(&table, "%s", format(first).text);
            wm_table_cell(&table, "%s", format(last).text);
            wm_table_cell(&table, "%s", trend->mixed ? "" : wm_text_ratio(last / first).text);
            wm_table_cell(&table, "%s", sparkline(trend).text);
            wm_table_cell(&table, "%.0zu", trend->changes.count);
        }
    }
    if (metric != NULL) {
        wm_print_heading(stream, style, "By %s", metric);
    }
    return wm_table_print(&table, stream, style, error);
}

static void print_changes(FILE *stream, wm_style style, wm_arena *arena,
                          const wm_history *history) {
    wm_trend_change *changes = NULL;
    size_t count = 0;
    size_t mixed = 0;
    size_t short_of_runs = 0;
    wm_error text;
    wm_history_rank(arena, history, &changes, &count);
    wm_print_heading(stream, style, "%s", wm_history_tally(history, &text));
    for (size_t i = 0; i < wm_min(count, MOST_CHANGES); i++) {
        wm_print_note(stream, style, "%s", wm_change_text(changes[i], &text));
    }
    if (count > MOST_CHANGES) {
        wm_print_note(stream, style, "`warpmark history --json` has %zu more.",
                      count - MOST_CHANGES);
    }
    for (size_t i = 0; i < history->trend_count; i++) {
        mixed += history->trends[i].mixed;
        short_of_runs += wm_trend_formatter(&history->trends[i]) == wm_text_seconds &&
                         history->trends[i].sample_count < WM_LEAST_TIMED_RUNS;
    }
    if (mixed > 0) {
        wm_print_note(
            stream, style,
            "The estimates of %s are of several models or sizes, and each is compared only "
            "with its like.",
            wm_text_amount(mixed, "row").text);
    }
    if (short_of_runs > 0) {
        wm_print_note(stream, style, "Not judged: %s with times from fewer than %d runs.",
                      wm_text_amount(short_of_runs, "row").text, WM_LEAST_TIMED_RUNS);
    }
}

wm_status wm_print_history(FILE *stream, wm_style style, const wm_history *history,
                           wm_error *error) {
    static const wm_formatter formats[] = {wm_text_seconds, wm_text_estimate, wm_text_count};
    wm_arena arena = {0};
    for (size_t i = 0; i < WM_COUNT(formats); i++) {
        WM_TRY(print_courses(stream, style, history, formats[i], error));
    }
    print_changes(stream, style, &arena, history);
    wm_arena_free(&arena);
    return WM_OK;
}

static json_t *point_to_json(const wm_history_point *point) {
    const wm_history_run *run = point->run;
    return json_pack("{sososbsiso}", "commit", wm_json_text(run->commit), "value",
                     wm_json_number(point->value), "dirty", run->dirty, "runs", (int)point->runs,
                     "file", wm_json_text(wm_path_name(run->path)));
}

static json_t *change_to_json(wm_trend_change found) {
    const wm_change *change = found.change;
    const wm_history_run *run = wm_trend_point(found.trend, change->position)->run;
    wm_error cause;
    return json_pack("{sososssosososo}", "commit", wm_json_text(run->commit), "ratio",
                     wm_json_number(change->ratio), "kind", change->drift ? "drift" : "step",
                     "since", wm_json_text(wm_trend_point(found.trend, change->since)->run->commit),
                     "per_commit", wm_json_number(per_commit(found)), "file",
                     wm_json_text(wm_path_name(run->path)), "also",
                     wm_json_text(other_cause(found, &cause)));
}

static json_t *trend_to_json(const wm_trend *trend) {
    json_t *points = json_array();
    json_t *steps = json_array();
    for (size_t i = 0; i < trend->point_count; i++) {
        wm_json_add(&points, point_to_json(&trend->points[i]));
    }
    for (size_t i = 0; i < trend->changes.count; i++) {
        wm_json_add(&steps, change_to_json((wm_trend_change){trend, &trend->changes.items[i]}));
    }
    return json_pack("{sssosssss{ssssss?}ss?sssoso}", "workload", trend->names.workload, "params",
                     wm_params_to_json(&trend->names.params), "variant", trend->names.variant,
                     "device", trend->card.id, "card", "kind", trend->card.kind, "name",
                     trend->card.name, "mig_profile", trend->card.mig_profile, "mode", trend->mode,
                     "metric", trend->metric, "steps", steps, "points", points);
}

wm_status wm_print_history_json(FILE *stream, const wm_history *history, wm_error *error) {
    fputs("{\"results\": [", stream);
    for (size_t i = 0; i < history->trend_count; i++) {
        json_t *object = trend_to_json(&history->trends[i]);
        WM_NEED(object, error);
        fputs(i == 0 ? "\n" : ",\n", stream);
        json_dumpf(object, stream, JSON_REAL_PRECISION(15));
        json_decref(object);
    }
    fputs("\n]}\n", stream);
    return WM_OK;
}
