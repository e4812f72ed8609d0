#include "result/write.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *wm_param_to_json(const wm_param *param) {
    switch (param->type) {
    case WM_PARAM_INTEGER:
        return json_integer(param->integer);
    case WM_PARAM_REAL:
        return json_real(param->real);
    default:
        return param->text[0] == '\0' ? json_string("") : wm_json_text(param->text);
    }
}

json_t *wm_params_to_json(const wm_params *params) {
    json_t *object = json_object();
    for (size_t i = 0; i < params->count; i++) {
        wm_json_put(&object, params->items[i].name, wm_param_to_json(&params->items[i]));
    }
    return object;
}

static json_t *input_hashes(const wm_params *params) {
    json_t *object = json_object();
    for (size_t i = 0; i < params->count; i++) {
        if (params->items[i].hash != NULL) {
            wm_json_put(&object, params->items[i].name, json_string(params->items[i].hash));
        }
    }
    return object;
}

static json_t *numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        wm_json_add(&array, wm_json_number(values[i]));
    }
    return array;
}

static json_t *texts(const char *const *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        wm_json_add(&array, wm_json_text(values[i]));
    }
    return array;
}

json_t *wm_interval_to_json(wm_estimate estimate) {
    return isfinite(estimate.low) && isfinite(estimate.high)
               ? numbers((const double[]){estimate.low, estimate.high}, 2)
               : json_null();
}

static json_t *named_numbers(json_t *object, const wm_metric *metrics, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wm_json_put(&object, metrics[i].name, wm_json_number(metrics[i].value));
    }
    return object;
}

static json_t *resources(const wm_resources *used) {
    json_t *object = json_object();
    WM_EACH_FIGURE (figure) {
        if (figure->source == WM_FROM_RESOURCES) {
            wm_json_put(&object, figure->name, wm_json_number(wm_figure_value(figure, NULL, used)));
        }
    }
    return object;
}

static json_t *time_to_json(const wm_time *time) {
    if (time->round_count == 0) {
        return json_null();
    }
    json_t *rounds = json_array();
    json_t *clocks = json_array();
    json_t *throttles = json_array();
    for (size_t i = 0; i < time->round_count; i++) {
        wm_json_add(&rounds, numbers(time->rounds[i].samples, time->rounds[i].count));
        wm_json_add(&clocks, wm_json_number(time->rounds[i].sm_clock));
        wm_json_add(&throttles, wm_json_text(time->rounds[i].throttle));
    }
    const wm_summary *summary = &time->summary;
    const wm_metric fields[] = {{"mean", summary->mean}, {"stddev", summary->deviation},
                                {"min", summary->min},   {"p5", summary->p5},
                                {"q1", summary->q1},     {"q3", summary->q3},
                                {"p95", summary->p95},   {"max", summary->max},
                                {"mad", summary->mad},   {"outliers", (double)summary->outliers},
                                {"batch", time->batch}};
    json_t *object =
        json_pack("{ss?soso}", "mode", time->mode, "median", wm_json_number(summary->median.value),
                  "ci95", wm_interval_to_json(summary->median));
    object = named_numbers(object, fields, WM_COUNT(fields));
    wm_json_put(&object, "stopped", wm_json_text(time->stopped));
    wm_json_put(&object, "rounds", rounds);
    wm_json_put(&object, "sm_clocks", clocks);
    wm_json_put(&object, "throttle_reasons", throttles);
    return object;
}

static json_t *estimate_to_json(wm_estimate estimate) {
    return isfinite(estimate.value) ? json_pack("{soso}", "value", wm_json_number(estimate.value),
                                                "ci95", wm_interval_to_json(estimate))
                                    : json_null();
}

static json_t *add_counts(json_t *object, const wm_counts *counts, bool with_zeros) {
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        if (counts->of[counter] != WM_COUNT_ABSENT && (with_zeros || counts->of[counter] != 0)) {
            wm_json_put(&object, wm_counter_figure(counter)->name,
                        json_integer((json_int_t)counts->of[counter]));
        }
    }
    return object;
}

static json_t *counts_to_json(const wm_counts *counts) {
    return counts == NULL ? json_null() : add_counts(json_object(), counts, true);
}

static json_t *outputs(const wm_row *row) {
    json_t *object = json_object();
    for (const wm_digest *digest = row->outputs; digest < row->outputs + row->output_count;
         digest++) {
        const wm_metric fields[] = {{"sum", digest->sum},
                                    {"norm", digest->norm},
                                    {"projection", digest->projection},
                                    {"tolerance", digest->tolerance}};
        json_t *member =
            named_numbers(json_pack("{ssss*}", "hash", digest->hash, "kernel", digest->kernel),
                          fields, isnan(digest->sum) ? 0 : WM_COUNT(fields));
        if (!isnan(digest->worst_error)) {
            wm_json_put(&member, "worst_error", wm_json_number(digest->worst_error));
        }
        wm_json_put(&object, digest->output.name, member);
    }
    return object;
}

