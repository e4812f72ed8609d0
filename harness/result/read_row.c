#include "base/suggest.h"
#include "result/results.h"

#include <math.h>

wm_status wm_param_from_json(const char *name, const json_t *value, wm_param *param,
                             wm_error *error) {
    *param = (wm_param){.name = name, .type = WM_PARAM_TEXT, .text = json_string_value(value)};
    if (json_is_number(value)) {
        param->real = json_number_value(value);
        const bool whole = json_is_integer(value) ||
                           (param->real == floor(param->real) && fabs(param->real) < 0x1p53);
        param->type = whole ? WM_PARAM_INTEGER : WM_PARAM_REAL;
        param->integer = json_is_integer(value) ? json_integer_value(value)
                         : whole                ? (int64_t)param->real
                                                : 0;
    }
    return json_is_number(value) || json_is_string(value)
               ? WM_OK
               : wm_json_expected("a number or a string", value, error);
}

wm_status wm_params_from_json(json_t *object, wm_params *params, wm_error *error) {
    json_t *given = json_object_get(object, "params");
    if (!json_is_object(given) || json_object_size(given) > WM_LIMIT_PARAMS) {
        return wm_json_expected("an object of at most 16 parameters", given, error);
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (given, name, value) {
        wm_param *param = &params->items[params->count++];
        WM_TRY_AT(wm_param_from_json(name, value, param, error), error, "%s", name);
        param->hash =
            param->text == NULL ? NULL : wm_json_text_at(json_object_get(object, "inputs"), name);
        param->type = param->hash == NULL ? param->type : WM_PARAM_FILE;
    }
    return WM_OK;
}

static double number_in(const json_t *array, size_t index) {
    const json_t *value = json_array_get(array, index);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static wm_status read_numbers(wm_arena *arena, const json_t *array, double **values, size_t *count,
                              wm_error *error) {
    *count = json_array_size(array);
    WM_NEW(arena, *values, *count, error);
    for (size_t i = 0; i < *count; i++) {
        (*values)[i] = number_in(array, i);
    }
    return WM_OK;
}

static wm_status read_round(wm_arena *arena, const json_t *samples, wm_round *round,
                            wm_error *error) {
    WM_TRY(read_numbers(arena, samples, &round->samples, &round->count, error));
    bool valid = round->count > 0;
    for (size_t i = 0; i < round->count; i++) {
        valid &= round->samples[i] > 0;
    }
    return valid ? WM_OK : wm_json_expected("a list of positive times", samples, error);
}

static wm_status read_time(wm_arena *arena, const json_t *object, wm_time *time, wm_error *error) {
    if (object == NULL || json_is_null(object)) {
        return WM_OK;
    }
    const json_t *rounds = json_object_get(object, "rounds");
    if (json_array_size(rounds) == 0) {
        return wm_json_expected("\"rounds\", a list of lists of samples", rounds, error);
    }
    const double batch = wm_json_number_at(object, "batch");
    *time = (wm_time){.mode = wm_json_text_at(object, "mode"),
                      .stopped = wm_json_text_at(object, "stopped"),
                      .round_count = json_array_size(rounds),
                      .batch = batch >= 1 && batch < 1e9 ? (uint32_t)batch : 1};
    WM_NEW(arena, time->rounds, time->round_count, error);
    for (size_t i = 0; i < time->round_count; i++) {
        WM_TRY_AT(read_round(arena, json_array_get(rounds, i), &time->rounds[i], error), error,
                  "rounds[%zu]", i);
        time->rounds[i].sm_clock = number_in(json_object_get(object, "sm_clocks"), i);
        time->rounds[i].throttle =
            json_string_value(json_array_get(json_object_get(object, "throttle_reasons"), i));
    }
    return wm_summarise(time->rounds, time->round_count, &time->summary, error);
}

static wm_estimate read_estimate(const json_t *object) {
    const json_t *interval = json_object_get(object, "ci95");
    return (wm_estimate){wm_json_number_at(object, "value"), number_in(interval, 0),
                         number_in(interval, 1)};
}

/* An absent or null member is 0. */
static wm_status read_whole(const json_t *object, const char *key, uint64_t *number,
                            wm_error *error) {
    const json_t *value = json_object_get(object, key);
    const double real = json_number_value(value);
    if (value != NULL && !json_is_null(value) &&
        (!json_is_number(value) || real < 0 || real >= 0x1p63)) {
        WM_TRY_AT(wm_json_expected("a count", value, error), error, "%s", key);
    }
    *number = json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)real;
    return WM_OK;
}

static wm_status read_index(const json_t *object, const char *key, uint32_t *index,
                            wm_error *error) {
    uint64_t number = 0;
    WM_TRY(read_whole(object, key, &number, error));
    *index = (uint32_t)wm_min(number, INT32_MAX);
    return WM_OK;
}

static wm_status fill_counts(const json_t *object, wm_counts *counts, wm_error *error) {
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        WM_TRY(read_whole(object, wm_counter_figure(counter)->name, &counts->of[counter], error));
    }
    return WM_OK;
}

