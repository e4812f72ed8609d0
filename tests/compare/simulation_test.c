/* The gate on simulated runs. */
#include "base/random.h"
#include "compare/compare.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

enum {
    RUNS = 5,
    ROWS = 200
};

typedef struct {
    double noise;    /* of each run's median, log-normal */
    double drift;    /* shared by the two runs of a pair */
    double slowdown; /* of the new side's first row */
    double threshold;
    bool alternated;
} scenario;

static void fill_run(wm_results *results, wm_random *random, double noise, double scale,
                     double slowdown) {
    static wm_round round;
    for (size_t i = 0; i < ROWS; i++) {
        wm_row *row = &results->rows[i];
        row->workload = "a/b";
        row->variant = "v";
        row->checked_against = "reference";
        row->device = "cuda:0";
        row->params.count = 1;
        row->params.items[0] = (wm_param){.name = "n", .integer = (int64_t)i};
        row->time = (wm_time){.mode = "cold", .rounds = &round, .round_count = 1};
        row->time.summary.median.value =
            scale * (i == 0 ? slowdown : 1) * exp(noise * wm_random_normal(random));
    }
}

static size_t count_failures(scenario world, size_t trials) {
    static wm_result_device card = {.id = "cuda:0", .kind = "cuda", .name = "card"};
    wm_results sides[2][RUNS];
    wm_random random = wm_random_start(1, world.alternated);
    size_t failures = 0;
    for (size_t i = 0; i < 2 * (size_t)RUNS; i++) {
        sides[i % 2][i / 2] =
            (wm_results){.started = test_format("%zu", world.alternated ? i : i % 2 * RUNS + i / 2),
                         .devices = &card,
                         .device_count = 1,
                         .rows = wm_arena_take(test_arena(), ROWS, sizeof(wm_row)),
                         .row_count = ROWS};
    }
    for (size_t trial = 0; trial < trials; trial++) {
        for (size_t run = 0; run < RUNS; run++) {
            const double scale = exp(world.drift * wm_random_normal(&random));
            fill_run(&sides[0][run], &random, world.noise, scale, 1);
            fill_run(&sides[1][run], &random, world.noise, scale, world.slowdown);
        }
        wm_arena arena = {0};
        wm_error error;
        wm_comparison comparison;
        ASSERT_OK(wm_compare(&arena, (wm_side){sides[0], RUNS}, (wm_side){sides[1], RUNS},
                             &(wm_compare_options){.thresholds.overall = world.threshold},
                             &comparison, &error));
        ck_assert_uint_eq(comparison.compared, ROWS);
        failures += comparison.conclusion != WM_PASSED;
        wm_arena_free(&arena);
    }
    return failures;
}

START_TEST(equals_fail_at_most_once_in_a_hundred) {
    enum {
        TRIALS = 500
    };
    const size_t failures = count_failures((scenario){0.2, 0, 1, NAN, _i == 1}, TRIALS);
    printf("%s: %zu of %d comparisons of equals fail\n", _i == 1 ? "paired" : "unpaired", failures,
           TRIALS);
    ck_assert_uint_le(failures, TRIALS / 100);
}
END_TEST

START_TEST(pairing_sees_through_shared_drift) {
    ck_assert_uint_eq(count_failures((scenario){0.003, 0.3, 1.25, NAN, true}, 10), 10);
    ck_assert_uint_eq(count_failures((scenario){0.003, 0.3, 1.25, NAN, false}, 10), 0);
    ck_assert_uint_eq(count_failures((scenario){0.003, 0.3, 1.25, 0.3, true}, 10), 0);
}
END_TEST

TEST_SUITE(TEST_LOOP(equals_fail_at_most_once_in_a_hundred, 2),
           TEST(pairing_sees_through_shared_drift));
