#include "report/claims.h"

#include "report/text.h"

#include <fnmatch.h>
#include <math.h>

/* Our figure reproduces a claim when it reaches this share of it. */
#define NEAR_ENOUGH 0.8

/* Each figure is a gain: 0 is no effect. NaN if the ladder cannot give it. */
typedef double (*figure_of)(const wm_ladder *ladder);

/* The share of the time of `before` that `after` saves; 0 unless the samples tell them apart. */
static double time_saved(const wm_row *before, const wm_row *after) {
    const double saved = 1 - wm_row_seconds(after) / wm_row_seconds(before);
    if (isnan(saved)) {
        return NAN;
    }
    const wm_estimate a = before->time.summary.median;
    const wm_estimate b = after->time.summary.median;
    return b.high < a.low || b.low > a.high ? saved : 0;
}

static double colouring_saves(const wm_ladder *ladder) {
    return time_saved(wm_ladder_row(ladder, "separate"), wm_ladder_row(ladder, "coloured"));
}

static double best_saves(const wm_ladder *ladder) {
    return time_saved(ladder->baseline, wm_ladder_best(ladder));
}

static double best_speeds_up(const wm_ladder *ladder) {
    return 1 / (1 - best_saves(ladder)) - 1;
}

static double buffering_saved(const wm_ladder *ladder) {
    const wm_row *best = wm_ladder_best(ladder);
    return best == NULL || ladder->baseline == NULL
               ? (double)NAN
               : 1 - wm_row_metric(best, "buffering_seconds") /
                         wm_row_metric(ladder->baseline, "buffering_seconds");
}

static double compaction_saves(const wm_ladder *ladder) {
    return time_saved(wm_ladder_row(ladder, "none"), wm_ladder_row(ladder, "compactgpu"));
}

static double compaction_costs(const wm_ladder *ladder) {
    return -compaction_saves(ladder);
}

static bool has_value(const wm_row *row, const char *name, int64_t value) {
    const wm_param *param = wm_params_find(&row->params, name);
    return param != NULL && param->integer == value;
}

static double moves_per_object(const wm_ladder *ladder) {
    const wm_row *row = wm_ladder_row(ladder, "compactgpu");
    return row != NULL && has_value(row, "factor", 3) && has_value(row, "delete_percent", 60)
               ? wm_row_metric(row, "moves") / wm_row_metric(row, "live_objects")
               : (double)NAN;
}

static double count_saved(const wm_ladder *ladder, bool instructions) {
    const wm_row *best = wm_ladder_best(ladder);
    if (best == NULL || ladder->baseline == NULL || best->counts == NULL ||
        ladder->baseline->counts == NULL) {
        return NAN;
    }
    const wm_counts *before = ladder->baseline->counts;
    return 1 - (instructions ? (double)best->counts->of[WM_COUNT_WARP_INSTRUCTIONS] /
                                   (double)before->of[WM_COUNT_WARP_INSTRUCTIONS]
                             : (double)wm_counts_global_sectors(best->counts) /
                                   (double)wm_counts_global_sectors(before));
}

static double both_counts_saved(const wm_ladder *ladder) {
    return fmin(count_saved(ladder, true), count_saved(ladder, false));
}

static double sectors_saved(const wm_ladder *ladder) {
    return count_saved(ladder, false);
}

static wm_text as_speed_up(double gain) {
    return wm_text_ratio(1 + gain);
}

typedef struct {
    const char *workloads;
    const char *text;
    figure_of figure;
    wm_text (*format)(double gain);
    double claimed; /* NaN where only the direction is known */
    double within;  /* above 0 for a figure that must be matched, not just reached */
    bool timed;
} claim;

static const claim claims[] = {
    {"scratchpad/*", "Moazeni et al.: colouring saves up to 37% of the time", colouring_saves,
     wm_text_percent, 0.37, 0, true},
    {"staging/*", "D2MA: a speed-up of up to 2.29x", best_speeds_up, as_speed_up, 1.29, 0, true},
    {"staging/*", "D2MA: 81% less time spent buffering", buffering_saved, wm_text_percent, 0.81, 0,
     true},
    {"compaction/synthetic", "CompactGpu: 0.67 moves a live object at n = 3", moves_per_object,
     wm_text_count, 0.67, 0.03, false},
    {"compaction/collisions", "CompactGpu: n-body with collisions runs 12.2% faster",
     compaction_saves, wm_text_percent, 0.122, 0, true},
    {"compaction/wator", "CompactGpu: Wa-Tor runs 8.1% slower", compaction_costs, wm_text_percent,
     0.081, 0.04, true},
    {"patterns/*", "Balasalle: the patterns cut both instructions and memory accesses",
     both_counts_saved, wm_text_percent, NAN, 0, false},
    {"patterns/*", "Balasalle: the patterns save time", best_saves, wm_text_percent, NAN, 0, true},
    {"coalescing/*", "Kim et al.: coalescing bears on cache use (ours: sectors saved)",
     sectors_saved, wm_text_percent, NAN, 0, false},
};

static const char *verdict_on(const claim *stated, double figure) {
    const bool reproduced = stated->within > 0 ? fabs(figure - stated->claimed) <= stated->within
                                               : figure >= NEAR_ENOUGH * stated->claimed;
    return reproduced ? "reproduced" : figure > 0 ? "same direction" : "not reproduced";
}

static void add_claim(wm_table *table, const claim *stated, const wm_ladders *ladders) {
    const wm_ladder *strongest = NULL;
    bool present = false;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        if (fnmatch(stated->workloads, ladder->rows[0]->workload, 0) != 0) {
            continue;
        }
        present = true;
        const double figure = !stated->timed || wm_device_is_real_gpu(ladder->device)
                                  ? stated->figure(ladder)
                                  : (double)NAN;
        strongest = !isnan(figure) && (strongest == NULL || figure > stated->figure(strongest))
                        ? ladder
                        : strongest;
    }
    if (strongest == NULL) {
        WM_TABLE_ROW(table, stated->text,
                     !present        ? "not run"
                     : stated->timed ? "needs a GPU"
                                     : "no such case here");
        return;
    }
    const wm_row *row = strongest->rows[0];
    wm_table_cell(table, "%s", stated->text);
    wm_table_cell(table, "%s", verdict_on(stated, stated->figure(strongest)));
    wm_table_cell(table, "%s", stated->format(stated->figure(strongest)).text);
    wm_table_cell(table, "%s %s on %s", row->workload, wm_params_format(&row->params).text,
                  wm_device_is_emulated(strongest->device) ? strongest->device->id
                                                           : strongest->device->name);
}

wm_status wm_print_claims(FILE *stream, wm_style style, const wm_ladders *ladders,
                          wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "claim", "verdict", "our figure", "from our strongest case");
    for (size_t i = 0; i < WM_COUNT(claims); i++) {
        add_claim(&table, &claims[i], ladders);
    }
    WM_TRY(wm_table_print(&table, stream, style, error));
    wm_print_note(
        stream, style,
        "Only CompactGpu is known from its full paper; the other claims come from abstracts, and "
        "the workloads are ours. An \"up to\" claim counts as reproduced at 80%% of its figure.");
    return WM_OK;
}
