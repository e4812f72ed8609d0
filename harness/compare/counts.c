/* Counts are exact, so any change past the threshold is a verdict. */
#include "compare/judge.h"

#include <math.h>

#define DEFAULT_THRESHOLD 0.01

typedef struct {
    const char *part; /* NULL for the row's own run */
    const wm_figure *figure;
    double base;
    double now;
} reading;

typedef struct {
    const wm_thresholds *thresholds;
    wm_finding *finding;
    wm_error *decisive; /* changes past their thresholds */
    wm_error *unchecked;
    wm_error others;
} ruling;

static void describe(const reading *measured, wm_error *text) {
    WM_EXPLAIN(text, "%s%s%s %.15g -> %.15g", measured->part == NULL ? "" : measured->part,
               measured->part == NULL ? "" : " ", measured->figure->name, measured->base,
               measured->now);
    if (measured->figure == &wm_figures[WM_FIGURE_SHARED_BANK_CONFLICTS] &&
        measured->now > measured->base) {
        wm_error_append(text, " (more bank conflicts)");
    }
}

/* The ratio by which it got worse. */
static double worsening(const reading *measured) {
    return measured->figure->higher_is_better ? 2 - measured->now / measured->base
                                              : measured->now / measured->base;
}

static void weigh(ruling *state, reading measured) {
    wm_finding *finding = state->finding;
    const bool gated = measured.figure->gating == WM_GATED;
    if (measured.base == measured.now || measured.figure->gating == WM_SHOWN) {
        return;
    }
    double threshold =
        wm_threshold_for(state->thresholds, finding->subject.row, measured.figure->name, gated);
    threshold = isnan(threshold) && gated ? DEFAULT_THRESHOLD : threshold;
    if (isnan(measured.base) || isnan(measured.now)) {
        /* Neither side need have a figure: without ptxas there are no resources. */
        if (isfinite(threshold) && isnan(measured.base) != isnan(measured.now)) {
            WM_EXPLAIN(state->unchecked, "%s is absent from %s", measured.figure->name,
                       isnan(measured.base) ? "the base" : "the new row");
        }
        return;
    }
    const double change = worsening(&measured) - 1;
    const wm_verdict verdict = change > threshold    ? WM_REGRESSED
                               : -change > threshold ? WM_IMPROVED
                                                     : WM_UNCHANGED;
    if (verdict != WM_UNCHANGED || measured.part == NULL) {
        describe(&measured, verdict == WM_UNCHANGED ? &state->others : state->decisive);
    }
    const double ratio = measured.now / measured.base;
    if (verdict < finding->verdict || (verdict == finding->verdict && verdict != WM_UNCHANGED &&
                                       fabs(log(ratio)) > fabs(log(finding->ratio.value)))) {
        finding->verdict = verdict;
        finding->metric = measured.figure->name;
        finding->base_value = measured.base;
        finding->new_value = measured.now;
        finding->ratio = (wm_estimate){ratio, ratio, ratio};
        finding->threshold = threshold;
    }
}

static void weigh_counts(ruling *state, const char *part, const wm_counts *base,
                         const wm_counts *now) {
    /* Of equal changes the first decides, and a sum says more than its terms. */
    static const wm_figure_source order[] = {WM_FROM_SUM, WM_FROM_COUNTER};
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
static reading resource(const wm_finding *finding, const wm_figure *figure) {
    return (reading){NULL, figure,
                     wm_figure_value(figure, NULL, &finding->base.items[0].row->resources),
                     wm_figure_value(figure, NULL, &finding->now.items[0].row->resources)};
}

void wm_explain_resources(const wm_finding *finding, wm_error *why) {
    WM_EACH_FIGURE (figure) {
        const reading used = resource(finding, figure);
        if (fabs(used.now - used.base) > 0 && figure->gating != WM_SHOWN) {
            describe(&used, why);
        }
    }
}

void wm_judge_counts(const wm_thresholds *thresholds, wm_finding *finding, wm_error *why,
                     wm_error *unchecked) {
    const wm_row *base = finding->base.items[0].row;
    const wm_row *now = finding->now.items[0].row;
    wm_error absent = {""};
    ruling state = {thresholds, finding, why, &absent, {""}};
    finding->verdict = WM_UNCHANGED;
    finding->metric = wm_counter_figure(WM_COUNT_WARP_INSTRUCTIONS)->name;
    finding->base_value = wm_count(base->counts, WM_COUNT_WARP_INSTRUCTIONS);
    finding->new_value = wm_count(now->counts, WM_COUNT_WARP_INSTRUCTIONS);
    finding->ratio.value = finding->ratio.low = finding->ratio.high =
        finding->new_value / finding->base_value;
    weigh_counts(&state, NULL, base->counts, now->counts);
    WM_EACH_FIGURE (figure) {
        weigh(&state, resource(finding, figure));
    }
    /* A phase, "step/phase", is already in its step's counts. */
    for (const wm_part *part = now->parts; part < now->parts + now->part_count; part++) {
        const wm_part *earlier = wm_row_part(base, part->name);
        if (earlier != NULL && earlier->counts != NULL && part->counts != NULL &&
            strchr(part->name, '/') == NULL) {
            weigh_counts(&state, part->name, earlier->counts, part->counts);
        }
    }
    for (const wm_part *part = base->parts; part < base->parts + base->part_count; part++) {
        const wm_part *later = wm_row_part(now, part->name);
        if (part->counts != NULL && strchr(part->name, '/') == NULL &&
            (later == NULL || later->counts == NULL)) {
            WM_EXPLAIN(&absent, "the step \"%s\" is absent from the new row", part->name);
        }
    }
    if (absent.text[0] != '\0') {
        finding->verdict = finding->verdict == WM_REGRESSED ? WM_REGRESSED : WM_INCONCLUSIVE;
        WM_EXPLAIN(unchecked, "%s", absent.text);
    }
    if (isnan(finding->base_value) && isnan(finding->new_value)) {
        WM_EXPLAIN(unchecked, "%s is absent from both sides", finding->metric);
    }
    if (state.others.text[0] != '\0') {
        WM_EXPLAIN(why, "%s%s", why->text[0] == '\0' ? "" : "also ", state.others.text);
    }
}
