/* Steps and drifts in made-up series, and how often noise alone gives one. */
#include "base/random.h"
#include "history/changes.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_RUNS = 100
};

typedef struct {
    size_t count;
    size_t step_at;    /* by 10%; 0 for none */
    size_t drift_from; /* by 1% a commit, up to drift_to */
    size_t drift_to;
    double noise;
    double spikes; /* the chance that a run is disturbed, by 30% to 100% */
} plan;

static double uniform(uint64_t *state) {
    return ((double)(wm_mix(++*state * UINT64_C(0x9e3779b97f4a7c15)) >> 11) + 0.5) / 0x1p53;
}

static wm_changes changes_in(plan wanted, uint64_t *state) {
    wm_reading readings[MOST_RUNS];
    wm_changes changes = {0};
    wm_error error;
    double level = 1;
    for (uint32_t i = 0; i < wanted.count; i++) {
        const double size = sqrt(-2 * log(uniform(state)));
        const double normal = size * cos(2 * M_PI * uniform(state));
        level *= (i > 0 && i == wanted.step_at ? 1.1 : 1) *
                 (i > wanted.drift_from && i <= wanted.drift_to ? 1.01 : 1);
        readings[i] = (wm_reading){i, level * exp(wanted.noise * normal)};
        readings[i].value *= uniform(state) < wanted.spikes ? 1.3 + 0.7 * uniform(state) : 1;
    }
    ASSERT_OK(wm_changes_find(test_arena(), readings, wanted.count,
                              (wm_sensitivity){0.05, wanted.noise > 0 ? 0.01 : 0}, &changes,
                              &error));
    return changes;
}

START_TEST(exact_values_give_the_very_commits) {
    const wm_changes changes = changes_in((plan){100, 30, 20, 60}, &(uint64_t){0});
    ck_assert_uint_eq(changes.count, 2);
    const wm_change *step = &changes.items[0];
    const wm_change *drift = &changes.items[1];
    ck_assert(!step->drift && step->since == 29 && step->position == 30);
    ck_assert_double_eq_tol(step->ratio, 1.1 * 1.01, 1e-9);
    ck_assert(drift->drift && drift->since == 20 && drift->position == 60);
    ck_assert_double_eq_tol(drift->ratio, pow(1.01, 39), 1e-9);
    ck_assert_uint_eq(changes_in((plan){100, 0, 20, 24}, &(uint64_t){0}).count, 0);
}
END_TEST

START_TEST(a_drift_down_and_up_again_is_two) {
    static const double values[] = {100, 97, 94, 91, 92, 91, 94, 97, 100, 100};
    wm_reading readings[WM_COUNT(values)];
    wm_changes changes = {0};
    wm_error error;
    for (uint32_t i = 0; i < WM_COUNT(values); i++) {
        readings[i] = (wm_reading){i, values[i]};
    }
    ASSERT_OK(wm_changes_find(test_arena(), readings, WM_COUNT(values), (wm_sensitivity){0.05, 0},
                              &changes, &error));
    ck_assert_uint_eq(changes.count, 2);
    ck_assert_double_eq_tol(changes.items[0].ratio, 0.91, 1e-9);
    ck_assert(changes.items[1].drift && changes.items[1].position == 8);
}
END_TEST

static const struct {
    plan series;
    int trials;
} noises[] = {{{10, .noise = 0.02}, 1000},
              {{10, .noise = 0.10}, 1000},
              {{100, .noise = 0.02}, 1000},
              {{100, .noise = 0.10}, 1000},
              {{100, .noise = 0.02, .spikes = 0.02}, 1000}};

/* docs/figures.md quotes what these two print. */
START_TEST(noise_alone_seldom_gives_a_change) {
    const plan series = noises[_i].series;
    uint64_t state = (uint64_t)_i << 32;
    int alarms = 0;
    for (int trial = 0; trial < noises[_i].trials; trial++) {
        alarms += changes_in(series, &state).count > 0;
    }
    printf("%zu runs, noise %g, spikes %g: false alarms in %d of %d\n", series.count, series.noise,
           series.spikes, alarms, noises[_i].trials);
    ck_assert_int_le(alarms, noises[_i].trials / 50);
}
END_TEST

static const struct {
    plan series;
    int least; /* in a hundred */
} plants[] = {{{100, 50, .noise = 0.02}, 95}, {{100, 50, .noise = 0.02, .spikes = 0.02}, 90},
              {{100, 50, .noise = 0.05}, 60}, {{12, 6, .noise = 0.01}, 95},
              {{100, 0, 40, 60, 0.02}, 90},   {{100, 0, 0, 99, 0.05}, 90}};

START_TEST(a_planted_change_is_found_through_noise) {
    const plan series = plants[_i].series;
    uint64_t state = (uint64_t)_i << 40;
    int found = 0;
    for (int trial = 0; trial < 100; trial++) {
        const wm_changes changes = changes_in(series, &state);
        bool hit = false;
        for (const wm_change *next = changes.items; next < changes.items + changes.count; next++) {
            hit |= next->ratio > 1.05 && next->drift == (series.step_at == 0) &&
                   (next->drift || fabs((double)next->position - (double)series.step_at) <= 2);
        }
        found += hit;
    }
    printf("%zu runs, noise %g, spikes %g: the %s was found in %d of 100\n", series.count,
           series.noise, series.spikes, series.step_at == 0 ? "drift" : "step", found);
    ck_assert_int_ge(found, plants[_i].least);
}
END_TEST

TEST_SUITE(TEST(exact_values_give_the_very_commits), TEST(a_drift_down_and_up_again_is_two),
           TEST_LOOP(noise_alone_seldom_gives_a_change, WM_COUNT(noises)),
           TEST_LOOP(a_planted_change_is_found_through_noise, WM_COUNT(plants)));
