#include "report/claims.h"

#include "report/text.h"

/* Our figure reproduces a claim when it reaches this share of it. */
#define NEAR_ENOUGH 0.8

static wm_text format_figure(const wm_claim *claim, double figure) {
    switch (claim->figure) {
    case WM_SPEED_UP:
        return wm_text_ratio(1 + figure);
    case WM_METRIC:
        return wm_text_count(figure);
    case WM_PART_SECONDS:
        return wm_text_seconds(figure);
    default:
        return wm_text_percent(figure);
    }
}

static const char *verdict_on(const wm_claim *claim, double figure) {
    const bool reproduced = claim->within > 0 ? fabs(figure - claim->value) <= claim->within
                                              : figure >= NEAR_ENOUGH * claim->value;
    return reproduced ? "reproduced" : figure > 0 ? "same direction" : "not reproduced";
}

static void add_claim(wm_table *table, const wm_claim *claim, const wm_ladders *ladders) {
    const wm_ladder *strongest = NULL;
    double best = NAN;
    bool present = false;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        if (!wm_claim_concerns(claim, ladder)) {
            continue;
        }
        present = true;
        const double figure = wm_claim_measure(claim, ladder);
        if (wm_claim_fits(claim, &ladder->rows[0]->params) && !isnan(figure) && !(figure <= best)) {
            strongest = ladder;
            best = figure;
        }
    }
    if (strongest == NULL) {
        WM_TABLE_ROW(table, claim->text,
                     !present         ? "not run"
                     : claim->counted ? "no such case here"
                                      : "needs a GPU");
        return;
    }
    const wm_row *row = strongest->rows[0];
    wm_table_cell(table, "%s", claim->text);
    wm_table_cell(table, "%s", verdict_on(claim, best));
    wm_table_cell(table, "%s", format_figure(claim, best).text);
    wm_table_cell(table, "%s %s on %s", row->workload, wm_params_format(&row->params).text,
                  wm_device_is_emulated(strongest->device) ? strongest->device->id
                                                           : strongest->device->name);
}

wm_status wm_print_claims(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                          const wm_ladders *ladders, wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "claim", "verdict", "our figure", "from our strongest case");
    for (; *suites != NULL; suites++) {
        for (const wm_claim *claim = (*suites)->papers; claim->workloads != NULL; claim++) {
            add_claim(&table, claim, ladders);
        }
    }
    WM_TRY(wm_table_print(&table, stream, style, error));
    wm_print_note(
        stream, style,
        "Only CompactGpu is known from its full paper; the other claims come from abstracts, and "
        "the workloads are ours. An \"up to\" claim counts as reproduced at 80%% of its figure.");
    return WM_OK;
}

/* The PCIe and NVL boards, and a slice of any, have fewer SMs and less bandwidth. */
static bool is_target_card(const wm_result_device *device) {
    return strstr(device->name, "H100") != NULL && strstr(device->name, "PCIe") == NULL &&
           strstr(device->name, "NVL") == NULL && device->mig_profile == NULL;
}

static const char *verdict_on_target(const wm_claim *target, const wm_ladder *ladder,
                                     double figure) {
    if (!is_target_card(ladder->device)) {
        return "not judged: another card";
    }
    if (!wm_claim_fits(target, &ladder->rows[0]->params)) {
        return "not judged: another case";
    }
    return (target->figure == WM_PART_SECONDS ? figure <= target->value : figure >= target->value)
               ? "met"
               : "missed";
}

static void add_target(wm_table *table, const wm_claim *target, const wm_ladders *ladders) {
    const char *absence = "not run on a GPU";
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        if (!wm_claim_concerns(target, ladder) || !wm_device_is_real_gpu(ladder->device)) {
            continue;
        }
        const double figure = wm_claim_measure(target, ladder);
        absence = absence == NULL || !isnan(figure) ? NULL : "not judged: a row is missing";
        if (!isnan(figure)) {
            wm_table_cell(table, "%s", target->workloads);
            wm_table_cell(table, "%s", target->text);
            wm_table_cell(table, "%s", verdict_on_target(target, ladder, figure));
            wm_table_cell(table, "%s", format_figure(target, figure).text);
            wm_table_cell(table, "%s on %s", wm_params_format(&ladder->rows[0]->params).text,
                          ladder->device->name);
        }
    }
    if (absence != NULL) {
        WM_TABLE_ROW(table, target->workloads, target->text, absence);
    }
}

wm_status wm_print_targets(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                           const wm_ladders *ladders, wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "workload", "target", "verdict", "measured", "case");
    for (; *suites != NULL; suites++) {
        for (const wm_claim *target = (*suites)->targets; target->workloads != NULL; target++) {
            add_target(&table, target, ladders);
        }
    }
    return wm_table_print(&table, stream, style, error);
}
