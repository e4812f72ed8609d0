/* The checks that warn, on kernels with one mistake each and on the same kernels without it. */
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#define RACE(name, part)                                                                           \
    { name, WM_EMU_CHECK_GLOBAL_RACE, part }

static const struct {
    const char *name;
    wm_emu_check check;
    const char *part;
} pairs[] = {RACE("total", "byte 0 of \"out\""),
             RACE("histogram", ""),
             RACE("maximum", ""),
             RACE("append", ""),
             RACE("set_bits", "an atomic or a barrier is missing"),
             RACE("clear_then_add", ""),
             RACE("add_then_read", ""),
             RACE("swap_loop", ""),
             RACE("variable", "of \"hits\""),
             RACE("stencil", "of \"in\""),
             RACE("shift", "a read at races.cu:"),
             RACE("transpose", ""),
             RACE("forgets_block", "a fence or a grid sync is missing"),
             RACE("strides", ""),
             RACE("found", ""),
             RACE("lanes_agree", ""),
             RACE("bytes", ""),
             RACE("vectors", ""),
             RACE("row_then_byte", "thread (5,0,0); an atomic or a barrier"),
             RACE("row_after_row", "of \"in\""),
             RACE("loaded_pointer", ""),
             RACE("through_memory", ""),
             RACE("reverse", ""),
             RACE("tree", ""),
             RACE("second_barrier", ""),
             RACE("barrier_is_local", ""),
             RACE("named_barrier", ""),
             RACE("neighbour_lane", ""),
             RACE("no_fence", ""),
             RACE("block_fence", ""),
             RACE("release_and_acquire", ""),
             RACE("plain_flag", "in a race with a"),
             RACE("last_block", ""),
             RACE("lock", ""),
             RACE("two_locks", ""),
             RACE("grid_barrier", ""),
             RACE("look_back", ""),
             RACE("long_run", "by block (0,0,0)"),
             {"volatile_total", WM_EMU_CHECK_VOLATILE_RACE, "of shared \"total\""},
             {"volatile_tail", WM_EMU_CHECK_VOLATILE_RACE, "of shared \"sums\""},
             {"volatile_flag", WM_EMU_CHECK_VOLATILE_RACE, "of shared \"message\""},
             {"vote", WM_EMU_CHECK_WARP_ORDER, "a write at races.cu:"},
             {"shuffle_then_overwrite", WM_EMU_CHECK_WARP_ORDER, "a read at races.cu:"},
             {"ballot_in_global", WM_EMU_CHECK_WARP_ORDER, "__syncwarp is missing"},
             {"sum_down", WM_EMU_CHECK_ABSENT_LANE, "the shuffle at races.cu:"},
             {"unused_lanes", WM_EMU_CHECK_ABSENT_LANE, "uses an undefined value"},
             {"as_address", WM_EMU_CHECK_ABSENT_LANE, "uses an undefined value"},
             {"as_condition", WM_EMU_CHECK_ABSENT_LANE, "branches on an undefined value"}};

/* More mistakes in no_fence_right. */
static const char *const handovers[] = {"late_data", "no_readers_fence", "other_flag",
                                        "no_barrier"};

typedef struct {
    uint32_t checks;
    const char *first;
} warnings;

static void hear(void *context, wm_emu_check check, const char *message) {
    warnings *heard = context;
    heard->first = heard->checks == 0 ? test_format("%s", message) : heard->first;
    heard->checks |= 1U << check;
}

static warnings run(const char *name, const char *version, uint64_t seed, uint32_t tolerated) {
    warnings heard = {0, "no warning"};
    const test_outcome outcome = TEST_LAUNCH(
        "tests/races", test_format("%s_%s", name, version), TEST_SHAPE(12, 64), 3,
        .options = {.seed = seed, .tolerated = tolerated, .context = &heard, .warn = hear});
    ASSERT_RAN(outcome);
    return heard;
}

enum {
    SEEDS = 3
};

START_TEST(only_the_mistake_warns_on_every_schedule) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const warnings right = run(pairs[_i].name, "right", seed, 0);
        ck_assert_msg(right.checks == 0, "%s", right.first);
        const warnings wrong = run(pairs[_i].name, "wrong", seed, 0);
        ck_assert_msg(wrong.checks == 1U << pairs[_i].check, "%s: %s", pairs[_i].name, wrong.first);
        ASSERT_CONTAINS(wrong.first, test_format("%s_wrong (races.cu:", pairs[_i].name));
        ASSERT_CONTAINS(wrong.first, pairs[_i].part);
    }
    ck_assert_uint_eq(run(pairs[_i].name, "wrong", 0, 1U << pairs[_i].check).checks, 0);
}
END_TEST

START_TEST(each_step_of_a_handover_is_needed) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ck_assert_uint_eq(run(handovers[_i], "wrong", seed, 0).checks,
                          1U << WM_EMU_CHECK_GLOBAL_RACE);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(only_the_mistake_warns_on_every_schedule, WM_COUNT(pairs)),
           TEST_LOOP(each_step_of_a_handover_is_needed, WM_COUNT(handovers)));
