#include "result/nvbench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool wm_nvbench_recognise(const json_t *document) {
    return json_object_get(json_object_get(document, "meta"), "version") != NULL &&
           json_is_array(json_object_get(document, "benchmarks")) &&
           json_is_array(json_object_get(document, "devices"));
}

/* nvbench writes its 64-bit numbers as strings. */
static double number_of(const json_t *value) {
    const char *text = json_string_value(value);
    char *end = NULL;
    const double number = text == NULL ? json_number_value(value) : strtod(text, &end);
    return json_is_number(value) || (text != NULL && end != text && *end == '\0') ? number
                                                                                  : (double)NAN;
}

static const json_t *member_called(const json_t *list, const char *key, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *own = wm_json_text_at(json_array_get(list, i), key);
        if (own != NULL && strcmp(own, name) == 0) {
            return json_array_get(list, i);
        }
    }
    return NULL;
}

static double summary(const json_t *state, const char *tag) {
    const json_t *data =
        json_object_get(member_called(json_object_get(state, "summaries"), "tag", tag), "data");
    return number_of(json_object_get(member_called(data, "name", "value"), "value"));
}

static const char *device_id(wm_results *results, const json_t *number) {
    return wm_arena_format(&results->arena, "cuda:%g", number_of(number));
}

static wm_status read_axes(const json_t *state, wm_params *params, wm_error *error) {
    size_t i = 0;
    json_t *axis = NULL;
    json_array_foreach (json_object_get(state, "axis_values"), i, axis) {
        const char *name = wm_json_text_at(axis, "name");
        const char *type = wm_json_text_at(axis, "type");
        if (name == NULL || type == NULL || i == WM_LIMIT_PARAMS) {
            return wm_json_expected("at most 16 axes, each with a name and a type", axis, error);
        }
        wm_param *param = &params->items[params->count++];
        const double number =
            strcmp(type, "string") == 0 ? (double)NAN : number_of(json_object_get(axis, "value"));
        WM_TRY(wm_param_from_json(name, json_object_get(axis, "value"), param, error));
        if (isfinite(number)) {
            const bool whole = number == floor(number) && fabs(number) < 0x1p63;
            *param = (wm_param){.name = name,
                                .type = whole ? WM_PARAM_INTEGER : WM_PARAM_REAL,
                                .integer = whole ? (int64_t)number : 0,
                                .real = number};
        }
    }
    return WM_OK;
}

static wm_status read_time(wm_arena *arena, const json_t *state, wm_row *row, wm_error *error) {
    static const char *const metrics[][2] = {
        {"noise", "nv/cold/time/gpu/stdev/relative"},
        {"samples", "nv/cold/sample_size"},
        {"items_per_s", "nv/cold/bw/item_rate"},
        {"bytes_per_s", "nv/cold/bw/global/bytes_per_second"},
        {"peak_bandwidth_share", "nv/cold/bw/global/utilization"}};
    const double mean = summary(state, "nv/cold/time/gpu/mean");
    if (json_is_true(json_object_get(state, "is_skipped")) || !(mean > 0)) {
        const char *reason = wm_json_text_at(state, "skip_reason");
        wm_row_fail(row, arena, WM_SKIPPED,
                    reason == NULL || reason[0] == '\0' ? "nvbench gives no cold GPU time"
                                                        : reason);
        return WM_OK;
    }
    row->time = (wm_time){.mode = "cold, nvbench's mean", .round_count = 1, .batch = 1};
    WM_NEW(arena, row->time.rounds, 1, error);
    row->time.rounds->sm_clock = NAN;
    WM_PUSH(arena, row->time.rounds->samples, row->time.rounds->count, mean);
    for (size_t i = 0; i < WM_COUNT(metrics); i++) {
        const double value = summary(state, metrics[i][1]);
        if (!isnan(value)) {
            wm_row_add_metric(row, arena, metrics[i][0], value);
        }
    }
    return wm_summarise(row->time.rounds, 1, &row->time.summary, error);
}

static wm_status read_state(wm_results *results, const char *benchmark, const json_t *state,
                            wm_error *error) {
    wm_row row = wm_row_empty();
    row.workload = wm_arena_format(&results->arena, "nvbench/%s", benchmark);
    row.device = device_id(results, json_object_get(state, "device"));
    row.variant = row.baseline = benchmark;
    if (wm_results_device(results, &row) == NULL) {
        return wm_json_expected("one of the file's devices", json_object_get(state, "device"),
                                error);
    }
    WM_TRY(read_axes(state, &row.params, error));
    WM_TRY(read_time(&results->arena, state, &row, error));
    WM_PUSH(&results->arena, results->rows, results->row_count, row);
    return WM_OK;
}

wm_status wm_nvbench_import(wm_results *results, wm_error *error) {
    const double major = wm_json_number_at(
        json_object_get(json_object_get(json_object_get(results->document, "meta"), "version"),
                        "json"),
        "major");
    if (major != 1) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "nvbench's JSON is read in major version 1, and this is %g", major);
    }
    results->complete = true;
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(results->document, "devices"), i, item) {
        const wm_result_device device = {
            .id = device_id(results, json_object_get(item, "id")),
            .kind = "cuda",
            .name = wm_json_text_at(item, "name"),
            .peak_bandwidth = number_of(json_object_get(item, "global_memory_bus_bandwidth")),
            .copy_bandwidth = NAN,
            .sm_clock = number_of(json_object_get(item, "sm_default_clock_rate"))};
        if (device.name == NULL) {
            WM_TRY_AT(wm_json_expected("a device with a name", item, error), error, "devices[%zu]",
                      i);
        }
        WM_PUSH(&results->arena, results->devices, results->device_count, device);
    }
    json_array_foreach (json_object_get(results->document, "benchmarks"), i, item) {
        const char *name = wm_json_text_at(item, "name");
        const json_t *states = json_object_get(item, "states");
        if (name == NULL) {
            WM_TRY_AT(wm_json_expected("a name", json_object_get(item, "name"), error), error,
                      "benchmarks[%zu]", i);
        }
        for (size_t state = 0; state < json_array_size(states); state++) {
            WM_TRY_AT(read_state(results, name, json_array_get(states, state), error), error,
                      "benchmarks[%zu].states[%zu]", i, state);
        }
    }
    return WM_OK;
}