static wm_status read_counts(wm_arena *arena, const json_t *owner, const wm_counts **counts,
                             wm_error *error) {
    const json_t *object = json_object_get(owner, "counts");
    if (object == NULL || json_is_null(object)) {
        return WM_OK;
    }
    wm_counts *read = NULL;
    WM_NEW(arena, read, 1, error);
    *counts = read;
    WM_TRY_AT(json_is_object(object) ? fill_counts(object, read, error)
                                     : wm_json_expected("an object", object, error),
              error, "counts");
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        if (!json_is_number(json_object_get(object, wm_counter_figure(counter)->name))) {
            read->of[counter] = WM_COUNT_ABSENT;
        }
    }
    return WM_OK;
}

static wm_status read_texts(wm_arena *arena, const json_t *array, const char ***texts,
                            size_t *count, wm_error *error) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (text != NULL) {
            WM_PUSH(arena, *texts, *count, error, text);
        }
    }
    return WM_OK;
}

static const char *text_or_empty(const json_t *object, const char *key) {
    const char *text = wm_json_text_at(object, key);
    return text == NULL ? "" : text;
}

static wm_status read_elements(const json_t *object, wm_digest *digest, wm_error *error) {
    size_t type = 0;
    if (object == NULL) {
        return WM_OK;
    }
    WM_TRY(
        wm_suggest_choose(text_or_empty(object, "type"), wm_element_names, "type", &type, error));
    digest->output.type = (wm_element)type;
    digest->output.tolerance = (wm_tolerance){fmax(wm_json_number_at(object, "rtol"), 0),
                                              fmax(wm_json_number_at(object, "atol"), 0),
                                              fmax(wm_json_number_at(object, "floor"), 0)};
    digest->sketch = wm_json_text_at(object, "sketch");
    return read_whole(object, "count", &digest->output.count, error);
}

static wm_status read_forecast(wm_arena *arena, const json_t *owner, const wm_forecast **forecast,
                               wm_error *error) {
    json_t *object = json_object_get(owner, "estimate");
    if (object == NULL || json_is_null(object)) {
        return WM_OK;
    }
    wm_forecast *read = NULL;
    WM_NEW(arena, read, 1, error);
    WM_TRY_AT(wm_forecast_from_json(arena, object, read, error), error, "estimate");
    *forecast = read;
    return WM_OK;
}

static void read_resources(const json_t *object, wm_resources *resources) {
    const json_t *used = json_object_get(object, "resources");
    WM_EACH_FIGURE (figure) {
        if (figure->source == WM_FROM_RESOURCES) {
            const double value = wm_json_number_at(used, figure->name);
            memcpy((char *)resources + figure->offset, &value, sizeof value);
        }
    }
}

static wm_dim3 read_extent(const json_t *list) {
    uint32_t sides[3];
    for (size_t i = 0; i < 3; i++) {
        sides[i] = (uint32_t)fmin(fmax(json_number_value(json_array_get(list, i)), 0), UINT32_MAX);
    }
    return (wm_dim3){sides[0], sides[1], sides[2]};
}

static wm_status read_launches(wm_arena *arena, const json_t *object, wm_part *part,
                               wm_error *error) {
    const json_t *shape = json_object_get(object, "shape");
    if (json_object_get(object, "launches") == NULL) {
        return WM_OK;
    }
    WM_NEW(arena, part->launches, 1, error);
    *part->launches = (wm_launches){.shape = {read_extent(json_object_get(shape, "grid")),
                                              read_extent(json_object_get(shape, "block"))},
                                    .varied = json_is_true(json_object_get(shape, "varied")),
                                    .share = wm_json_number_at(object, "share"),
                                    .code_hash = text_or_empty(object, "code_hash"),
                                    .shapes_hash = text_or_empty(shape, "hash")};
    read_resources(object, &part->launches->resources);
    WM_TRY(read_index(shape, "shared", &part->launches->shape.shared_bytes, error));
    return read_whole(object, "launches", &part->launches->count, error);
}

