#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#include <stdio.h>

static uint32_t collatz(uint32_t t) {
    uint32_t steps = 0;
    for (t++; t > 1; steps++) {
        t = t & 1 ? 3 * t + 1 : t >> 1;
    }
    return steps;
}

static uint32_t fibonacci(uint32_t t) {
    return (const uint32_t[]){0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89}[t % 12];
}

static uint32_t called(uint32_t t) {
    return (t + 1) * (t % 2 == 0 ? 2 : t + 1) + 500 + t;
}

static uint32_t from_every_space(uint32_t t) {
    return (const uint32_t[]){1000, t % 16, 20}[t % 3] +
           (uint32_t)(const int32_t[]){2, -3, 5, -7}[t % 4];
}

static uint32_t jumped(uint32_t t) {
    return 11 * (t % 3 + 1);
}

static uint32_t total(uint32_t t) {
    (void)t;
    return 63 * 64 / 2;
}

static uint32_t neighbour(uint32_t t) {
    return t ^ 1;
}

static uint32_t handed_over(uint32_t t) {
    return t < 32 ? 0 : 3 * (63 - t) + 3;
}

static uint32_t votes(uint32_t t) {
    return (t < 40) + 2210U;
}

static uint32_t left_early(uint32_t t) {
    return t < 20 ? 63 - t + 20 : 0;
}

static const struct {
    const char *kernel;
    uint32_t (*expected)(uint32_t thread);
} kernels[] = {
    {"diverges", collatz},
    {"recurses", fibonacci},
    {"calls", called},
    {"uses_every_space", from_every_space},
    {"jumps", jumped},
    {"locks", total},
    {"trades_within_warps", neighbour},
    {"trades_by_volatile", neighbour},
    {"hands_over", handed_over},
    {"votes_as_a_block", votes},
    {"leaves_early", left_early},
};

START_TEST(a_correct_kernel_gives_its_result_and_no_fault) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        const test_outcome outcome =
            TEST_LAUNCH("tests/language", kernels[_i].kernel, TEST_SHAPE(1, 64), 1,
                        .card = seed % 2 == 0 ? "h100" : "t4",
                        .options = {.seed = seed, .portable = seed % 3 == 0});
        ASSERT_RAN(outcome);
        for (uint32_t thread = 0; thread < 64; thread++) {
            ck_assert_uint_eq(outcome.out[thread], kernels[_i].expected(thread));
        }
    }
}
END_TEST

START_TEST(lanes_come_together_after_a_loop) {
    const test_outcome outcome = TEST_LAUNCH("tests/language", "diverges", TEST_SHAPE(1, 64));
    ck_assert_uint_eq(outcome.counts.of[WM_COUNT_GLOBAL_STORE_REQUESTS], 2);
    ck_assert_uint_lt(outcome.counts.of[WM_COUNT_THREAD_INSTRUCTIONS],
                      16 * outcome.counts.of[WM_COUNT_WARP_INSTRUCTIONS]);
}
END_TEST

START_TEST(blocks_that_a_card_would_hold_together_can_wait_for_each_other) {
    const test_outcome outcome =
        TEST_LAUNCH("tests/language", "waits_for_all_blocks", TEST_SHAPE(40, 1));
    ASSERT_RAN(outcome);
    ck_assert_uint_eq(outcome.out[1], 40);
}
END_TEST

START_TEST(the_schedule_follows_the_seed) {
    const uint32_t *orders[3];
    for (uint64_t i = 0; i < 3; i++) {
        orders[i] = TEST_LAUNCH("tests/language", "takes_tickets", TEST_SHAPE(8, 128),
                                .options.seed = i / 2)
                        .out;
    }
    ck_assert_uint_eq(orders[0][0], 1024);
    ck_assert_mem_eq(orders[0], orders[1], 4096);
    ck_assert_mem_ne(orders[0], orders[2], 4096);
}
END_TEST

static void collect(void *context, const char *text) {
    char *all = context;
    snprintf(all + strlen(all), 200 - strlen(all), "%s", text);
}

START_TEST(printf_formats_its_arguments) {
    char text[200] = "";
    ASSERT_RAN(TEST_LAUNCH("tests/language", "prints", TEST_SHAPE(1, 1), 3,
                           .options = {.context = text, .print = collect}));
    ck_assert_str_eq(text, "-3|    0|0xff|-1099511627776|1.50|z|text|100%\n");
}
END_TEST

TEST_SUITE(TEST_LOOP(a_correct_kernel_gives_its_result_and_no_fault, WM_COUNT(kernels)),
           TEST(lanes_come_together_after_a_loop),
           TEST(blocks_that_a_card_would_hold_together_can_wait_for_each_other),
           TEST(the_schedule_follows_the_seed), TEST(printf_formats_its_arguments));
