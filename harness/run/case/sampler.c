#include "run/case/sampler.h"

#include "base/random.h"
#include "stats/ratio.h"

#include <math.h>

#define WARM_UP_SECONDS 0.05
#define BATCH_SECONDS 0.001
#define OUTLIER_SHARE 0.1

enum {
    ROUND_SAMPLES = 3,
    LARGEST_BATCH = 1000
};

typedef struct {
    size_t samples; /* in a round */
    double spent;
    double medians[WM_MOST_ROUNDS];
    bool precise;
} progress;

/* Runs a candidate for a while, and sizes its batches and rounds by what it sees. */
static wm_status warm_up(const wm_sampler *sampler, size_t candidate, progress *state,
                         wm_error *error) {
    const double start = sampler->now(sampler->context);
    const double duration = fmin(WARM_UP_SECONDS, sampler->timing.max_seconds / WM_LEAST_ROUNDS);
    double seconds = 0;
    double elapsed = 0;
    uint32_t runs = 0;
    do {
        WM_TRY(sampler->take(sampler->context, candidate, 1, &seconds, error));
        elapsed = sampler->now(sampler->context) - start;
        runs++;
    } while (elapsed < duration);
    const bool batched =
        sampler->timing.mode == WM_MEASURE_BATCH && !sampler->unbatchable[candidate];
    wm_time *time = &sampler->rows[candidate]->time;
    *time = (wm_time){
        .mode = wm_timing_mode_name(sampler->timing.mode),
        .batch = batched ? (uint32_t)fmax(1, fmin(BATCH_SECONDS / seconds, LARGEST_BATCH)) : 1};
    state->samples = elapsed / runs * ROUND_SAMPLES * WM_LEAST_ROUNDS > sampler->timing.max_seconds
                         ? 1
                         : ROUND_SAMPLES;
    return WM_OK;
}

static wm_status take_round(const wm_sampler *sampler, size_t candidate, progress *state,
                            wm_arena *arena, wm_error *error) {
    wm_row *row = sampler->rows[candidate];
    const double start = sampler->now(sampler->context);
    wm_round round = {.count = state->samples};
    double sorted[ROUND_SAMPLES];
    WM_NEW(arena, round.samples, round.count, error);
    for (size_t i = 0; i < round.count; i++) {
        WM_TRY(sampler->take(sampler->context, candidate, row->time.batch, &sorted[i], error));
        /* Picoseconds are past any clock, and keep the file short. */
        round.samples[i] = sorted[i] = fmax(rint(sorted[i] * 1e12), 1) / 1e12;
    }
    state->spent += sampler->now(sampler->context) - start;
    wm_telemetry telemetry = {.sm_clock = NAN};
    if (sampler->telemetry != NULL) {
        sampler->telemetry(sampler->context, &telemetry);
    }
    round.sm_clock = telemetry.sm_clock;
    if (telemetry.throttle[0] != '\0') {
        round.throttle = wm_arena_format(arena, "%s", telemetry.throttle);
        wm_row_add_flag(row, arena, "throttled");
    }
    state->medians[row->time.round_count] = wm_median_interval(sorted, round.count).value;
    WM_PUSH(arena, row->time.rounds, row->time.round_count, round);
    return WM_OK;
}

static bool is_finished(const wm_sampler *sampler, progress *states, size_t rounds) {
    bool finished = rounds >= WM_LEAST_ROUNDS;
    for (size_t i = 0; i < sampler->count && rounds >= WM_LEAST_ROUNDS; i++) {
        double sorted[WM_MOST_ROUNDS];
        for (size_t round = 0; round < rounds; round++) {
            sorted[round] = states[i].medians[round];
        }
        const wm_interval median = wm_median_interval(sorted, rounds);
        states[i].precise =
            (median.high - median.low) / 2 <= sampler->timing.precision * median.value;
        finished &= states[i].precise || states[i].spent >= sampler->timing.max_seconds;
    }
    /* A quick, noisy row must not keep the slow ones running far past their own time. */
    double spent = 0;
    for (size_t i = 0; i < sampler->count; i++) {
        spent += states[i].spent;
    }
    return finished || rounds == WM_MOST_ROUNDS ||
           (rounds >= WM_LEAST_ROUNDS &&
            spent >= sampler->timing.max_seconds * (double)sampler->count);
}

static wm_status conclude(const wm_sampler *sampler, const progress *states, size_t candidate,
                          wm_arena *arena, wm_error *error) {
    wm_row *row = sampler->rows[candidate];
    wm_time *time = &row->time;
    const progress *state = &states[candidate];
    time->stopped = state->precise                        ? "precision"
                    : time->round_count == WM_MOST_ROUNDS ? "rounds"
                                                          : "time";
    WM_TRY(wm_summarise(time->rounds, time->round_count, &time->summary, error));
    if (row->status == WM_ROW_OK) {
        row->speedup = wm_ratio_paired(states[0].medians, state->medians, time->round_count, 0.025);
    }
    const bool many_outliers = (double)time->summary.outliers >
                               OUTLIER_SHARE * (double)(time->round_count * state->samples);
    if (many_outliers) {
        wm_row_add_flag(row, arena, "outliers");
    }
    return WM_OK;
}

wm_status wm_sample_rounds(const wm_sampler *sampler, wm_arena *arena, wm_error *error) {
    progress *states = NULL;
    WM_NEW(arena, states, sampler->count, error);
    for (size_t i = 0; i < sampler->count; i++) {
        WM_TRY(warm_up(sampler, i, &states[i], error));
    }
    wm_random random = wm_random_start(sampler->seed, sampler->count);
    for (size_t rounds = 0; !is_finished(sampler, states, rounds); rounds++) {
        uint32_t order[WM_LIMIT_VARIANTS];
        wm_random_permutation(&random, order, sampler->count);
        for (size_t i = 0; i < sampler->count; i++) {
            WM_TRY(take_round(sampler, order[i], &states[order[i]], arena, error));
        }
    }
    for (size_t i = 0; i < sampler->count; i++) {
        WM_TRY(conclude(sampler, states, i, arena, error));
    }
    return WM_OK;
}
