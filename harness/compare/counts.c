/* Emulated rows. Counts and estimates repeat exactly, so any change past its threshold is a
 * verdict. */
#include "compare/judge.h"

#include <math.h>

#define DEFAULT_THRESHOLD 0.05
#define THRESHOLD_BY_COUNTS 0.01

typedef struct {
    const char *part; /* NULL for the row's own run */
    const wm_figure *figure;
    double base;
    double now;
} reading;

typedef struct {
    const wm_thresholds *thresholds;
    wm_judgement *judgement;
    wm_reasons *decisive; /* changes past their thresholds */
    wm_reasons *unchecked;
    wm_reasons *others;
    wm_basis basis;
    /* These go with the counts at hand. */
    double trend;    /* of the estimate, new over base; NaN if the two cannot be compared */
    uint32_t bounds; /* a bit for what bounds either side; all if neither has an estimate */
    const wm_counts *counts[2];
    bool only_explains;
} ruling;

static void describe(const reading *measured, wm_reasons *list) {
    const bool rose = measured->figure->rise != NULL && measured->now > measured->base;
    wm_reasons_add(list, "%s%s%s %.15g -> %.15g%s%s%s",
                   measured->part == NULL ? "" : measured->part, measured->part == NULL ? "" : " ",
                   measured->figure->name, measured->base, measured->now, rose ? " (" : "",
                   rose ? measured->figure->rise : "", rose ? ")" : "");
}

/* The ratio by which it got worse. */
static double worsening(const reading *measured) {
    return measured->figure->higher_is_better ? 2 - measured->now / measured->base
                                              : measured->now / measured->base;
}

static void decide(wm_judgement *judgement, wm_verdict verdict, const char *metric, double base,
                   double now, double threshold) {
    const double ratio = now / base;
    judgement->verdict = verdict;
    judgement->metric = metric;
    judgement->base_value = base;
    judgement->new_value = now;
    judgement->ratio = (wm_interval){ratio, ratio, ratio};
    judgement->threshold = threshold;
}

static wm_verdict verdict_on(double change, double threshold) {
    return change > threshold ? WM_REGRESSED : -change > threshold ? WM_IMPROVED : WM_UNCHANGED;
}

static bool is_by_estimate(const wm_judgement *judgement) {
    return strcmp(judgement->metric, WM_METRIC_ESTIMATE) == 0;
}

/* Where the machine code has a count of its own, the PTX's only explains. */
static bool is_replaced(const ruling *state, const reading *measured) {
    const wm_judgement *judgement = state->judgement;
    bool replaced = false;
    WM_EACH_FIGURE (figure) {
        replaced |= figure->replaces != NULL &&
                    strcmp(figure->replaces, measured->figure->name) == 0 &&
                    !isnan(wm_row_figure(judgement->base.items[0].row, figure) +
                           wm_row_figure(judgement->now.items[0].row, figure));
    }
    return replaced && state->basis != WM_BY_COUNTS && measured->part == NULL;
}

/* What of the sectors goes on past L1, and past L2. */
static double traffic_to(wm_bound level, const wm_counts *counts) {
    return level == WM_BOUND_DRAM
               ? wm_count(counts, WM_COUNT_DRAM_BYTES)
               : wm_counts_global_sectors(counts) - wm_count(counts, WM_COUNT_L1_HIT_SECTORS);
}

/* Sectors that a cache serves ask nothing of the memory behind it. */
static uint32_t resources_fed(const ruling *state, const reading *measured, double threshold) {
    static const wm_bound levels[] = {WM_BOUND_L2, WM_BOUND_DRAM};
    uint32_t fed = measured->figure->feeds;
    for (size_t i = 0; i < WM_COUNT(levels) && measured->figure->source != WM_FROM_RESOURCES; i++) {
        const double ratio =
            traffic_to(levels[i], state->counts[1]) / traffic_to(levels[i], state->counts[0]);
        fed &= fabs(ratio - 1) <= threshold ? ~(1U << levels[i]) : UINT32_MAX;
    }
    return fed;
}

/* A count has a say only where it bears on the time, and never against the estimate's direction. */
static bool has_say(const ruling *state, const reading *measured, wm_verdict verdict,
                    double threshold) {
    if (state->basis != WM_BY_BOTH) {
        return state->basis == WM_BY_COUNTS;
    }
    return !state->only_explains && !is_replaced(state, measured) &&
           (resources_fed(state, measured, threshold) & state->bounds) != 0 &&
           !(verdict == WM_REGRESSED ? state->trend < 1 : state->trend > 1);
}

