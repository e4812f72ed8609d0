#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

static const struct {
    const char *kernel;
    int32_t n;
    const char *message;
    bool runs_on;
} faults[] = {
    {"reads_past_end", 4033, "thread (63,0,0) reads 4 bytes past the end of \"in\" (16384 bytes)",
     true},
    {"writes_before_start", 1, "thread (0,0,0) writes 4 bytes before the start of \"out\""},
    {"follows_null", 0, "out of bounds of every buffer"},
    {"misaligned", 1, "misaligned"},
    {"overruns_shared_array", 1, "past the end of shared \"first\" (256 bytes)", true},
    {"reads_unwritten", 1, "byte 256 of shared \"cells\" before any thread has written it", true},
    {"misses_barrier", 32, "in a race with", true},
    {"misses_barrier", 1, "in a race with a write", true},
    {"overwrites_too_soon", 2, "in a race with", true},
    {"overwrites_what_was_settled", 1, "in a race with a read", true},
    {"writes_different_values", 0, "in a race with a write", true},
    {"deadlocks", 0, "deadlocks: it waits at a barrier"},
    {"names_absent_lanes", 16, "deadlocks: it waits for lanes of its mask"},
    {"runs_away", 1, "runaway loop"},
    {"asserts", 7, "thread (7,0,0) fails the assertion `threadIdx.x != n`"},
    {"overflows_stack", 0, "overflows its stack"},
};

START_TEST(names_the_kernel_line_block_and_thread_on_every_schedule) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        const test_outcome outcome =
            TEST_LAUNCH("tests/faults", faults[_i].kernel, TEST_SHAPE(1, 64), faults[_i].n,
                        .options = {.seed = seed, .block_instruction_limit = 100000});
        const char *told = faults[_i].runs_on ? outcome.found : outcome.error.text;
        ck_assert_int_eq(outcome.status, faults[_i].runs_on ? WM_OK : WM_FAULT);
        ASSERT_CONTAINS(told, test_format("%s (faults.cu:", faults[_i].kernel));
        ASSERT_CONTAINS(told, "block (0,0,0) thread (");
        ASSERT_CONTAINS(told, faults[_i].message);
    }
}
END_TEST

START_TEST(refuses_an_unknown_instruction_only_where_it_is_used) {
    const test_outcome outcome = TEST_LAUNCH("tests/faults", "uses_cube", TEST_SHAPE(1, 1));
    ck_assert_int_eq(outcome.status, WM_SKIPPED);
    ASSERT_CONTAINS(outcome.error.text, "does not implement tex.cube");
    ASSERT_CONTAINS(outcome.error.text, "faults.cu:");
    const test_outcome unmade = TEST_LAUNCH("tests/faults", "uses_texture", TEST_SHAPE(1, 1), 5);
    ASSERT_CONTAINS(unmade.error.text, "reads through 0x5, which is no texture object");
    ASSERT_RAN(TEST_LAUNCH("tests/faults", "reads_past_end", TEST_SHAPE(1, 64), 4032));
}
END_TEST

START_TEST(a_finding_is_told_once_and_the_kernel_goes_on) {
    const test_outcome once =
        TEST_LAUNCH("tests/faults", "overruns_shared_array", TEST_SHAPE(1, 64), 2);
    const test_outcome more =
        TEST_LAUNCH("tests/faults", "overruns_shared_array", TEST_SHAPE(3, 64), 2);
    ASSERT_FOUND(more, WM_CHECK_SHARED_BOUNDS);
    ck_assert_uint_eq(strlen(more.found), strlen(once.found));
    ck_assert_uint_eq(more.out[63], 1);
}
END_TEST

START_TEST(a_stray_read_gives_zero_unless_it_is_far_out) {
    const test_outcome near =
        TEST_LAUNCH("tests/faults", "reads_past_end", TEST_SHAPE(1, 64), 4033);
    ASSERT_FOUND(near, WM_CHECK_STRAY_READ);
    ck_assert(near.out[62] == 4095 && near.out[63] == 0);
    ck_assert_int_eq(
        TEST_LAUNCH("tests/faults", "reads_past_end", TEST_SHAPE(1, 64), 1 << 20).status, WM_FAULT);
}
END_TEST

START_TEST(enforces_the_cards_limits) {
    ASSERT_CONTAINS(TEST_LAUNCH("tests/faults", "asserts", TEST_SHAPE(1, 1025)).error.text,
                    "1 to 1024 threads");
    ASSERT_CONTAINS(
        TEST_LAUNCH("tests/faults", "asserts", {{1, 65536, 1}, {1, 1, 1}, 0}).error.text,
        "the grid");
    ASSERT_CONTAINS(
        TEST_LAUNCH("tests/faults", "asserts", {{1, 1, 1}, {1, 1, 1}, 70000}, .card = "t4")
            .error.text,
        "t4 has 65536");
    ASSERT_CONTAINS(TEST_LAUNCH("tests/faults", "asserts", TEST_SHAPE(INT32_MAX, 1024)).error.text,
                    "more warps than the emulator's limit");
}
END_TEST

TEST_SUITE(TEST_LOOP(names_the_kernel_line_block_and_thread_on_every_schedule, WM_COUNT(faults)),
           TEST(refuses_an_unknown_instruction_only_where_it_is_used),
           TEST(a_finding_is_told_once_and_the_kernel_goes_on),
           TEST(a_stray_read_gives_zero_unless_it_is_far_out), TEST(enforces_the_cards_limits));
