/* Times are noisy, so only a whole interval beyond the threshold is a verdict. */
#include "compare/judge.h"
#include "result/ladders.h"
#include "stats/ratio.h"

#include <math.h>

#define DEFAULT_THRESHOLD 0.05
#define ONE_RUN_THRESHOLD 0.10

typedef struct {
    double *values;
    size_t count;
} sample;

/* Whether all are of one run, on however many identical cards. */
static bool is_one_run(const wm_observations *side) {
    bool one = true;
    for (size_t i = 1; i < side->count; i++) {
        one &= side->items[i].results == side->items[0].results;
    }
    return one;
}

/* The runs' medians; or, with one run a side, that run's rounds' medians. */
static wm_status units_of(wm_arena *arena, const wm_observations *side, bool one_run, sample *units,
                          wm_error *error) {
    *units = (sample){0};
    for (size_t i = 0; i < side->count; i++) {
        const wm_time *time = &side->items[i].row->time;
        double *medians = NULL;
        if (one_run) {
            WM_TRY(wm_round_medians(arena, time->rounds, time->round_count, &medians, error));
        }
        for (size_t unit = 0; unit < (medians != NULL ? time->round_count : 1); unit++) {
            WM_PUSH(arena, units->values, units->count,
                    medians != NULL ? medians[unit] : time->summary.median.value);
        }
    }
    return WM_OK;
}

static int start_order(const wm_observation *a, const wm_observation *b) {
    return a->results->started == NULL || b->results->started == NULL
               ? 0
               : strcmp(a->results->started, b->results->started);
}

/* Whether each run of the base and its partner began before either of the next two. */
static bool alternated(const wm_judgement *judgement) {
    const wm_observation *base = judgement->base.items;
    const wm_observation *now = judgement->now.items;
    bool in_turn = judgement->base.count == judgement->now.count;
    for (size_t i = 1; in_turn && i < judgement->base.count; i++) {
        const bool same_runs =
            base[i - 1].results == base[i].results && now[i - 1].results == now[i].results;
        in_turn = same_runs || (start_order(&base[i - 1], &now[i]) <= 0 &&
                                start_order(&now[i - 1], &base[i]) <= 0 &&
                                start_order(&base[i - 1], &base[i]) < 0);
    }
    return in_turn;
}

static double mean_clock(const wm_observations *side) {
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < side->count; i++) {
        const wm_time *time = &side->items[i].row->time;
        for (size_t round = 0; round < time->round_count; round++, count++) {
            sum += time->rounds[round].sm_clock;
        }
    }
    return sum / (double)count;
}

static bool was_throttled(const wm_observations *side) {
    bool throttled = false;
    for (size_t i = 0; i < side->count; i++) {
        throttled |= wm_row_has_flag(side->items[i].row, "throttled");
    }
    return throttled;
}

static void explain_machine(const wm_judgement *judgement, wm_reasons *why) {
    const char *base_driver = judgement->base.items[0].device->driver;
    const char *new_driver = judgement->now.items[0].device->driver;
    const double base_clock = mean_clock(&judgement->base);
    const double new_clock = mean_clock(&judgement->now);
    wm_explain_resources(judgement, why);
    if (fabs(new_clock / base_clock - 1) > 0.01) {
        wm_reasons_add(why, "SM clock %.0f -> %.0f MHz", base_clock / 1e6, new_clock / 1e6);
    }
    if (base_driver != NULL && new_driver != NULL && strcmp(base_driver, new_driver) != 0) {
        wm_reasons_add(why, "driver %s -> %s", base_driver, new_driver);
    }
    if (was_throttled(&judgement->base) != was_throttled(&judgement->now)) {
        wm_reasons_add(why, "only the %s run was throttled",
                       was_throttled(&judgement->now) ? "new" : "base");
    }
}

static wm_verdict verdict_for(wm_interval ratio, double threshold) {
    if (ratio.low > 1 + threshold) {
        return WM_REGRESSED;
    }
    return ratio.high < 1 / (1 + threshold)                  ? WM_IMPROVED
           : ratio.high <= 1 + threshold || isinf(threshold) ? WM_UNCHANGED
                                                             : WM_INCONCLUSIVE;
}

