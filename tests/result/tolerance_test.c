/* When two outputs count as the same: element by element, and by digest. */
#include "base/random.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"
#include "workload/verify.h"

enum {
    COUNT = 1 << 16
};

typedef enum {
    PLAIN,
    TINY,
    FEW_HUGE,
    MOSTLY_MASKED,
    ADDITIVE_MASK,
    INFINITE_MASK,
    MOSTLY_ZERO,
    TWO_SCALES,
    SHAPES
} shape;

/* Each hundredth element keeps its ordinary value. */
static float value_of(shape kind, size_t index, double ordinary) {
    const bool kept = index % 100 == 0;
    const double values[] = {[PLAIN] = ordinary,
                             [TINY] = 1e-20 * ordinary,
                             [FEW_HUGE] = index % 1000 == 1 ? 1e30 * ordinary : ordinary,
                             [MOSTLY_MASKED] = kept ? ordinary : -1e9,
                             [ADDITIVE_MASK] = kept ? ordinary : ordinary - 1e4,
                             [INFINITE_MASK] = kept ? ordinary : -HUGE_VAL,
                             [MOSTLY_ZERO] = kept ? ordinary : 0,
                             [TWO_SCALES] = index % 5 < 2 ? ordinary : 1e8 * ordinary};
    return (float)values[kind];
}

static wm_buffer buffer_of(shape kind) {
    wm_random random = wm_random_start(3, kind);
    float *values = wm_arena_take(test_arena(), COUNT, sizeof *values);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = value_of(kind, i, i == 0 ? 1 : wm_random_normal(&random));
    }
    return (wm_buffer){.name = "y",
                       .type = WM_F32,
                       .count = COUNT,
                       .role = WM_ROLE_OUT,
                       .rtol = 1e-4,
                       .atol = 1e-6,
                       .scaling = WM_SCALING_FLOOR,
                       .expected = values,
                       .checked_against = "file"};
}

static float *copy_of(const wm_buffer *buffer) {
    return (float *)(void *)wm_arena_copy(test_arena(), buffer->expected, wm_buffer_bytes(buffer));
}

static wm_digest_answer by_digest(wm_buffer buffer, float *other) {
    wm_error error;
    wm_digest digests[2];
    for (size_t i = 0; i < 2; i++, buffer.expected = other) {
        const wm_output output = wm_output_of(&buffer);
        ASSERT_OK(
            wm_digest_make(test_arena(), &output, buffer.expected, true, &digests[i], &error));
    }
    return wm_digests_compare(&digests[0], &digests[1]);
}

START_TEST(one_element_a_percent_off_is_found_whatever_the_rest_hold) {
    const wm_buffer buffer = buffer_of((shape)_i);
    const wm_output output = wm_output_of(&buffer);
    float *actual = copy_of(&buffer);
    wm_error error;
    double worst = 1;
    ASSERT_OK(wm_verify(&buffer, &output, actual, &worst, &error));
    ck_assert_double_eq(worst, 0);
    actual[0] *= 1.01F;
    ASSERT_FAILS(wm_verify(&buffer, &output, actual, &worst, &error), WM_WRONG, "1 of 65536");
    ck_assert_double_gt(worst, 20);
    ck_assert_int_eq(by_digest(buffer, actual), WM_DIGESTS_DIFFER);
}
END_TEST

/* Errors of every density, up to all that is allowed. */
START_TEST(allowed_errors_pass_both_ways) {
    const wm_buffer buffer = buffer_of((shape)_i);
    const wm_output output = wm_output_of(&buffer);
    wm_random random = wm_random_start(5, (uint64_t)_i);
    for (uint64_t every = 1; every < COUNT; every *= 3) {
        float *actual = copy_of(&buffer);
        for (size_t i = 0; i < COUNT; i++) {
            if (isfinite(actual[i]) && actual[i] != 0 && wm_random_below(&random, every) == 0) {
                actual[i] += (float)((i % 2 == 0 ? 0.95 : -0.95) *
                                     wm_tolerance_allows(output.tolerance, (double)actual[i]));
            }
        }
        ck_assert_uint_eq(wm_output_compare(&output, actual, buffer.expected).count, 0);
        ck_assert_int_eq(by_digest(buffer, actual), WM_DIGESTS_AGREE);
    }
}
END_TEST

START_TEST(a_digest_sees_an_error_in_every_element_and_a_moved_infinity) {
    const wm_buffer buffer = buffer_of(INFINITE_MASK);
    float *actual = copy_of(&buffer);
    actual[1] = HUGE_VALF;
    ck_assert_int_eq(by_digest(buffer, actual), WM_DIGESTS_DIFFER);
    actual = copy_of(&buffer);
    for (size_t i = 0; i < COUNT; i++) {
        actual[i] *= 1.002F;
    }
    ck_assert_int_eq(by_digest(buffer, actual), WM_DIGESTS_DIFFER);
}
END_TEST

