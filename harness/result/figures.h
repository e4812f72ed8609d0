/* The figures of figures.def, and the emulator's counts. */
#ifndef WM_RESULT_FIGURES_H
#define WM_RESULT_FIGURES_H

#include "card/occupancy.h"

#include <math.h>

typedef enum {
#define WM_COUNTER(id, ...) WM_COUNT_##id,
#include "result/figures.def"
    WM_COUNTER_COUNT
} wm_counter;

typedef struct {
    uint64_t of[WM_COUNTER_COUNT];
} wm_counts;

typedef enum {
#define WM_MACHINE(id, ...) WM_MACHINE_##id,
#include "result/figures.def"
    WM_MACHINE_COUNT
} wm_machine_counter;

/* NaN where a result file lacks one. */
typedef struct {
    double of[WM_MACHINE_COUNT];
} wm_machine_counts;

/* Only a result file can lack a count. */
#define WM_COUNT_ABSENT UINT64_MAX

typedef enum {
#define WM_COUNTER(id, ...) WM_FIGURE_##id,
#define WM_SUM WM_COUNTER
#define WM_MACHINE(id, ...) WM_FIGURE_MACHINE_##id,
#define WM_RESOURCE(member, ...) WM_FIGURE_##member,
#include "result/figures.def"
    WM_FIGURE_COUNT
} wm_figure_index;

typedef enum {
    WM_FROM_COUNTER,
    WM_FROM_SUM,
    WM_FROM_MACHINE,
    WM_FROM_RESOURCES
} wm_figure_source;

typedef enum {
    WM_EXPLAINS, /* a verdict, and decides one only where a thresholds file says so */
    WM_GATED,
    WM_SHOWN /* in tables alone */
} wm_gating;

typedef struct {
    const char *name;
    const char *unit;
    wm_figure_source source;
    wm_counter counters[2];
    size_t offset;        /* in wm_resources; or a wm_machine_counter */
    const char *key;      /* in `machine_counts` */
    const char *replaces; /* the count that it is gated in place of */
    const char *rise;     /* what more of it means, or NULL */
    wm_gating gating;
    uint32_t feeds; /* a bit for each wm_bound that it bears on */
    bool higher_is_better;
    bool modelled;       /* it comes from the cache model, so a card may differ */
    const char *heading; /* of its column in a case's table; NULL for none */
    const char *caption; /* of its chart, and its name in a dashboard; NULL for none */
    const char *ncu;     /* its counterpart in Nsight Compute, or NULL */
} wm_figure;

extern const wm_figure wm_figures[WM_FIGURE_COUNT];

#define WM_EACH_FIGURE(figure)                                                                     \
    for (const wm_figure *figure = wm_figures; figure < wm_figures + WM_FIGURE_COUNT; figure++)

const wm_figure *wm_counter_figure(wm_counter counter);
/* NaN if it is absent, or its source is NULL. */
double wm_figure_value(const wm_figure *figure, const wm_counts *counts,
                       const wm_resources *resources);
void wm_counts_add(wm_counts *total, const wm_counts *more);

static inline double wm_count(const wm_counts *counts, wm_counter counter) {
    return counts == NULL || counts->of[counter] == WM_COUNT_ABSENT ? (double)NAN
                                                                    : (double)counts->of[counter];
}

static inline double wm_counts_global_sectors(const wm_counts *counts) {
    return wm_figure_value(&wm_figures[WM_FIGURE_GLOBAL_SECTORS], counts, NULL);
}

/* The stack frame is the larger of the two. */
void wm_machine_counts_add(wm_machine_counts *total, const wm_machine_counts *more);

#endif