/* What it takes to compare outputs that have no reference with another run's. */
static json_t *elements(const wm_row *row) {
    json_t *object = json_object();
    for (size_t i = 0; i < row->output_count && wm_row_lacks_reference(row); i++) {
        const wm_output *output = &row->outputs[i].output;
        const wm_metric fields[] = {{"count", (double)output->count},
                                    {"rtol", output->tolerance.rtol},
                                    {"atol", output->tolerance.atol},
                                    {"floor", output->tolerance.floor}};
        wm_json_put(&object, output->name,
                    named_numbers(json_pack("{ssss*}", "type", wm_element_names[output->type],
                                            "sketch", row->outputs[i].sketch),
                                  fields, wm_element_is_real(output->type) ? WM_COUNT(fields) : 1));
    }
    return object;
}

static json_t *input_buffers(const wm_row *row) {
    json_t *object = json_object();
    for (size_t i = 0; i < row->input_count && wm_row_lacks_reference(row); i++) {
        wm_json_put(&object, row->inputs[i].name, json_string(row->inputs[i].hash));
    }
    return object;
}

static json_t *add_launches(json_t *part, const wm_launches *launches) {
    if (launches == NULL) {
        return part;
    }
    const wm_dim3 grid = launches->shape.grid;
    const wm_dim3 block = launches->shape.block;
    wm_json_put(&part, "launches", json_integer((json_int_t)launches->count));
    wm_json_put(&part, "shape",
                json_pack("{sososIsbss}", "grid",
                          numbers((const double[]){grid.x, grid.y, grid.z}, 3), "block",
                          numbers((const double[]){block.x, block.y, block.z}, 3), "shared",
                          (json_int_t)launches->shape.shared_bytes, "varied", launches->varied,
                          "hash", launches->shapes_hash));
    wm_json_put(&part, "share", wm_json_number(launches->share));
    wm_json_put(&part, "resources", resources(&launches->resources));
    wm_json_put(&part, "code_hash", json_string(launches->code_hash));
    return part;
}

static json_t *line_to_json(const wm_line *line) {
    json_t *object =
        json_pack("{sosIso*so*}", "file", wm_json_text(line->file), "line", (json_int_t)line->line,
                  "text", line->text == NULL ? NULL : wm_json_text(line->text), "caller",
                  line->caller == 0 ? NULL : json_integer(line->caller - 1));
    return add_counts(object, &line->counts, false);
}

static json_t *findings_to_json(const wm_findings *list) {
    json_t *array = json_array();
    for (const wm_finding *own = list->items; own < list->items + list->count; own++) {
        wm_json_add(&array,
                    json_pack("{sssosososososo*}", "check", own->check, "kernel",
                              wm_json_text(own->kernel), "file", wm_json_text(own->file), "line",
                              own->line == 0 ? json_null() : json_integer(own->line), "message",
                              wm_json_text(own->message), "text", wm_json_text(own->text), "rivals",
                              own->rival_count == 0 ? NULL : texts(own->rivals, own->rival_count)));
    }
    return array;
}

/* A row has these members only where it has something to put in them. */
static void put_details(json_t **object, const wm_row *row) {
    json_t *series = json_object();
    json_t *parts = json_object();
    json_t *layout = json_array();
    json_t *lines = json_array();
    for (size_t i = 0; i < row->series_count; i++) {
        wm_json_put(&series, row->series[i].name,
                    numbers(row->series[i].values, row->series[i].count));
    }
    for (size_t i = 0; i < row->part_count; i++) {
        const wm_part *part = &row->parts[i];
        wm_json_put(
            &parts, part->name,
            add_launches(
                json_pack("{sososo*}", "seconds", estimate_to_json(part->seconds), "counts",
                          counts_to_json(part->counts), "estimate",
                          part->forecast == NULL ? NULL : wm_forecast_to_json(part->forecast)),
                part->launches));
    }
    for (size_t i = 0; i < row->layout_count; i++) {
        const wm_placement *array = &row->layout[i];
        wm_json_add(&layout,
                    json_pack("{sosIsIsIsI}", "name", wm_json_text(array->name), "offset",
                              (json_int_t)array->offset, "size", (json_int_t)array->bytes, "first",
                              (json_int_t)array->first, "last", (json_int_t)array->last));
    }
    for (size_t i = 0; i < row->line_count; i++) {
        wm_json_add(&lines, line_to_json(&row->lines[i]));
    }
    const struct {
        const char *key;
        json_t *value;
    } details[] = {{"inputs", input_hashes(&row->params)},
                   {"checks", texts(row->checks, row->check_count)},
                   {"warnings", texts(row->warnings, row->warning_count)},
                   {"findings", findings_to_json(&row->findings)},
                   {"tolerated", findings_to_json(&row->tolerated)},
                   {"input_buffers", input_buffers(row)},
                   {"elements", elements(row)},
                   {"series", series},
                   {"parts", parts},
                   {"layout", layout},
                   {"lines", lines}};
    for (size_t i = 0; i < WM_COUNT(details); i++) {
        if (details[i].value == NULL ||
            json_object_size(details[i].value) + json_array_size(details[i].value) > 0) {
            wm_json_put(object, details[i].key, details[i].value);
        } else {
            json_decref(details[i].value);
        }
    }
}

