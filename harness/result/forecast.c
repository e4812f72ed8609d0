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