static const struct {
    wm_scaling scaling;
    double rtol;
    double atol;
    double expected; /* beside three of `scale` */
    double scale;
    double allowed;
} limits[] = {
    {WM_SCALING_FLOOR, 1e-4, 1e-6, 1000, 8, 0.100001},
    {WM_SCALING_FLOOR, 1e-4, 1e-6, 0.5, 8, 8.01e-4},
    {WM_SCALING_FLOOR, 1e-4, 1e-6, 0, 0, 1e-6},
    {WM_SCALING_NONE, 1e-2, 0.5, 10, 8, 0.6},
    {WM_SCALING_CAP, 1e-5, 1e-6, 1, 8, 1.1e-5},
    {WM_SCALING_CAP, 0, 1e-6, 0, 0x1p-30, 1e-4 * 0x1p-30},
};

START_TEST(the_tolerance_is_as_documented) {
    const double scale = limits[_i].scale;
    double expected[] = {limits[_i].expected, scale, -scale, scale};
    const wm_buffer buffer = {.name = "y",
                              .type = WM_F64,
                              .count = 4,
                              .rtol = limits[_i].rtol,
                              .atol = limits[_i].atol,
                              .scaling = limits[_i].scaling,
                              .expected = expected};
    const wm_output output = wm_output_of(&buffer);
    for (int side = -1; side <= 1; side += 2) {
        const double share = 1 + 0.01 * side;
        const double actual[] = {expected[0] + share * limits[_i].allowed, scale, -scale, scale};
        const wm_mismatch found = wm_output_compare(&output, actual, expected);
        ck_assert_uint_eq(found.count, side > 0);
        ck_assert_double_eq_tol(found.worst, share, 1e-6);
    }
}
END_TEST

/* The last value is the one to get wrong. */
static const double lopsided[][5] = {{1e9, 2e9, 3e9, 4e9, 0.5},
                                     {-1e9, -1e9, -1e9, -1e9, 0},
                                     {-1e4, -1e4, 0, 0, 0},
                                     {1e9, 0, 0, 0, 0}};

START_TEST(huge_values_do_not_excuse_zeros_or_a_lone_small_value) {
    double values[2][5];
    memcpy(values[0], lopsided[_i], sizeof values[0]);
    memcpy(values[1], lopsided[_i], sizeof values[1]);
    wm_buffer buffer = buffer_of(PLAIN);
    buffer.type = WM_F64;
    buffer.count = 5;
    buffer.expected = values[0];
    const wm_output output = wm_output_of(&buffer);
    values[1][4] += 1e-3;
    ck_assert_uint_eq(wm_output_compare(&output, values[1], values[0]).count, 1);
}
END_TEST

/* Sums of a spread of 20, rounded as floats are, and then an activation with a tail to zero. */
START_TEST(a_tail_towards_zero_does_not_tighten_the_rest) {
    const wm_buffer buffer = buffer_of(PLAIN);
    float *expected = buffer.expected;
    float *actual = copy_of(&buffer);
    for (size_t i = 0; i < COUNT; i++) {
        const double sum = 20 * (double)expected[i];
        expected[i] = (float)(sum / (1 + exp(-sum)));
        actual[i] = (float)((sum + 2e-5) / (1 + exp(-sum - 2e-5)));
    }
    const wm_output output = wm_output_of(&buffer);
    ck_assert_uint_eq(wm_output_compare(&output, actual, expected).count, 0);
    ck_assert_double_lt(wm_tolerance_allows(output.tolerance, 0), 1e-3);
}
END_TEST

START_TEST(poison_is_never_the_expected_value) {
    uint8_t expected[256];
    uint8_t poison[256];
    for (size_t i = 0; i < 256; i++) {
        expected[i] = (uint8_t)i;
    }
    for (wm_element type = 0; type < WM_ELEMENT_COUNT; type++) {
        const wm_buffer buffer = {.type = type,
                                  .count = 256 / wm_element_bytes(type),
                                  .expected = expected,
                                  .checked_against = "file"};
        const wm_output output = wm_output_of(&buffer);
        wm_poison(&buffer, 0xa5, poison);
        ck_assert_uint_eq(wm_output_compare(&output, poison, expected).count, buffer.count);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(one_element_a_percent_off_is_found_whatever_the_rest_hold, SHAPES),
           TEST_LOOP(allowed_errors_pass_both_ways, SHAPES),
           TEST(a_digest_sees_an_error_in_every_element_and_a_moved_infinity),
           TEST_LOOP(the_tolerance_is_as_documented, WM_COUNT(limits)),
           TEST_LOOP(huge_values_do_not_excuse_zeros_or_a_lone_small_value, WM_COUNT(lopsided)),
           TEST(a_tail_towards_zero_does_not_tighten_the_rest),
           TEST(poison_is_never_the_expected_value));
