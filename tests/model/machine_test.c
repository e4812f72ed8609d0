/* Counts of the machine code, where ptxas has rearranged the PTX. */
#include "tests/support/estimates.h"

#include <stdlib.h>

enum {
    WARPS = 4
};

static const wm_machine_counts *count(const char *kernel, int turns, const char *device) {
    const wm_row *row =
        TEST_ESTIMATE("out.json", test_launch(kernel, "1"),
                      test_format("'params': {'n': %d}", turns), "512", .device = device);
    ck_assert_ptr_nonnull(row->machine_counts);
    return row->machine_counts;
}

START_TEST(the_bodies_of_an_unrolled_loop_share_its_turns) {
    static const int turns[] = {3, 29, 1003};
    const wm_machine_counts *counts = count("turns", turns[_i % 3], _i < 3 ? "emu:h100" : "emu:t4");
    ck_assert_double_eq(counts->of[WM_MACHINE_FP32_INSTRUCTIONS], WARPS * turns[_i % 3]);
    ck_assert_double_lt(counts->of[WM_MACHINE_INSTRUCTIONS], WARPS * (1.3 * turns[_i % 3] + 50));
}
END_TEST

START_TEST(a_division_costs_its_usual_path) {
    const double each = count("quotients", 1000, NULL)->of[WM_MACHINE_INSTRUCTIONS] / WARPS / 1000;
    ck_assert_msg(each > 10 && each < 18, "%g instructions a turn", each);
}
END_TEST

START_TEST(control_flows_through_a_switch) {
    ck_assert_double_eq(count("cases", 700, NULL)->of[WM_MACHINE_FP64_INSTRUCTIONS], WARPS * 700);
}
END_TEST

/* Each warp makes four stores of one wavefront, and one load of four. */
START_TEST(fused_loads_are_counted_at_their_width) {
    const wm_machine_counts *counts = count("quads<true>", 1, NULL);
    ck_assert_double_eq(counts->of[WM_MACHINE_SHARED_WAVEFRONTS], WARPS * 8);
    ck_assert_double_eq(counts->of[WM_MACHINE_SHARED_BANK_CONFLICTS], 0);
}
END_TEST

START_TEST(without_nvdisasm_a_row_keeps_its_counts_and_says_why) {
    setenv("NVDISASM", _i == 0 ? test_path("absent") : "/bin/false", 1);
    setenv("WARPMARK_CACHE", test_path("cache"), 1);
    const wm_process_result run = TEST_WARPMARK("run", "--filter", "coalescing/copy", "--device",
                                                "emu:t4", "--out", test_path("out.json"));
    const wm_row *row = test_result_row(TEST_RESULTS(), "scalar", NULL);
    ASSERT_EXITS(run, 0);
    ck_assert(row->status == WM_ROW_OK && row->counts != NULL && row->forecast == NULL &&
              row->machine_counts == NULL);
    ASSERT_CONTAINS(row->unestimated, "nvdisasm");
    ASSERT_CONTAINS(run.output.data, row->unestimated);
}
END_TEST

TEST_SUITE(TEST_LOOP(the_bodies_of_an_unrolled_loop_share_its_turns, 6),
           TEST(a_division_costs_its_usual_path), TEST(control_flows_through_a_switch),
           TEST(fused_loads_are_counted_at_their_width),
           TEST_LOOP(without_nvdisasm_a_row_keeps_its_counts_and_says_why, 2));