static sample part_units(wm_arena *arena, const wm_observations *side, const char *name) {
    sample units = {0};
    for (size_t i = 0; i < side->count; i++) {
        const wm_part *part = wm_row_part(side->items[i].row, name);
        if (part != NULL) {
            WM_PUSH(arena, units.values, units.count, part->seconds.value);
        }
    }
    return units;
}

/* Copies and waits are not timed, but their estimate follows from exact counts. */
static wm_interval part_ratio(wm_arena *arena, const wm_judgement *judgement, const wm_part *base,
                              const wm_part *now, double tail) {
    if (wm_forecasts_are_alike(base->forecast, now->forecast)) {
        const double ratio = now->forecast->predicted.seconds / base->forecast->predicted.seconds;
        return (wm_interval){ratio, ratio, ratio};
    }
    const sample before = part_units(arena, &judgement->base, base->name);
    const sample after = part_units(arena, &judgement->now, base->name);
    return before.count + after.count > 2
               ? wm_ratio_unpaired(after.values, after.count, before.values, before.count, tail)
               : (wm_interval){.value = now->seconds.value / base->seconds.value,
                               .low = now->seconds.low / base->seconds.high,
                               .high = now->seconds.high / base->seconds.low};
}

/* A large kernel of a program must not hide a small one. */
static void judge_parts(wm_arena *arena, wm_judgement *judgement, double tail, wm_reasons *why) {
    const wm_row *now = judgement->now.items[0].row;
    for (const wm_part *part = now->parts;
         part < now->parts + now->part_count && now->checked != NULL; part++) {
        const wm_part *base = wm_row_part(judgement->base.items[0].row, part->name);
        const wm_interval ratio =
            base == NULL ? (wm_interval){NAN, NAN, NAN}
                         : part_ratio(arena, judgement, base, part, tail / (double)now->part_count);
        if (ratio.low > 1 + judgement->threshold) {
            judgement->verdict = WM_REGRESSED;
            wm_reasons_add(why, "the %s of %s is %.3g times what it was",
                           part->forecast != NULL ? "estimate" : "time", part->name, ratio.value);
        }
    }
}

wm_status wm_judge_times(wm_arena *arena, wm_comparison *comparison, double tail,
                         wm_judgement *judgement, wm_reasons *why, wm_error *error) {
    const bool one_run = is_one_run(&judgement->base) && is_one_run(&judgement->now);
    const double given =
        wm_threshold_for(&comparison->options.thresholds, judgement->subject.row, "time", true);
    sample base;
    sample now;
    WM_TRY(units_of(arena, &judgement->base, one_run, &base, error));
    WM_TRY(units_of(arena, &judgement->now, one_run, &now, error));
    const bool same = base.values != NULL && now.values != NULL && base.count == now.count &&
                      memcmp(base.values, now.values, base.count * sizeof *base.values) == 0;
    const bool paired = !one_run && alternated(judgement);
    comparison->weak |= one_run;
    judgement->metric = "time";
    judgement->threshold = !isnan(given) ? given : one_run ? ONE_RUN_THRESHOLD : DEFAULT_THRESHOLD;
    judgement->ratio =
        same     ? (wm_interval){1, 1, 1}
        : paired ? wm_ratio_paired(now.values, base.values, now.count, tail)
                 : wm_ratio_unpaired(now.values, now.count, base.values, base.count, tail);
    judgement->base_value = wm_median_interval(base.values, base.count).value;
    judgement->new_value = wm_median_interval(now.values, now.count).value;
    judgement->verdict = verdict_for(judgement->ratio, judgement->threshold);
    judge_parts(arena, judgement, tail, why);
    if (judgement->verdict == WM_INCONCLUSIVE) {
        wm_reasons_add(why, "the interval reaches past the threshold; more runs would narrow it");
    }
    if (judgement->verdict == WM_REGRESSED && one_run && isnan(given) &&
        wm_device_is_host(judgement->subject.device)) {
        judgement->verdict = WM_INCONCLUSIVE;
        wm_reasons_add(why, "slower, but one run a side on a CPU is too weak to tell; give several "
                            "runs, or --threshold");
    }
    if (judgement->verdict != WM_UNCHANGED) {
        explain_machine(judgement, why);
    }
    return WM_OK;
}
