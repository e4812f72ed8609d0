#include "tests/validation/scores.h"

#include "compare/judge.h"

#define APART 1.2
#define ALIKE 0.02

static double estimate_of(const survey *of, size_t index, wm_overlaps overlaps) {
    return wm_predict(&of->points[index].made.demand, of->card, overlaps).seconds;
}

/* The geometric mean of time over estimate. */
static double factor_of(const survey *of, wm_overlaps overlaps) {
    double sum = 0;
    for (size_t i = 0; i < of->count; i++) {
        sum += log(of->points[i].seconds / estimate_of(of, i, overlaps));
    }
    return exp(sum / (double)of->count);
}

typedef struct {
    wm_row row;
    wm_counts counts;
    wm_forecast forecast;
} side;

static void make_side(const survey *of, size_t index, wm_overlaps overlaps, side *made) {
    const outcome *run = &of->points[index].made;
    const wm_prediction predicted = wm_predict(&run->demand, of->card, overlaps);
    *made = (side){wm_row_empty(), {{0}}, wm_forecast_of(&predicted)};
    made->counts.of[WM_COUNT_GLOBAL_LOAD_SECTORS] = (uint64_t)run->demand.sectors;
    made->counts.of[WM_COUNT_DRAM_BYTES] =
        (uint64_t)(predicted.limits[WM_BOUND_DRAM] * of->card->peak_bandwidth);
    made->forecast.params = &made->row.params;
    made->row.counts = &made->counts;
    made->row.machine_counts = &run->demand.counts;
    made->row.forecast = &made->forecast;
    made->row.resources = run->resources;
}

static bool gate_fails(const survey *of, size_t from, size_t to, wm_overlaps overlaps) {
    side sides[2];
    make_side(of, from, overlaps, &sides[0]);
    make_side(of, to, overlaps, &sides[1]);
    wm_observation base = {.row = &sides[0].row};
    wm_observation now = {.row = &sides[1].row};
    wm_arena arena = {0};
    wm_judgement judgement = {.subject = now, .base = {&base, 1}, .now = {&now, 1}};
    judgement.why = judgement.asides = judgement.unchecked = (wm_reasons){&arena};
    wm_judge_emulated(&(wm_compare_options){.thresholds.overall = NAN}, &judgement);
    wm_arena_free(&arena);
    return judgement.verdict == WM_REGRESSED;
}

/* Returns how far the point's two ranks lie apart. */
static double score_pairs(const survey *of, size_t index, wm_overlaps overlaps, score *total) {
    const point *own = &of->points[index];
    const double estimate = estimate_of(of, index, overlaps);
    double distance = 0;
    for (size_t i = 0; i < of->count; i++) {
        const point *other = &of->points[i];
        const double rival = estimate_of(of, i, overlaps);
        distance += ((rival > estimate) - (rival < estimate) - (other->seconds > own->seconds) +
                     (other->seconds < own->seconds)) /
                    2.0;
        const bool neighbours =
            table_are_neighbours(&of->rows, of->of->parameters, own->row, other->row);
        if (neighbours && fabs(other->seconds / own->seconds - 1) <= ALIKE) {
            share_add(&total->ties, gate_fails(of, index, i, overlaps));
        }
        if (other->seconds <= APART * own->seconds) {
            continue;
        }
        share_add(&total->ordered, rival > estimate);
        if (neighbours) {
            share_add(&total->slowdowns, gate_fails(of, index, i, overlaps));
            share_add(&total->speedups, gate_fails(of, i, index, overlaps));
        }
    }
    return distance;
}

void score_survey(const survey *of, wm_overlaps overlaps, score *total) {
    const double factor = factor_of(of, overlaps);
    const double count = (double)of->count;
    double squares = 0;
    for (size_t i = 0; i < of->count; i++) {
        const double seconds = of->points[i].seconds;
        side own;
        make_side(of, i, overlaps, &own);
        total->error.hits += fabs(own.forecast.predicted.seconds / seconds - 1);
        total->scaled_error.hits += fabs(own.forecast.predicted.seconds * factor / seconds - 1);
        share_add(&total->in_range, seconds >= own.forecast.low && seconds <= own.forecast.high);
        squares += pow(score_pairs(of, i, overlaps, total), 2);
    }
    total->error.total += count;
    total->scaled_error.total += count;
    total->correlation = 1 - 6 * squares / (count * (count * count - 1));
}

static double misfit(const survey *of, wm_overlaps overlaps) {
    const double factor = factor_of(of, overlaps);
    double sum = 0;
    for (size_t i = 0; i < of->count; i++) {
        const double ratio = estimate_of(of, i, overlaps) / of->points[i].seconds;
        sum += fabs(log(ratio)) + fabs(log(ratio * factor));
    }
    return sum;
}

wm_overlaps fit_overlaps(const survey *surveys, size_t count, family on) {
    static const double powers[] = {1.5, 2, 2.5, 3, 4, 6, 8, 12};
    wm_overlaps best = {0};
    double least = HUGE_VAL;
    for (size_t i = 0; i < WM_COUNT(powers) * WM_COUNT(powers); i++) {
        const wm_overlaps tried = {powers[i / WM_COUNT(powers)], powers[i % WM_COUNT(powers)]};
        double sum = 0;
        for (size_t k = 0; k < count; k++) {
            sum += on == FAMILIES || surveys[k].of->kind == on ? misfit(&surveys[k], tried) : 0;
        }
        best = sum < least ? tried : best;
        least = fmin(sum, least);
    }
    return best;
}
