#include "report/claims.h"

#include "report/text.h"
#include "stats/correlation.h"

/* Our figure reproduces a claim when it reaches this share of it. */
#define NEAR_ENOUGH 0.8

static wm_text format_figure(const wm_claim *claim, double figure) {
    switch (claim->figure) {
    case WM_SPEED_UP:
        return wm_text_ratio(1 + figure);
    case WM_METRIC:
    case WM_RATE:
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

static void add_figure(wm_table *table, const wm_claim *claim, double figure, bool settled) {
    wm_table_cell(table, settled ? "%s" : "~%s (estimate)", format_figure(claim, figure).text);
}

static const char *name_of(const wm_result_device *device) {
    return wm_device_is_emulated(device) ? device->id : device->name;
}

/* Whether its estimates could not be made at a GPU's size. */
static bool is_small(const wm_ladder *ladder) {
    const wm_row *best = wm_ladder_best(ladder);
    return best != NULL && best->forecast != NULL && best->forecast->caveat != NULL;
}

/* What a case can say of a claim, best first. */
typedef enum {
    SETTLED,
    ESTIMATED,
    TOO_SMALL
} footing;

static footing footing_of(const wm_claim *claim, const wm_ladder *ladder) {
    if (wm_claim_is_settled_by(claim, ladder)) {
        return SETTLED;
    }
    return is_small(ladder) ? TOO_SMALL : ESTIMATED;
}

/* A claim's figure over the cases of one footing. */
typedef struct {
    double figure;
    size_t count;
    const wm_ladder *strongest;
    double best;
} finding;

static finding find(const wm_claim *claim, const wm_ladders *ladders, footing wanted) {
    finding found = {0};
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        if (!wm_claim_concerns(claim, ladder) || footing_of(claim, ladder) != wanted ||
            !wm_claim_fits(claim, wm_claim_params(claim, ladder))) {
            continue;
        }
        const double figure = wm_claim_measure(claim, ladder);
        if (isnan(figure)) {
            continue;
        }
        if (found.count++ == 0 || figure > found.best) {
            found.strongest = ladder;
            found.best = figure;
        }
        found.figure += (figure - found.figure) / (double)found.count;
    }
    found.figure = claim->up_to ? found.best : found.figure;
    return found;
}

static void add_absence(wm_table *table, const wm_claim *claim, const wm_ladders *ladders) {
    bool present = false;
    for (size_t i = 0; i < ladders->count; i++) {
        present |= wm_claim_concerns(claim, &ladders->items[i]);
    }
    WM_TABLE_ROW(table, claim->text,
                 !present         ? "not run"
                 : claim->counted ? "no such case here"
                                  : "needs a GPU");
}

static void add_claim(wm_table *table, const wm_claim *claim, const wm_ladders *ladders) {
    footing kind = SETTLED;
    finding found = find(claim, ladders, kind);
    while (found.count == 0 && kind != TOO_SMALL) {
        found = find(claim, ladders, ++kind);
    }
    const bool settled = kind == SETTLED;
    const char *warning = kind == TOO_SMALL ? ", too small to fill a GPU" : "";
    if (found.count == 0) {
        add_absence(table, claim, ladders);
        return;
    }
    wm_table_cell(table, "%s", claim->text);
    wm_table_cell(table, "%s", settled ? verdict_on(claim, found.figure) : "needs a GPU");
    add_figure(table, claim, found.figure, settled);
    if (found.count > 1 && !claim->up_to) {
        wm_table_cell(table, "the mean of %zu cases%s", found.count, warning);
        return;
    }
    wm_table_cell(table, "%s%s %s on %s%s", found.count > 1 ? "the best case: " : "",
                  found.strongest->rows[0]->workload,
                  wm_params_format(wm_claim_params(claim, found.strongest)).text,
                  name_of(found.strongest->device), warning);
}

typedef struct {
    double *predicted;
    double *found;
    size_t count;
} pairs;

static wm_status gather_pairs(wm_arena *arena, const wm_claim *claim, const wm_ladders *ladders,
                              const char *against, pairs *all, wm_error *error) {
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        for (size_t i = 0; i < ladder->row_count && wm_claim_concerns(claim, ladder); i++) {
            const double predicted = wm_row_metric(ladder->rows[i], claim->metric);
            const double found = wm_row_metric(ladder->rows[i], against);
            size_t count = all->count;
            if (!isnan(predicted + found)) {
                WM_PUSH(arena, all->predicted, count, error, predicted);
                WM_PUSH(arena, all->found, all->count, error, found);
            }
        }
    }
    return WM_OK;
}

