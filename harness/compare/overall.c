/* What follows from all of a comparison's verdicts. */
#include "compare/compare.h"
#include "result/ladders.h"
#include "result/lean.h"

void wm_comparison_average(wm_comparison *comparison) {
    double logs[WM_MEAN_COUNT] = {0};
    for (size_t i = 0; i < comparison->count; i++) {
        const wm_judgement *judgement = &comparison->judgements[i];
        if (judgement->metric == NULL || judgement->of_best) {
            continue;
        }
        const wm_row *base = judgement->base.items[0].row;
        const wm_row *now = judgement->now.items[0].row;
        const double ratios[WM_MEAN_COUNT] = {
            judgement->ratio.value, wm_estimated_speedup(base, now),
            wm_count(now->counts, WM_COUNT_WARP_INSTRUCTIONS) /
                wm_count(base->counts, WM_COUNT_WARP_INSTRUCTIONS)};
        const wm_mean_kind kind = judgement->basis == NULL ? WM_MEAN_TIME
                                  : judgement->basis != wm_basis_names[WM_BY_COUNTS]
                                      ? WM_MEAN_ESTIMATE
                                      : WM_MEAN_INSTRUCTIONS;
        if (isfinite(log(ratios[kind]))) {
            logs[kind] += log(ratios[kind]);
            comparison->means[kind].rows++;
        }
    }
    for (size_t kind = 0; kind < WM_MEAN_COUNT; kind++) {
        comparison->means[kind].ratio = exp(logs[kind] / (double)comparison->means[kind].rows);
    }
}

static wm_status blame_row(wm_arena *arena, wm_results wholes[2], wm_judgement *judgement,
                           wm_error *error) {
    const wm_observation *const sides[] = {judgement->base.items, judgement->now.items};
    const wm_row *rows[2];
    wm_blame *blame = NULL;
    for (size_t i = 0; i < 2; i++) {
        WM_TRY(
            wm_results_fetch_lines(sides[i]->results, sides[i]->row, &wholes[i], &rows[i], error));
    }
    WM_NEW(arena, blame, 1, error);
    judgement->blame = blame;
    return wm_blame_lines(arena, rows[0], rows[1], wm_expense_named(judgement->metric), blame,
                          error);
}

wm_status wm_comparison_blame(wm_arena *arena, wm_comparison *comparison, wm_error *error) {
    wm_results wholes[2] = {{.path = NULL}, {.path = NULL}};
    wm_status status = WM_OK;
    for (size_t i = 0; i < comparison->count && status == WM_OK; i++) {
        wm_judgement *judgement = &comparison->judgements[i];
        if (judgement->verdict == WM_REGRESSED && judgement->basis != NULL) {
            status = blame_row(arena, wholes, judgement, error);
        }
    }
    wm_results_free(&wholes[0]);
    wm_results_free(&wholes[1]);
    return status;
}
