#include "result/forecast.h"

#include "base/suggest.h"
#include "result/results.h"
#include "result/write.h"

#include <math.h>

const char *const wm_bound_names[WM_BOUND_COUNT + 1] = {
    "dram", "l2",      "l1",     "shared",  "issue",   "fp32",   "fp64",
    "int",  "special", "tensor", "atomics", "latency", "launch", NULL};

void wm_prediction_add(wm_prediction *total, const wm_prediction *more) {
    total->seconds += more->seconds;
    for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
        total->limits[i] += more->limits[i];
    }
    total->waves = more->longest > total->longest ? more->waves : total->waves;
    total->longest = fmax(total->longest, more->longest);
}

bool wm_forecasts_are_alike(const wm_forecast *a, const wm_forecast *b) {
    return a != NULL && b != NULL && a->model == b->model &&
           wm_params_hash(a->params) == wm_params_hash(b->params);
}

/* Further digits would differ between one C library and another. */
static json_t *rounded(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return wm_json_number(strtod(text, NULL));
}

json_t *wm_forecast_to_json(const wm_forecast *forecast) {
    const wm_prediction *predicted = &forecast->predicted;
    json_t *limits = json_object();
    for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
        if (predicted->limits[i] > 0) {
            wm_json_put(&limits, wm_bound_names[i], rounded(predicted->limits[i]));
        }
    }
    return json_pack(
        "{sos[oo]sssososbsisoso*so*ss*}", "seconds", rounded(predicted->seconds), "range",
        rounded(forecast->low), rounded(forecast->high), "bound", wm_bound_names[forecast->bound],
        "waves", rounded(predicted->waves), "params", wm_params_to_json(forecast->params),
        "sampled", forecast->sampled, "model", (int)forecast->model, "limits", limits, "bytes",
        forecast->bytes > 0 ? wm_json_number(forecast->bytes) : NULL, "work",
        forecast->work > 0 ? wm_json_number(forecast->work) : NULL, "caveat", forecast->caveat);
}

wm_status wm_forecast_from_json(wm_arena *arena, json_t *object, wm_forecast *forecast,
                                wm_error *error) {
    const json_t *range = json_object_get(object, "range");
    const char *bound = wm_json_text_at(object, "bound");
    const double seconds = wm_json_number_at(object, "seconds");
    if (!(seconds > 0)) {
        return wm_json_expected("\"seconds\", a positive number",
                                json_object_get(object, "seconds"), error);
    }
    *forecast = (wm_forecast){
        .predicted = {.seconds = seconds, .waves = wm_json_number_at(object, "waves")},
        .low =
            json_array_size(range) == 2 ? json_number_value(json_array_get(range, 0)) : (double)NAN,
        .high =
            json_array_size(range) == 2 ? json_number_value(json_array_get(range, 1)) : (double)NAN,
        .bytes = json_number_value(json_object_get(object, "bytes")),
        .work = json_number_value(json_object_get(object, "work")),
        .sampled = json_is_true(json_object_get(object, "sampled")),
        .model = (uint32_t)fmin(fmax(wm_json_number_at(object, "model"), 0), UINT32_MAX),
        .caveat = wm_json_text_at(object, "caveat")};
    size_t index = 0;
    WM_TRY(wm_suggest_choose(bound == NULL ? "" : bound, wm_bound_names, "bound", &index, error));
    forecast->bound = (wm_bound)index;
    for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
        forecast->predicted.limits[i] =
            wm_json_number_at(json_object_get(object, "limits"), wm_bound_names[i]);
    }
    wm_params *params = NULL;
    WM_NEW(arena, params, 1, error);
    forecast->params = params;
    WM_TRY_AT(wm_params_from_json(object, params, error), error, "params");
    return WM_OK;
}
