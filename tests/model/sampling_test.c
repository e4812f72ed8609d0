/* Estimates at the GPU's size. */
#include "model/strata.h"
#include "tests/support/estimates.h"

#define LARGER "'params': {'n': 4194304}, 'emu': {'n': 1024}"

static int64_t size_of(const wm_row *row) {
    return wm_params_find(row->forecast->params, "n")->integer;
}

START_TEST(the_strata_hold_each_block_once) {
    static const wm_dim3 grids[] = {{1, 1, 1}, {2, 1, 1}, {7, 1, 1}, {1, 5, 2}, {4, 3, 5}};
    const wm_dim3 grid = grids[_i];
    uint8_t seen[60] = {0};
    for (uint32_t number = 0; number < WM_STRATA; number++) {
        const wm_block_box stratum = wm_stratum(grid, number);
        for (uint64_t i = 0; i < wm_dim3_volume(stratum.size); i++) {
            seen[wm_box_block(grid, stratum, i)]++;
        }
    }
    for (size_t i = 0; i < WM_COUNT(seen); i++) {
        ck_assert_int_eq(seen[i], i < wm_dim3_volume(grid));
    }
}
END_TEST

/* On a T4, whose L2 these buffers overflow. */
START_TEST(a_sample_agrees_with_the_whole_launch) {
    static const struct {
        const char *kernel;
        const char *grid;
        const char *count;
        int size;
    } launches[] = {{"twice", "'n/128'", "n", 1 << 21},
                    {"gather", "'n/128'", "n", 1 << 21},
                    {"straggler", "'n/128'", "n", 1 << 18},
                    {"column", "['n/128', 'n']", "n*n", 1536}};
    const char *launch = test_launch(launches[_i].kernel, launches[_i].grid);
    const char *sizes = test_format("'params': {'n': %d}", launches[_i].size);
    const wm_row *whole =
        TEST_ESTIMATE("whole.json", launch, sizes, launches[_i].count, .device = "emu:t4");
    const wm_row *sampled =
        TEST_ESTIMATE("sampled.json", launch, test_format("%s, 'emu': {'n': 128}", sizes),
                      launches[_i].count, .device = "emu:t4");
    ck_assert(!whole->forecast->sampled && sampled->forecast->sampled);
    ck_assert_int_eq(size_of(sampled), launches[_i].size);
    ck_assert_int_eq(sampled->forecast->bound, whole->forecast->bound);
    ck_assert_double_eq_tol(wm_row_estimated_seconds(sampled) / wm_row_estimated_seconds(whole), 1,
                            0.15);
    ck_assert_double_lt(wm_count(sampled->counts, WM_COUNT_WARP_INSTRUCTIONS),
                        wm_count(whole->counts, WM_COUNT_WARP_INSTRUCTIONS));
}
END_TEST

START_TEST(uneven_blocks_get_a_sample_that_no_seed_sways) {
    const char *launch = test_launch("patchy", "'n/128'");
    const double whole = wm_row_estimated_seconds(
        TEST_ESTIMATE("whole.json", launch, "'params': {'n': 524288}", .device = "emu:t4"));
    for (int seed = 1; seed <= 3; seed++) {
        const wm_row *row =
            TEST_ESTIMATE("sampled.json", launch, "'params': {'n': 524288}, 'emu': {'n': 128}",
                          .device = "emu:t4", .option = test_format("--seed=%d", seed));
        ck_assert_double_eq_tol(wm_row_estimated_seconds(row) / whole, 1, 0.03);
    }
}
END_TEST

START_TEST(a_copy_larger_than_memory_here_takes_its_bytes_over_the_bandwidth) {
    const wm_row *row = TEST_ESTIMATE("out.json", test_launch("twice", "'n/2048'"),
                                      "'params': {'n': 1073741824}, 'emu': {'n': 2048}");
    const double least = 8.0 * 0x1p30 / 3352e9;
    ck_assert_int_eq(row->forecast->bound, WM_BOUND_DRAM);
    ck_assert(wm_row_estimated_seconds(row) > least && wm_row_estimated_seconds(row) < 1.5 * least);
    ck_assert(row->forecast->low < wm_row_estimated_seconds(row) &&
              row->forecast->high > wm_row_estimated_seconds(row));
    ck_assert(row->time.round_count == 0 && isnan(row->speedup.value));
}
END_TEST

START_TEST(inputs_that_steer_are_really_made) {
    const char *launch = test_launch("gather", "'n/128'");
    ck_assert_double_gt(
        wm_row_estimated_seconds(TEST_ESTIMATE("random.json", launch, LARGER, .device = "emu:t4")),
        1.5 * wm_row_estimated_seconds(
                  TEST_ESTIMATE("zero.json", launch, LARGER, .fill = "0", .device = "emu:t4")));
}
END_TEST

START_TEST(what_cannot_be_sampled_is_run_whole) {
    const char *const launches[] = {
        test_format(
            "'launches': [{%s}, {'kernel': 'gather', 'grid': 'n/128', 'block': 128, 'args': "
            "['in', 'out', 'n/2']}]",
            "'kernel': 'quads<false>', 'grid': 1, 'block': 128, 'args': ['out', 'out', 0]"),
        test_launch("queue", "4")};
    const wm_row *row = TEST_ESTIMATE("out.json", launches[_i], LARGER);
    ck_assert_int_eq(size_of(row), 4194304);
    ck_assert_ptr_null(row->forecast->caveat);
}
END_TEST

START_TEST(what_is_also_too_large_is_estimated_as_emulated_and_says_why) {
    const wm_row *row = TEST_ESTIMATE("out.json", test_launch("gather", "'n/128'"),
                                      "'params': {'n': 1073741824}, 'emu': {'n': 1024}");
    ck_assert_int_eq(size_of(row), 1024);
    ASSERT_CONTAINS(row->forecast->caveat, "more than the limit of 1.25 GiB");
    ASSERT_CONTAINS(row->forecast->caveat, "too large to run whole");
    ASSERT_CONTAINS(TEST_WARPMARK("show", test_path("out.json")).output.data,
                    "Not ranked, and estimated only at the emulated size");
    ASSERT_CONTAINS(
        TEST_WARPMARK("compare", test_path("out.json"), test_path("out.json")).output.data,
        "1 estimated at the emulated size only");
}
END_TEST

START_TEST(a_sample_that_runs_out_of_time_costs_no_status) {
    const wm_row *row = TEST_ESTIMATE("out.json", test_launch("scatter", "1"),
                                      "'params': {'n': 1000000000}, 'emu': {'n': 8}", "512",
                                      .option = "--timeout=2");
    ASSERT_CONTAINS(row->forecast->caveat, "took too long");
}
END_TEST

TEST_SUITE(TEST_LOOP(the_strata_hold_each_block_once, 5),
           TEST_LOOP(a_sample_agrees_with_the_whole_launch, 4),
           TEST(a_copy_larger_than_memory_here_takes_its_bytes_over_the_bandwidth),
           TEST(uneven_blocks_get_a_sample_that_no_seed_sways),
           TEST(inputs_that_steer_are_really_made),
           TEST_LOOP(what_cannot_be_sampled_is_run_whole, 2),
           TEST(what_is_also_too_large_is_estimated_as_emulated_and_says_why),
           TEST(a_sample_that_runs_out_of_time_costs_no_status));