static void put_estimated(json_t **object, const wm_row *row) {
    if (row->machine_counts != NULL) {
        json_t *counts = json_object();
        WM_EACH_FIGURE (figure) {
            if (figure->source == WM_FROM_MACHINE) {
                wm_json_put(&counts, figure->key,
                            wm_json_number(round(wm_row_figure(row, figure))));
            }
        }
        wm_json_put(object, "machine_counts", counts);
    }
    if (row->forecast != NULL) {
        wm_json_put(object, "estimate", wm_forecast_to_json(row->forecast));
    } else if (row->unestimated != NULL) {
        wm_json_put(object, "no_estimate", wm_json_text(row->unestimated));
    }
}

json_t *wm_row_to_json(const wm_row *row) {
    json_t *object = json_object();
    wm_json_put(&object, "workload", wm_json_text(row->workload));
    wm_json_put(&object, "params", wm_params_to_json(&row->params));
    wm_json_put(&object, "variant", wm_json_text(row->variant));
    wm_json_put(&object, "device", wm_json_text(row->device));
    wm_json_put(&object, "baseline", wm_json_text(row->baseline));
    wm_json_put(&object, "status", json_string(wm_row_status_names[row->status]));
    wm_json_put(&object, "reason", wm_json_text(row->reason));
    wm_json_put(&object, "checked_against", wm_json_text(row->checked_against));
    wm_json_put(&object, "idea", wm_json_text(row->idea));
    if (row->control != NULL) {
        wm_json_put(&object, "control", wm_json_text(row->control));
    }
    if (row->own) {
        wm_json_put(&object, "own", json_true());
    }
    wm_json_put(&object, "standing", json_string(wm_standing_names[row->standing]));
    wm_json_put(&object, "case", json_integer(row->case_index));
    wm_json_put(&object, "code_hash", wm_json_text(row->code_hash));
    wm_json_put(&object, "input_hash", wm_json_text(row->input_hash));
    wm_json_put(&object, "flags", texts(row->flags, row->flag_count));
    wm_json_put(&object, "resources", resources(&row->resources));
    wm_json_put(&object, "time", time_to_json(&row->time));
    wm_json_put(&object, "speedup", estimate_to_json(row->speedup));
    wm_json_put(&object, "counts", counts_to_json(row->counts));
    wm_json_put(&object, "outputs", outputs(row));
    wm_json_put(&object, "metrics", named_numbers(json_object(), row->metrics, row->metric_count));
    const char *const remarks[][2] = {{"weakness", row->weakness},
                                      {"tuned", row->tuned},
                                      {"checked", row->checked},
                                      {"printed", row->printed}};
    for (size_t i = 0; i < WM_COUNT(remarks); i++) {
        if (remarks[i][1] != NULL) {
            wm_json_put(&object, remarks[i][0], wm_json_text(remarks[i][1]));
        }
    }
    put_estimated(&object, row);
    put_details(&object, row);
    return object;
}

char *wm_json_line(wm_arena *arena, json_t *value) {
    char *text = json_dumps(value, JSON_REAL_PRECISION(15));
    char *copy = text == NULL ? NULL : wm_arena_copy(arena, text, strlen(text));
    free(text);
    json_decref(value);
    return copy;
}

static bool print_document(FILE *stream, const json_t *run, const json_t *devices,
                           const char *const *groups, size_t group_count) {
    const size_t style = JSON_INDENT(1) | JSON_REAL_PRECISION(15);
    fprintf(stream, "{\n\"format\": \"%s\",\n\"version\": %d,\n\"run\": ", WM_RESULT_FORMAT,
            WM_RESULT_VERSION);
    bool whole = json_dumpf(run, stream, style) == 0;
    fputs(",\n\"devices\": ", stream);
    whole &= json_dumpf(devices, stream, style) == 0;
    fputs(",\n\"results\": [", stream);
    const char *separator = "\n";
    for (size_t i = 0; i < group_count; i++) {
        for (const char *line = groups[i]; *line != '\0'; line = strchr(line, '\n') + 1) {
            fprintf(stream, "%s%.*s", separator, (int)strcspn(line, "\n"), line);
            separator = ",\n";
        }
    }
    fputs("\n]\n}\n", stream);
    return whole && !ferror(stream);
}

wm_status wm_results_print(wm_arena *arena, const json_t *run, const json_t *devices,
                           const char *const *groups, size_t group_count, wm_bytes *text,
                           wm_error *error) {
    char *printed = NULL;
    FILE *stream = open_memstream(&printed, &text->size);
    WM_NEED(stream, error);
    const bool whole = print_document(stream, run, devices, groups, group_count);
    text->data = fclose(stream) == 0 && whole && printed != NULL
                     ? wm_arena_copy(arena, printed, text->size)
                     : NULL;
    free(printed);
    WM_NEED(text->data, error);
    return WM_OK;
}