static void weigh(ruling *state, reading measured) {
    wm_judgement *judgement = state->judgement;
    const wm_figure *figure = measured.figure;
    const bool gated = figure->gating == WM_GATED;
    if (measured.base == measured.now || figure->gating == WM_SHOWN) {
        return;
    }
    double threshold =
        wm_threshold_for(state->thresholds, judgement->subject.row,
                         figure->replaces != NULL ? figure->replaces : figure->name, gated);
    if (isnan(threshold) && gated) {
        threshold = state->basis == WM_BY_COUNTS ? THRESHOLD_BY_COUNTS : DEFAULT_THRESHOLD;
    }
    if (isnan(measured.base) || isnan(measured.now)) {
        /* Neither side need have a figure: without ptxas there are no resources. */
        if (isfinite(threshold) && isnan(measured.base) != isnan(measured.now) &&
            figure->replaces == NULL) {
            wm_reasons_add(state->unchecked, "%s is absent from %s", figure->name,
                           isnan(measured.base) ? "the base" : "the new row");
        }
        return;
    }
    wm_verdict verdict = verdict_on(worsening(&measured) - 1, threshold);
    verdict = has_say(state, &measured, verdict, threshold) ? verdict : WM_UNCHANGED;
    if (verdict != WM_UNCHANGED || measured.part == NULL) {
        const bool telling = figure->source == WM_FROM_MACHINE && figure->gating == WM_EXPLAINS &&
                             worsening(&measured) > 1;
        describe(&measured, verdict == WM_UNCHANGED && !telling ? state->others : state->decisive);
    }
    const bool larger = fabs(log(measured.now / measured.base)) > fabs(log(judgement->ratio.value));
    if (verdict < judgement->verdict || (verdict == judgement->verdict && verdict != WM_UNCHANGED &&
                                         larger && !is_by_estimate(judgement))) {
        decide(judgement, verdict, figure->name, measured.base, measured.now, threshold);
    }
}

/* The rest of the machine counts are named only where they say something new. */
static void weigh_machine_counts(ruling *state, const wm_row *base, const wm_row *now) {
    WM_EACH_FIGURE (figure) {
        const reading measured = {NULL, figure, wm_row_figure(base, figure),
                                  wm_row_figure(now, figure)};
        const bool telling = (measured.base == 0) != (measured.now == 0) ||
                             (figure->rise != NULL && measured.now > measured.base);
        if (figure->source == WM_FROM_MACHINE && (telling || figure->gating == WM_GATED)) {
            state->judgement->remarkable |= telling && worsening(&measured) > 1;
            weigh(state, measured);
        }
    }
}

static uint32_t bound_bit(const wm_forecast *forecast) {
    return forecast == NULL ? 0 : 1U << forecast->bound;
}

/* The change, as a share of the base's time without its launches' overhead. That would hide a
 * change in a short kernel; yet more launches are a change too. */
static double net_change(const wm_prediction *base, const wm_prediction *now) {
    const double own = base->seconds - base->limits[WM_BOUND_LAUNCH];
    return (now->seconds - base->seconds) / (own > 0 ? own : base->seconds);
}

static void weigh_estimate(ruling *state, const char *part, const wm_forecast *base,
                           const wm_forecast *now) {
    wm_judgement *judgement = state->judgement;
    state->trend = NAN;
    state->bounds = base == NULL && now == NULL ? UINT32_MAX : bound_bit(base) | bound_bit(now);
    if (state->basis == WM_BY_COUNTS || !wm_forecasts_are_alike(base, now)) {
        return;
    }
    const double before = base->predicted.seconds;
    const double after = now->predicted.seconds;
    double threshold =
        wm_threshold_for(state->thresholds, judgement->subject.row, WM_METRIC_ESTIMATE, true);
    threshold = isnan(threshold) ? DEFAULT_THRESHOLD : threshold;
    state->trend = after / before;
    const double change = net_change(&base->predicted, &now->predicted);
    const wm_verdict verdict = verdict_on(change, threshold);
    if (verdict != WM_UNCHANGED || (part == NULL && after != before)) {
        const double longer = fmax(before, after);
        const double scale = longer < 1e-3 ? 1e6 : longer < 1 ? 1e3 : 1;
        wm_error text;
        wm_error_set(&text, "%s%sestimate %.4g -> %.4g %s, bound by %s", part == NULL ? "" : part,
                     part == NULL ? "" : " ", before * scale, after * scale,
                     scale == 1e6   ? "us"
                     : scale == 1e3 ? "ms"
                                    : "s",
                     wm_bound_names[now->bound]);
        if (base->bound != now->bound) {
            wm_error_append(&text, " in place of %s", wm_bound_names[base->bound]);
        }
        if (verdict != verdict_on(state->trend - 1, threshold)) {
            wm_error_append(&text, " (%+.0f%% without the overhead of launches)", 100 * change);
        }
        wm_reasons_add(verdict == WM_UNCHANGED ? state->others : state->decisive, "%s", text.text);
    }
    /* One kernel's gain is not yet its program's. */
    if (part == NULL ||
        (verdict < judgement->verdict && (verdict == WM_REGRESSED || !state->only_explains))) {
        decide(judgement, verdict, WM_METRIC_ESTIMATE, before, after, threshold);
    }
}