static wm_status read_named(wm_arena *arena, json_t *object, wm_row *row, wm_error *error) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(object, "outputs"), name, value) {
        wm_digest digest = {{.name = name},
                            text_or_empty(value, "hash"),
                            wm_json_number_at(value, "sum"),
                            wm_json_number_at(value, "norm"),
                            wm_json_number_at(value, "projection"),
                            wm_json_number_at(value, "tolerance"),
                            wm_json_number_at(value, "worst_error"),
                            .kernel = wm_json_text_at(value, "kernel")};
        WM_TRY_AT(read_elements(json_object_get(json_object_get(object, "elements"), name), &digest,
                                error),
                  error, "elements.%s", name);
        WM_PUSH(arena, row->outputs, row->output_count, error, digest);
    }
    json_object_foreach (json_object_get(object, "input_buffers"), name, value) {
        WM_PUSH(arena, row->inputs, row->input_count, error,
                (wm_input){name, json_is_string(value) ? json_string_value(value) : ""});
    }
    json_object_foreach (json_object_get(object, "metrics"), name, value) {
        WM_PUSH(arena, row->metrics, row->metric_count, error,
                (wm_metric){name, json_is_number(value) ? json_number_value(value) : (double)NAN});
    }
    json_object_foreach (json_object_get(object, "series"), name, value) {
        wm_series series = {.name = name};
        WM_TRY(read_numbers(arena, value, &series.values, &series.count, error));
        WM_PUSH(arena, row->series, row->series_count, error, series);
    }
    json_object_foreach (json_object_get(object, "parts"), name, value) {
        wm_part part = {.name = name, .seconds = read_estimate(json_object_get(value, "seconds"))};
        WM_TRY_AT(read_counts(arena, value, &part.counts, error), error, "parts.%s", name);
        WM_TRY_AT(read_forecast(arena, value, &part.forecast, error), error, "parts.%s", name);
        WM_TRY_AT(read_launches(arena, value, &part, error), error, "parts.%s", name);
        WM_PUSH(arena, row->parts, row->part_count, error, part);
    }
    return WM_OK;
}

static wm_status read_findings(wm_arena *arena, const json_t *array, wm_findings *list,
                               wm_error *error) {
    size_t i = 0;
    json_t *value = NULL;
    json_array_foreach (array, i, value) {
        wm_finding finding = {.check = text_or_empty(value, "check"),
                              .kernel = wm_json_text_at(value, "kernel"),
                              .file = wm_json_text_at(value, "file"),
                              .message = text_or_empty(value, "message"),
                              .text = wm_json_text_at(value, "text")};
        WM_TRY(read_index(value, "line", &finding.line, error));
        WM_TRY(read_texts(arena, json_object_get(value, "rivals"), &finding.rivals,
                          &finding.rival_count, error));
        WM_PUSH(arena, list->items, list->count, error, finding);
    }
    return WM_OK;
}

static wm_status read_lists(wm_arena *arena, const json_t *object, wm_row *row, wm_error *error) {
    size_t i = 0;
    json_t *value = NULL;
    json_array_foreach (json_object_get(object, "layout"), i, value) {
        wm_placement array = {.name = text_or_empty(value, "name")};
        WM_TRY(read_whole(value, "offset", &array.offset, error));
        WM_TRY(read_whole(value, "size", &array.bytes, error));
        WM_TRY(read_index(value, "first", &array.first, error));
        WM_TRY(read_index(value, "last", &array.last, error));
        WM_PUSH(arena, row->layout, row->layout_count, error, array);
    }
    json_array_foreach (json_object_get(object, "lines"), i, value) {
        const double caller = wm_json_number_at(value, "caller");
        wm_line line = {.file = text_or_empty(value, "file"),
                        .caller = caller >= 0 && caller < (double)i ? (uint32_t)caller + 1 : 0,
                        .text = wm_json_text_at(value, "text")};
        WM_TRY(read_index(value, "line", &line.line, error));
        WM_TRY_AT(fill_counts(value, &line.counts, error), error, "lines[%zu]", i);
        WM_PUSH(arena, row->lines, row->line_count, error, line);
    }
    WM_TRY(
        read_texts(arena, json_object_get(object, "flags"), &row->flags, &row->flag_count, error));
    WM_TRY(read_texts(arena, json_object_get(object, "checks"), &row->checks, &row->check_count,
                      error));
    WM_TRY(read_findings(arena, json_object_get(object, "findings"), &row->findings, error));
    WM_TRY(read_findings(arena, json_object_get(object, "tolerated"), &row->tolerated, error));
    return read_texts(arena, json_object_get(object, "warnings"), &row->warnings,
                      &row->warning_count, error);
}

