#include "base/random.h"
#include "run/case/sampler.h"
#include "stats/ratio.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <stdio.h>

/* From printed tables of Student's t. */
static const double quantiles[][3] = {{0.025, 1, 12.7062},
                                      {0.025, 9, 2.2622},
                                      {0.005, 4, 4.6041},
                                      {0.0005, 30, 3.6460},
                                      {0.025, 1000, 1.9623}};

START_TEST(student_quantiles_match_the_tables) {
    ck_assert_double_eq_tol(wm_student_quantile(quantiles[_i][0], quantiles[_i][1]),
                            quantiles[_i][2], 1e-4);
}
END_TEST

START_TEST(the_medians_interval_uses_the_binomial_ranks) {
    double values[100];
    for (size_t i = 0; i < 100; i++) {
        values[i] = (double)(100 - i);
    }
    const wm_interval hundred = wm_median_interval(values, 100);
    const wm_interval ten = wm_median_interval(values, 10);
    ck_assert(hundred.value == 50.5 && hundred.low == 40 && hundred.high == 61);
    ck_assert(ten.value == 5.5 && ten.low == 2 && ten.high == 9);
    ck_assert(isnan(wm_median_interval(values, 5).low));
}
END_TEST

START_TEST(a_summary_describes_all_samples) {
    const wm_round rounds[] = {{(double[]){3, 1, 2}, 3, NAN, NULL},
                               {(double[]){4, 100, 5}, 3, NAN, NULL},
                               {(double[]){6, 7, 8}, 3, NAN, NULL}};
    wm_summary summary;
    wm_error error;
    ASSERT_OK(wm_summarise(rounds, 3, &summary, &error));
    ck_assert(summary.median.value == 5 && summary.min == 1 && summary.max == 100 &&
              summary.q1 == 3 && summary.q3 == 7 && summary.mad == 2);
    ck_assert_double_eq_tol(summary.mean, 136.0 / 9, 1e-12);
    ck_assert_double_eq_tol(summary.deviation, 31.9156, 1e-4);
    ck_assert_uint_eq(summary.outliers, 1);
}
END_TEST

/* Two variants, of 2 ms and 1 ms, on a machine whose clock is the sum of their samples. */
typedef struct {
    wm_random random;
    double noise;
    double drift_noise;
    double drift;
    double clock;
    uint32_t rounds_seen; /* by both variants together */
    size_t firsts[2];
    bool first_in_round;
} machine;

static wm_status take(void *context, size_t candidate, uint32_t repeats, double *seconds,
                      wm_error *error) {
    (void)error;
    machine *state = context;
    *seconds = (candidate == 0 ? 2e-3 : 1e-3) *
               exp(state->drift + state->noise * wm_random_normal(&state->random));
    state->clock += *seconds * repeats;
    state->firsts[candidate] += state->first_in_round;
    state->first_in_round = false;
    return WM_OK;
}

static void end_round(void *context, wm_telemetry *telemetry) {
    (void)telemetry;
    machine *state = context;
    if (++state->rounds_seen % 2 == 0) {
        state->drift =
            0.6 * state->drift + state->drift_noise * 0.8 * wm_random_normal(&state->random);
        state->first_in_round = true;
    }
}

static double now(void *context) {
    return ((const machine *)context)->clock;
}

static void sample(machine *state, wm_timing timing, wm_arena *arena, wm_row *rows) {
    wm_error error;
    rows[0] = rows[1] = wm_row_empty();
    const wm_sampler sampler = {take,   end_round,
                                now,    state,
                                timing, wm_random_next(&state->random),
                                2,      {&rows[0], &rows[1]},
                                {false}};
    if (wm_sample_rounds(&sampler, arena, &error) != WM_OK) {
        ck_abort_msg("%s", error.text);
    }
}

/* Log-normal noise of 20%; in the second pass also a shared drift with autocorrelation 0.6. */
START_TEST(intervals_cover_the_truth) {
    enum {
        TRIALS = 2000
    };
    size_t covered = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        machine state = {
            .random = wm_random_start(trial, (uint64_t)_i), .noise = 0.2, .drift_noise = 0.2 * _i};
        wm_arena arena = {0};
        wm_row rows[2];
        sample(&state, (wm_timing){WM_MEASURE_COLD, 0.01, 0.1}, &arena, rows);
        const wm_interval estimate = _i == 0 ? rows[1].time.summary.median : rows[1].speedup;
        const double truth = _i == 0 ? 1e-3 : 2;
        covered += estimate.low <= truth && truth <= estimate.high;
        wm_arena_free(&arena);
    }
    printf("%s: %.1f%% of %d intervals cover the truth\n", _i == 0 ? "medians" : "speed-ups",
           100.0 * (double)covered / TRIALS, TRIALS);
    ck_assert_uint_ge(covered, TRIALS * 93 / 100);
    ck_assert_uint_le(covered, TRIALS * 99 / 100);
}
END_TEST

START_TEST(sampling_stops_for_the_reason_that_it_gives) {
    machine quiet = {.noise = 0.001};
    machine noisy = {.noise = 0.5};
    wm_row rows[2];
    sample(&quiet, (wm_timing){WM_MEASURE_COLD, 0.01, 2}, test_arena(), rows);
    ck_assert_str_eq(rows[0].time.stopped, "precision");
    ck_assert_uint_eq(rows[0].time.round_count, WM_LEAST_ROUNDS);
    sample(&noisy, (wm_timing){WM_MEASURE_COLD, 0.01, 1}, test_arena(), rows);
    ck_assert_str_eq(rows[0].time.stopped, "time");
    ck_assert_double_eq_tol(noisy.clock, 2.1, 0.1);
    ck_assert(noisy.firsts[0] > rows[0].time.round_count / 3 &&
              noisy.firsts[1] > rows[0].time.round_count / 3);
    sample(&noisy, (wm_timing){WM_MEASURE_COLD, 0.01, 1e-6}, test_arena(), rows);
    ck_assert_uint_eq(rows[0].time.round_count, WM_LEAST_ROUNDS);
}
END_TEST

TEST_SUITE(TEST_LOOP(student_quantiles_match_the_tables, WM_COUNT(quantiles)),
           TEST(the_medians_interval_uses_the_binomial_ranks),
           TEST(a_summary_describes_all_samples), TEST_LOOP(intervals_cover_the_truth, 2),
           TEST(sampling_stops_for_the_reason_that_it_gives));
