#include "result/figures.h"

#include <string.h>

#include "result/forecast.h"

#define FEEDS(bound) (1U << WM_BOUND_##bound)
#define PIPES                                                                                      \
    (FEEDS(ISSUE) | FEEDS(FP32) | FEEDS(FP64) | FEEDS(INT) | FEEDS(SPECIAL) | FEEDS(TENSOR) |      \
     FEEDS(CONSTANT) | FEEDS(FETCH))
#define MEMORY (FEEDS(L1) | FEEDS(L2) | FEEDS(DRAM) | FEEDS(LATENCY))
#define DATA_ARRAY (FEEDS(SHARED) | FEEDS(L1))

const wm_figure wm_figures[WM_FIGURE_COUNT] = {
#define WM_COUNTER(id, text, ...) {.name = text, .counters = {WM_COUNT_##id}, __VA_ARGS__},
#define WM_SUM(id, text, a, b, ...)                                                                \
    {.name = text, .source = WM_FROM_SUM, .counters = {WM_COUNT_##a, WM_COUNT_##b}, __VA_ARGS__},
#define WM_MACHINE(id, text, ...)                                                                  \
    {.name = "machine_" text,                                                                      \
     .key = text,                                                                                  \
     .source = WM_FROM_MACHINE,                                                                    \
     .offset = WM_MACHINE_##id,                                                                    \
     __VA_ARGS__},
#define WM_RESOURCE(member, ...)                                                                   \
    {.name = #member,                                                                              \
     .source = WM_FROM_RESOURCES,                                                                  \
     .offset = offsetof(wm_resources, member),                                                     \
     __VA_ARGS__},
#include "result/figures.def"
};

const wm_figure *wm_counter_figure(wm_counter counter) {
    static const wm_figure_index places[] = {
#define WM_COUNTER(id, ...) WM_FIGURE_##id,
#include "result/figures.def"
    };
    return &wm_figures[places[counter]];
}

double wm_figure_value(const wm_figure *figure, const wm_counts *counts,
                       const wm_resources *resources) {
    double value = NAN;
    if (figure->source <= WM_FROM_SUM) {
        value = wm_count(counts, figure->counters[0]) +
                (figure->source == WM_FROM_SUM ? wm_count(counts, figure->counters[1]) : 0);
    } else if (figure->source == WM_FROM_RESOURCES && resources != NULL) {
        memcpy(&value, (const char *)resources + figure->offset, sizeof value);
    }
    return value;
}

void wm_counts_add(wm_counts *total, const wm_counts *more) {
    for (size_t i = 0; i < WM_COUNTER_COUNT; i++) {
        total->of[i] += more->of[i];
    }
}

void wm_machine_counts_add(wm_machine_counts *total, const wm_machine_counts *more) {
    for (size_t i = 0; i < WM_MACHINE_COUNT; i++) {
        total->of[i] = i == WM_MACHINE_STACK_BYTES ? fmax(total->of[i], more->of[i])
                                                   : total->of[i] + more->of[i];
    }
}