static wm_status required_text(const json_t *object, const char *key, const char **text,
                               wm_error *error) {
    *text = wm_json_text_at(object, key);
    if (*text == NULL) {
        WM_TRY_AT(wm_json_expected("a string", json_object_get(object, key), error), error, "%s",
                  key);
    }
    return WM_OK;
}

/* The first files of this format have no such member, and say it by two names. */
static wm_status read_standing(const json_t *object, wm_row *row, wm_error *error) {
    const char *name = wm_json_text_at(object, "standing");
    size_t index = strcmp(row->variant, "vendor") == 0       ? WM_VENDOR
                   : wm_row_metric(row, "refused_after") > 0 ? WM_PARTIAL
                                                             : WM_CONTENDER;
    if (name != NULL) {
        WM_TRY(wm_suggest_choose(name, wm_standing_names, "standing", &index, error));
    }
    row->standing = (wm_standing)index;
    return WM_OK;
}

static wm_status read_estimated(wm_arena *arena, const json_t *object, wm_row *row,
                                wm_error *error) {
    const json_t *machine = json_object_get(object, "machine_counts");
    row->unestimated = wm_json_text_at(object, "no_estimate");
    if (json_is_object(machine)) {
        wm_machine_counts *counts = NULL;
        WM_NEW(arena, counts, 1, error);
        WM_EACH_FIGURE (figure) {
            if (figure->source == WM_FROM_MACHINE) {
                counts->of[figure->offset] = wm_json_number_at(machine, figure->key);
            }
        }
        row->machine_counts = counts;
    }
    return read_forecast(arena, object, &row->forecast, error);
}

wm_status wm_row_from_json(wm_arena *arena, json_t *object, wm_row *row, wm_error *error) {
    *row = wm_row_empty();
    const char *status = NULL;
    size_t status_index = 0;
    WM_TRY(required_text(object, "workload", &row->workload, error));
    WM_TRY(required_text(object, "variant", &row->variant, error));
    WM_TRY(required_text(object, "device", &row->device, error));
    WM_TRY(required_text(object, "status", &status, error));
    WM_TRY(wm_suggest_choose(status, wm_row_status_names, "status", &status_index, error));
    row->status = (wm_row_status)status_index;
    row->own = json_is_true(json_object_get(object, "own"));
    row->control = wm_json_text_at(object, "control");
    row->baseline = wm_json_text_at(object, "baseline");
    row->idea = wm_json_text_at(object, "idea");
    row->reason = wm_json_text_at(object, "reason");
    row->checked_against = wm_json_text_at(object, "checked_against");
    row->code_hash = wm_json_text_at(object, "code_hash");
    row->weakness = wm_json_text_at(object, "weakness");
    row->input_hash = wm_json_text_at(object, "input_hash");
    row->tuned = wm_json_text_at(object, "tuned");
    row->checked = wm_json_text_at(object, "checked");
    row->printed = wm_json_text_at(object, "printed");
    read_resources(object, &row->resources);
    row->speedup = read_estimate(json_object_get(object, "speedup"));
    WM_TRY(read_index(object, "case", &row->case_index, error));
    WM_TRY_AT(wm_params_from_json(object, &row->params, error), error, "params");
    WM_TRY_AT(read_time(arena, json_object_get(object, "time"), &row->time, error), error, "time");
    WM_TRY(read_counts(arena, object, &row->counts, error));
    WM_TRY(read_estimated(arena, object, row, error));
    WM_TRY(read_named(arena, object, row, error));
    WM_TRY(read_standing(object, row, error));
    return read_lists(arena, object, row, error);
}
