#include "report/ci/exports.h"

#include "base/map.h"
#include "report/ci/junit.h"
#include "report/tables/estimates.h"
#include "report/text/text.h"
#include "result/keys.h"
#include "result/outcome.h"

#include <math.h>

static void put_text(FILE *stream, const char *text) {
    fputc(',', stream);
    wm_write_csv(stream, text == NULL ? "" : text);
}

static void put_number(FILE *stream, double value) {
    if (isfinite(value)) {
        fprintf(stream, ",%.15g", value);
    } else {
        fputc(',', stream);
    }
}

static bool is_measured(const wm_ladder *ladder, const wm_row *row) {
    return row->time.round_count > 0 && !ladder->device->stand_in;
}

typedef struct {
    const char **names;
    size_t count;
} metric_names;

/* The row's stored figures, or with NULL their names. */
static void put_figure_names(FILE *stream, wm_figure_source source) {
    WM_EACH_FIGURE (figure) {
        if (figure->source == source) {
            put_text(stream, figure->name);
        }
    }
}

static void put_figures(FILE *stream, const wm_row *row, wm_figure_source source) {
    WM_EACH_FIGURE (figure) {
        if (figure->source == source) {
            put_number(stream, wm_row_figure(row, figure));
        }
    }
}

static void put_estimate(FILE *stream, const wm_ladder *ladder, const wm_row *row) {
    const wm_interval range = wm_forecast_range(row->forecast);
    put_number(stream, range.value);
    put_number(stream, range.low);
    put_number(stream, range.high);
    put_number(stream, wm_estimated_speedup(row, ladder->baseline));
    put_text(stream, row->forecast == NULL ? "" : wm_bound_names[row->forecast->bound]);
    put_text(stream, row->forecast == NULL ? "" : wm_params_format(row->forecast->params).text);
    put_figures(stream, row, WM_FROM_MACHINE);
}

static void put_row(FILE *stream, const wm_ladder *ladder, const wm_row *row,
                    const metric_names *metrics) {
    static const wm_interval unknown = {NAN, NAN, NAN};
    const wm_interval time = is_measured(ladder, row) ? row->time.summary.median : unknown;
    const wm_interval speedup = is_measured(ladder, row) ? row->speedup : unknown;
    const wm_params_text params = wm_params_format(&row->params);
    wm_error flags = {""};
    for (size_t i = 0; i < row->flag_count; i++) {
        wm_error_append(&flags, "%s%s", i == 0 ? "" : " ", row->flags[i]);
    }
    const char *const texts[] = {params.text,
                                 row->variant,
                                 row->device,
                                 ladder->device->name,
                                 row->baseline,
                                 wm_row_status_names[row->status],
                                 row->reason,
                                 row->checked_against,
                                 wm_row_mode(ladder->results, row),
                                 flags.text,
                                 ladder->results->started};
    const double numbers[] = {time.value,    time.low,    time.high,
                              speedup.value, speedup.low, speedup.high};
    wm_write_csv(stream, row->workload);
    for (size_t i = 0; i < WM_COUNT(texts); i++) {
        put_text(stream, texts[i]);
    }
    for (size_t i = 0; i < WM_COUNT(numbers); i++) {
        put_number(stream, numbers[i]);
    }
    put_figures(stream, row, WM_FROM_RESOURCES);
    put_figures(stream, row, WM_FROM_COUNTER);
    for (size_t i = 0; i < metrics->count; i++) {
        put_number(stream,
                   ladder->device->stand_in ? (double)NAN : wm_row_metric(row, metrics->names[i]));
    }
    put_estimate(stream, ladder, row);
    fputc('\n', stream);
}

static void add_metric_names(wm_arena *arena, wm_map *seen, const wm_row *row,
                             metric_names *metrics) {
    for (const wm_metric *metric = row->metrics; metric < row->metrics + row->metric_count;
         metric++) {
        uint64_t *uses = wm_map_insert(seen, arena, metric->name, strlen(metric->name));
        if ((*uses)++ == 0) {
            WM_PUSH(arena, metrics->names, metrics->count, metric->name);
        }
    }
}

