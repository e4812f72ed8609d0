/* The checks of order and of undefined values, on kernels with one mistake each and on the same
 * kernels without it. */
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#define RACE(name, part)                                                                           \
    { name, WM_CHECK_GLOBAL_RACE, part }

static const struct {
    const char *name;
    wm_check check;
    const char *part;
} pairs[] = {RACE("total", "byte 0 of \"out\""),
             RACE("histogram", NULL),
             RACE("maximum", NULL),
             RACE("append", NULL),
             RACE("set_bits", "an atomic or a barrier is missing"),
             RACE("clear_then_add", NULL),
             RACE("add_then_read", NULL),
             RACE("swap_loop", NULL),
             RACE("variable", "of \"hits\""),
             RACE("stencil", "of \"in\""),
             RACE("shift", "a read at races.cu:"),
             RACE("transpose", NULL),
             RACE("forgets_block", "a fence or a grid sync is missing"),
             RACE("strides", NULL),
             RACE("found", NULL),
             RACE("lanes_agree", NULL),
             RACE("bytes", NULL),
             RACE("vectors", NULL),
             RACE("row_then_byte", "thread (5,0,0); an atomic or a barrier"),
             RACE("row_after_row", "of \"in\""),
             RACE("loaded_pointer", NULL),
             RACE("through_memory", NULL),
             RACE("reverse", NULL),
             RACE("tree", NULL),
             RACE("second_barrier", NULL),
             RACE("barrier_is_local", NULL),
             RACE("named_barrier", NULL),
             RACE("neighbour_lane", NULL),
             RACE("no_fence", NULL),
             RACE("block_fence", NULL),
             RACE("release_and_acquire", NULL),
             RACE("plain_flag", "in a race with a"),
             RACE("last_block", NULL),
             RACE("lock", NULL),
             RACE("two_locks", NULL),
             RACE("grid_barrier", NULL),
             RACE("look_back", NULL),
             RACE("long_run", "by block (0,0,0)"),
             {"volatile_total", WM_CHECK_VOLATILE_RACE, "of shared \"total\""},
             {"volatile_tail", WM_CHECK_VOLATILE_RACE, "of shared \"sums\""},
             {"volatile_flag", WM_CHECK_VOLATILE_RACE, "of shared \"message\""},
             {"vote", WM_CHECK_WARP_ORDER, "a write at races.cu:"},
             {"shuffle_then_overwrite", WM_CHECK_WARP_ORDER, "a read at races.cu:"},
             {"ballot_in_global", WM_CHECK_WARP_ORDER, "__syncwarp is missing"},
             {"sum_down", WM_CHECK_ABSENT_LANE, "shuffles from a lane that is absent"},
             {"unused_lanes", WM_CHECK_ABSENT_LANE, "stores a value that depends on it"},
             {"as_address", WM_CHECK_ABSENT_LANE, "takes an address from it"},
             {"as_condition", WM_CHECK_ABSENT_LANE, "branches on it"}};

/* More mistakes in no_fence_right. */
static const char *const handovers[] = {"late_data", "no_readers_fence", "other_flag",
                                        "no_barrier"};

static test_outcome run(const char *name, const char *version, uint64_t seed) {
    return TEST_LAUNCH("tests/races", test_format("%s_%s", name, version), TEST_SHAPE(12, 64), 3,
                       .options = {.seed = seed});
}

enum {
    SEEDS = 3
};

START_TEST(only_the_mistake_is_found_on_every_schedule) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ASSERT_RAN(run(pairs[_i].name, "right", seed));
        const test_outcome wrong = run(pairs[_i].name, "wrong", seed);
        ASSERT_FOUND(wrong, pairs[_i].check);
        ASSERT_CONTAINS(wrong.found, test_format("%s_wrong (races.cu:", pairs[_i].name));
        if (pairs[_i].part != NULL) {
            ASSERT_CONTAINS(wrong.found, pairs[_i].part);
        }
    }
}
END_TEST

START_TEST(each_step_of_a_handover_is_needed) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ASSERT_FOUND(run(handovers[_i], "wrong", seed), WM_CHECK_GLOBAL_RACE);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(only_the_mistake_is_found_on_every_schedule, WM_COUNT(pairs)),
           TEST_LOOP(each_step_of_a_handover_is_needed, WM_COUNT(handovers)));
