/* Counts that follow from the rules by hand, and spins. */
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#define ASSERT_COUNT(outcome, name, value)                                                         \
    ck_assert_uint_eq((outcome).counts.of[WM_COUNT_##name], value)

/* Three blocks of two warps, each on an SM of its own; a warp's load is four sectors. */
START_TEST(hits_traffic_and_barriers_are_as_the_model_says) {
    const test_outcome outcome = TEST_LAUNCH("tests/counted", "rereads", TEST_SHAPE(3, 64), 5);
    ASSERT_RAN(outcome);
    ASSERT_COUNT(outcome, GLOBAL_LOAD_REQUESTS, 12);
    ASSERT_COUNT(outcome, GLOBAL_LOAD_SECTORS, 48);
    ASSERT_COUNT(outcome, GLOBAL_LOAD_BYTES, 1536);
    ASSERT_COUNT(outcome, GLOBAL_STORE_BYTES, 768);
    ASSERT_COUNT(outcome, L1_HIT_SECTORS, 24);
    ASSERT_COUNT(outcome, L2_HIT_SECTORS, 16);
    ASSERT_COUNT(outcome, DRAM_BYTES, 256 + 768);
    ASSERT_COUNT(outcome, BARRIERS, 30);
    ASSERT_COUNT(outcome, LAUNCHES, 1);
    ASSERT_COUNT(outcome, THREAD_INSTRUCTIONS, 32 * outcome.counts.of[WM_COUNT_WARP_INSTRUCTIONS]);
    ASSERT_COUNT(TEST_LAUNCH("tests/counted", "adds", TEST_SHAPE(2, 40)), ATOMICS, 80);
}
END_TEST

START_TEST(a_write_after_reads_by_the_same_warp_is_a_race) {
    ASSERT_RAN(TEST_LAUNCH("tests/counted", "overwrites_in_warp", TEST_SHAPE(1, 32), 1));
    ASSERT_CONTAINS(TEST_LAUNCH("tests/counted", "overwrites_in_warp", TEST_SHAPE(1, 32), 0).found,
                    "in a race with");
}
END_TEST

static const struct {
    const char *kernel;
    uint32_t blocks;
    uint32_t threads;
    bool ends;
} spins[] = {{"waits", 1, 1, false},
             {"waits", 100000, 256, false},
             {"backs_off", 4, 64, false},
             {"keeps_its_lock", 2, 64, false},
             {"waits_together", 2, 128, false},
             {"waits_for_every_block", 5000, 32, false},
             {"waits_for_every_block", 4000, 32, true},
             {"doubles_its_sleep", 2, 64, false},
             {"votes_to_go_on", 2, 128, false},
             {"counts_its_polls", 2, 64, false},
             {"looks_now_and_then", 2, 64, false},
             {"sleeps_by_the_clock", 2, 64, false},
             {"rests_now_and_then", 100, 64, false},
             {"prints_now_and_then", 1, 32, false},
             {"waits_for_each_flag", 40, 64, false},
             {"probes_a_full_table", 1, 64, false},
             {"probes_and_fills", 1, 1, true},
             {"votes_in_its_own_time", 1, 64, true},
             {"leaves_by_a_long_way", 1, 1, true},
             {"ends_by_the_clock", 1, 1, true},
             {"stores_its_own_flag", 1, 1, true},
             {"sweeps_over_its_flag", 1, 1, true},
             {"counts_now_and_then", 1, 1, true},
             {"gives_up", 1, 32, true},
             {"waits_for_a_slow_warp", 1, 64, true}};

/* The limit on instructions would give another message. */
START_TEST(only_a_spin_that_cannot_end_is_named) {
    const test_outcome outcome =
        TEST_LAUNCH("tests/counted", spins[_i].kernel,
                    TEST_SHAPE(spins[_i].blocks, spins[_i].threads), 1000000);
    if (spins[_i].ends) {
        ASSERT_RAN(outcome);
    } else {
        ck_assert_int_eq(outcome.status, WM_FAULT);
        ASSERT_CONTAINS(outcome.error.text, "no running thread will change what it waits for");
    }
}
END_TEST

START_TEST(a_wait_by_the_clock_may_outlast_the_limit_on_instructions) {
    ASSERT_RAN(TEST_LAUNCH("tests/counted", "ends_by_the_clock", TEST_SHAPE(1, 1), 100000000,
                           .options.block_instruction_limit = 1000000));
}
END_TEST

TEST_SUITE(TEST(a_wait_by_the_clock_may_outlast_the_limit_on_instructions),
           TEST(hits_traffic_and_barriers_are_as_the_model_says),
           TEST(a_write_after_reads_by_the_same_warp_is_a_race),
           TEST_LOOP(only_a_spin_that_cannot_end_is_named, WM_COUNT(spins)));