static wm_status add_correlation(wm_table *table, const wm_claim *claim, const wm_ladders *ladders,
                                 wm_error *error) {
    pairs all = {0};
    WM_TRY(gather_pairs(&table->arena, claim, ladders, WM_MEASURED_L1_METRIC, &all, error));
    const bool settled = all.count > 0;
    if (!settled) {
        WM_TRY(gather_pairs(&table->arena, claim, ladders, "l1_hit_rate", &all, error));
    }
    const wm_estimate rank = wm_rank_correlation(all.predicted, all.found, all.count);
    if (isnan(rank.low)) {
        add_absence(table, claim, ladders);
        return WM_OK;
    }
    const char *unsure = rank.value > 0 ? "same direction" : "not reproduced";
    wm_table_cell(table, "%s", claim->text);
    wm_table_cell(table, "%s", !settled ? "needs a GPU" : rank.low > 0 ? "reproduced" : unsure);
    wm_table_cell(table, "%.3f [%.3f, %.3f]", rank.value, rank.low, rank.high);
    wm_table_cell(table, "rank correlation and its 95%% interval, n = %zu, against %s", all.count,
                  settled ? "Nsight Compute" : "our own cache model");
    return WM_OK;
}

wm_status wm_print_claims(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                          const wm_ladders *ladders, wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "claim", "verdict", "our figure", "from");
    for (; *suites != NULL; suites++) {
        for (const wm_claim *claim = (*suites)->papers; claim->workloads != NULL; claim++) {
            if (claim->figure != WM_CORRELATION) {
                add_claim(&table, claim, ladders);
            } else if (add_correlation(&table, claim, ladders, error) != WM_OK) {
                wm_arena_free(&table.arena);
                return WM_NO_MEMORY(error);
            }
        }
    }
    WM_TRY(wm_table_print(&table, stream, style, error));
    wm_print_note(
        stream, style,
        "Gains are over each workload's control. Only CompactGpu is known from its full "
        "paper; the other claims come from abstracts, and the workloads are ours. A claim "
        "is reproduced at 80%% of its figure, and never by an estimate. In a case too small to "
        "fill a GPU, launches can "
        "turn a gain into a loss: docs/compaction.md has estimates that avoid this.");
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

static void add_case(wm_table *table, const wm_claim *target, const wm_ladder *ladder,
                     const char *verdict, double figure) {
    wm_table_cell(table, "%s", target->workloads);
    wm_table_cell(table, "%s", target->text);
    wm_table_cell(table, "%s", verdict);
    add_figure(table, target, figure, wm_claim_is_settled_by(target, ladder));
    wm_table_cell(table, "%s on %s", wm_params_format(wm_claim_params(target, ladder)).text,
                  name_of(ladder->device));
}

/* Of the target's own case, or of one that cannot be estimated at a GPU's size. */
static void add_estimate(wm_table *table, const wm_claim *target, const wm_ladders *ladders) {
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        if (!wm_claim_concerns(target, ladder) || strcmp(ladder->device->id, "emu:h100") != 0) {
            continue;
        }
        const double figure = wm_claim_measure(target, ladder);
        const bool fits = wm_claim_fits(target, wm_claim_params(target, ladder));
        if (!isnan(figure) && (fits || is_small(ladder))) {
            add_case(table, target, ladder,
                     fits ? "not run on a GPU" : "not run on a GPU; a smaller case", figure);
            return;
        }
    }
    WM_TABLE_ROW(table, target->workloads, target->text, "not run on a GPU");
}

static void add_target(wm_table *table, const wm_claim *target, const wm_ladders *ladders) {
    bool timed = false;
    bool judged = false;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        if (!wm_claim_concerns(target, ladder) || !wm_device_is_real_gpu(ladder->device)) {
            continue;
        }
        const double figure = wm_claim_measure(target, ladder);
        timed = true;
        judged |= !isnan(figure);
        if (!isnan(figure)) {
            add_case(table, target, ladder, verdict_on_target(target, ladder, figure), figure);
        }
    }
    if (!timed) {
        add_estimate(table, target, ladders);
    } else if (!judged) {
        WM_TABLE_ROW(table, target->workloads, target->text, "not judged: a row is missing");
    }
}

wm_status wm_print_targets(FILE *stream, wm_style style, const wm_suite_claims *const *suites,
                           const wm_ladders *ladders, wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "workload", "target", "verdict", "our figure", "case");
    for (; *suites != NULL; suites++) {
        for (const wm_claim *target = (*suites)->targets; target->workloads != NULL; target++) {
            add_target(&table, target, ladders);
        }
    }
    return wm_table_print(&table, stream, style, error);
}