void wm_export_csv(FILE *stream, const wm_ladders *ladders, wm_arena *arena) {
    const wm_ladder *end = ladders->items + ladders->count;
    metric_names metrics = {0};
    wm_map seen = {0};
    for (const wm_ladder *ladder = ladders->items; ladder < end; ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            add_metric_names(arena, &seen, ladder->rows[i], &metrics);
        }
    }
    fputs("workload,params,variant,device,card,baseline,status,reason,checked_against,mode,flags,"
          "started,median,median_low,median_high,speedup,speedup_low,speedup_high",
          stream);
    put_figure_names(stream, WM_FROM_RESOURCES);
    put_figure_names(stream, WM_FROM_COUNTER);
    for (size_t i = 0; i < metrics.count; i++) {
        put_text(stream, metrics.names[i]);
    }
    fputs(",estimate,estimate_low,estimate_high,estimated_speedup,estimate_bound,estimate_params",
          stream);
    put_figure_names(stream, WM_FROM_MACHINE);
    fputc('\n', stream);
    for (const wm_ladder *ladder = ladders->items; ladder < end; ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            put_row(stream, ladder, ladder->rows[i], &metrics);
        }
    }
}

/* A row fails here if it fails its run. */
static wm_junit_outcome outcome_of(const wm_ladder *ladder, const wm_row *row, const char **why) {
    return wm_row_outcome(ladder->results, row, false, why) != WM_OUTCOME_PASSED ? WM_JUNIT_FAILURE
           : row->status == WM_ROW_SKIPPED                                       ? WM_JUNIT_SKIPPED
                                                                                 : WM_JUNIT_PASSED;
}

void wm_export_junit(FILE *stream, const wm_ladders *ladders) {
    const wm_ladder *end = ladders->items + ladders->count;
    size_t outcomes[3] = {0};
    const char *why = NULL;
    for (const wm_ladder *ladder = ladders->items; ladder < end; ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            outcomes[outcome_of(ladder, ladder->rows[i], &why)]++;
        }
    }
    wm_junit_begin(stream, "warpmark", outcomes[0] + outcomes[1] + outcomes[2],
                   outcomes[WM_JUNIT_FAILURE], outcomes[WM_JUNIT_SKIPPED]);
    for (const wm_ladder *ladder = ladders->items; ladder < end; ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            const wm_row *row = ladder->rows[i];
            const wm_junit_outcome outcome = outcome_of(ladder, row, &why);
            wm_junit_case(
                stream, row, ladder->device, outcome,
                row->status == WM_ROW_OK ? "weak check" : wm_row_status_names[row->status], why);
        }
    }
    wm_junit_end(stream);
}

static json_t *github_entry(const wm_ladder *ladder, const wm_row *row, const char *what,
                            const char *unit, double value) {
    wm_error name;
    wm_error_set(&name, "%s %s %s on %s %s: %s", row->workload, wm_params_format(&row->params).text,
                 row->variant, ladder->device->kind, ladder->device->name, what);
    return json_pack("{sossso}", "name", wm_json_text(name.text), "unit", unit, "value",
                     wm_json_number(value));
}

static void add_github_entries(json_t **list, const wm_ladder *ladder, const wm_row *row) {
    if (is_measured(ladder, row)) {
        const wm_interval time = row->time.summary.median;
        json_t *entry =
            github_entry(ladder, row, wm_row_mode(ladder->results, row), "s", time.value);
        if (isfinite(time.low)) {
            wm_json_put(&entry, "range", json_sprintf("+/- %.3g", (time.high - time.low) / 2));
        }
        wm_json_add(list, entry);
    } else if (row->counts != NULL) {
        WM_EACH_FIGURE (figure) {
            if (figure->caption != NULL) {
                wm_json_add(list, github_entry(ladder, row, figure->caption, figure->unit,
                                               wm_row_figure(row, figure)));
            }
        }
    }
}

/* The action tells entries apart by name alone, so the last run of each stands. */
static json_t *without_repeats(json_t *list) {
    json_t *by_name = list == NULL ? NULL : json_object();
    const char *name = NULL;
    json_t *entry = NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        wm_json_put(&by_name, wm_json_text_at(json_array_get(list, i), "name"),
                    json_incref(json_array_get(list, i)));
    }
    json_t *unique = by_name == NULL ? NULL : json_array();
    json_object_foreach (by_name, name, entry) {
        wm_json_add(&unique, json_incref(entry));
    }
    json_decref(by_name);
    json_decref(list);
    return unique;
}

json_t *wm_export_github(const wm_ladders *ladders) {
    json_t *list = json_array();
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            add_github_entries(&list, ladder, ladder->rows[i]);
        }
    }
    return without_repeats(list);
}