static void weigh_counts(ruling *state, const char *part, const wm_counts *base,
                         const wm_counts *now) {
    /* Of equal changes the first decides, and a sum says more than its terms. */
    static const wm_figure_source order[] = {WM_FROM_SUM, WM_FROM_COUNTER};
    state->counts[0] = base;
    state->counts[1] = now;
    for (size_t i = 0; i < WM_COUNT(order); i++) {
        WM_EACH_FIGURE (figure) {
            if (figure->source == order[i]) {
                weigh(state, (reading){part, figure, wm_figure_value(figure, base, NULL),
                                       wm_figure_value(figure, now, NULL)});
            }
        }
    }
}

/* NaN for a figure that is no resource. */
static reading resource(const wm_judgement *judgement, const wm_figure *figure) {
    return (reading){NULL, figure,
                     wm_figure_value(figure, NULL, &judgement->base.items[0].row->resources),
                     wm_figure_value(figure, NULL, &judgement->now.items[0].row->resources)};
}

void wm_explain_resources(const wm_judgement *judgement, wm_reasons *why) {
    WM_EACH_FIGURE (figure) {
        const reading used = resource(judgement, figure);
        if (fabs(used.now - used.base) > 0 && figure->gating != WM_SHOWN) {
            describe(&used, why);
        }
    }
}

/* A phase, "step/phase", is already in its step's figures. A program's kernels are in its row's
 * counts, but each has an estimate of its own, so that a large one cannot hide a small one. */
static void weigh_parts(ruling *state, const wm_row *base, const wm_row *now) {
    state->only_explains = state->basis != WM_BY_COUNTS && now->checked_against != NULL &&
                           strcmp(now->checked_against, "program") == 0;
    for (const wm_part *part = now->parts; part < now->parts + now->part_count; part++) {
        const wm_part *earlier = wm_row_part(base, part->name);
        if (earlier != NULL && earlier->counts != NULL && part->counts != NULL &&
            strchr(part->name, '/') == NULL) {
            weigh_estimate(state, part->name, earlier->forecast, part->forecast);
            weigh_counts(state, part->name, earlier->counts, part->counts);
        }
    }
    for (const wm_part *part = base->parts;
         part < base->parts + base->part_count && !state->only_explains; part++) {
        const wm_part *later = wm_row_part(now, part->name);
        if (part->counts != NULL && now->checked == NULL && strchr(part->name, '/') == NULL &&
            (later == NULL || later->counts == NULL)) {
            wm_reasons_add(state->unchecked, "the step \"%s\" is absent from the new row",
                           part->name);
        }
    }
}

/* NULL if the estimates can be used. */
static const char *why_counts(const wm_row *base, const wm_row *now) {
    if (base->forecast == NULL || now->forecast == NULL) {
        return base->forecast != NULL  ? "the new row has no estimate"
               : now->forecast != NULL ? "the base has no estimate"
                                       : "neither side has an estimate";
    }
    if (!wm_forecasts_are_alike(base->forecast, now->forecast)) {
        return base->forecast->model != now->forecast->model
                   ? "the estimates are of different models"
                   : "the estimates are for different parameters";
    }
    return NULL;
}

void wm_judge_emulated(const wm_compare_options *options, wm_judgement *judgement) {
    wm_reasons *why = &judgement->why;
    wm_reasons *unchecked = &judgement->unchecked;
    const wm_row *base = judgement->base.items[0].row;
    const wm_row *now = judgement->now.items[0].row;
    const char *instead = options->basis == WM_BY_COUNTS ? NULL : why_counts(base, now);
    const wm_figure *instructions = wm_counter_figure(WM_COUNT_WARP_INSTRUCTIONS);
    wm_reasons absent = {why->arena};
    ruling state = {&options->thresholds,
                    judgement,
                    why,
                    &absent,
                    &judgement->asides,
                    instead != NULL ? WM_BY_BOTH : options->basis,
                    .counts = {base->counts, now->counts}};
    judgement->basis = wm_basis_names[instead != NULL ? WM_BY_COUNTS : state.basis];
    decide(judgement, WM_UNCHANGED, instructions->name, wm_row_figure(base, instructions),
           wm_row_figure(now, instructions), NAN);
    weigh_estimate(&state, NULL, base->forecast, now->forecast);
    if (state.basis != WM_BY_COUNTS) {
        weigh_machine_counts(&state, base, now);
    }
    weigh_counts(&state, NULL, base->counts, now->counts);
    WM_EACH_FIGURE (figure) {
        weigh(&state, resource(judgement, figure));
    }
    weigh_parts(&state, base, now);
    if (absent.count > 0) {
        judgement->verdict = judgement->verdict == WM_REGRESSED ? WM_REGRESSED : WM_INCONCLUSIVE;
        wm_reasons_add_all(unchecked, &absent);
    }
    if (isnan(judgement->base_value) && isnan(judgement->new_value)) {
        wm_reasons_add(unchecked, "%s is absent from both sides", judgement->metric);
    }
    if (instead != NULL) {
        wm_reasons_add(why, "judged by counts: %s", instead);
    }
}
