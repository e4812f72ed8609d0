/* This project's own speed targets. */
#include "report/claims.h"
#include "report/text.h"

#include <math.h>

static double life_rate(const wm_ladder *ladder, const wm_row *best) {
    (void)ladder;
    return wm_row_metric(best, "cell_updates_per_s");
}

static double copy_share(const wm_ladder *ladder, const wm_row *best) {
    (void)ladder;
    return wm_row_metric(best, "bandwidth_share");
}

static double vendor_share(const wm_ladder *ladder, const wm_row *best) {
    return wm_row_seconds(wm_ladder_row(ladder, "vendor")) / wm_row_seconds(best);
}

static double compacting_seconds(const wm_ladder *ladder, const wm_row *best) {
    (void)best;
    double least = NAN;
    for (size_t i = 0; i < ladder->row_count; i++) {
        const wm_part *part = wm_row_part(ladder->rows[i], "compact");
        least = part == NULL ? least : fmin(least, part->seconds.value);
    }
    return least;
}

typedef struct {
    const char *workload;
    const char *text;
    double (*figure)(const wm_ladder *ladder, const wm_row *best);
    wm_text (*format)(double figure);
    double goal;       /* negative for a figure that must stay below it */
    const char *param; /* that the case must have, with this value; may be NULL */
    int64_t value;
} target;

static const target targets[] = {
    {"patterns/life", "21e12 cell updates a second", life_rate, wm_text_count, 21e12, NULL, 0},
    {"patterns/blur", "85% of copy bandwidth at radius 4", copy_share, wm_text_percent, 0.85,
     "radius", 4},
    {"staging/stream", "85% of copy bandwidth with no compute", copy_share, wm_text_percent, 0.85,
     "compute", 0},
    {"staging/convolution", "85% of copy bandwidth", copy_share, wm_text_percent, 0.85, NULL, 0},
    {"staging/sgemm", "85% of cuBLAS", vendor_share, wm_text_percent, 0.85, NULL, 0},
    {"compaction/synthetic", "32,768,000 objects compacted in 4 ms", compacting_seconds,
     wm_text_seconds, -0.004, "objects", 32768000},
    {"compaction/select", "as fast as CUB", vendor_share, wm_text_percent, 1, NULL, 0},
    {"coalescing/copy", "98% of copy bandwidth", copy_share, wm_text_percent, 0.98, NULL, 0},
    {"coalescing/transpose", "90% of copy bandwidth", copy_share, wm_text_percent, 0.90, NULL, 0},
};

/* A case that fits in L2 says nothing of DRAM. */
static double figure_for(const target *aim, const wm_ladder *ladder) {
    const wm_row *best = wm_ladder_best(ladder);
    if (best == NULL || strcmp(best->workload, aim->workload) != 0 ||
        !wm_device_is_real_gpu(ladder->device) ||
        (aim->figure == copy_share && wm_row_has_flag(best, "fits_in_l2"))) {
        return NAN;
    }
    const wm_param *param = aim->param == NULL ? NULL : wm_params_find(&best->params, aim->param);
    return aim->param == NULL || (param != NULL && param->integer == aim->value)
               ? aim->figure(ladder, best)
               : (double)NAN;
}

wm_status wm_print_targets(FILE *stream, wm_style style, const wm_ladders *ladders,
                           wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "workload", "target", "verdict", "measured", "case");
    for (const target *aim = targets; aim < targets + WM_COUNT(targets); aim++) {
        bool measured = false;
        for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
             ladder++) {
            const double figure = figure_for(aim, ladder);
            if (!isnan(figure)) {
                measured = true;
                wm_table_cell(&table, "%s", aim->workload);
                wm_table_cell(&table, "%s", aim->text);
                wm_table_cell(&table, "%s",
                              (aim->goal > 0 ? figure >= aim->goal : figure <= -aim->goal)
                                  ? "met"
                                  : "missed");
                wm_table_cell(&table, "%s", aim->format(figure).text);
                wm_table_cell(&table, "%s on %s", wm_params_format(&ladder->rows[0]->params).text,
                              ladder->device->name);
            }
        }
        if (!measured) {
            WM_TABLE_ROW(&table, aim->workload, aim->text, "not run on a GPU");
        }
    }
    return wm_table_print(&table, stream, style, error);
}
