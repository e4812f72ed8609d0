/* The timing protocol, call by call, against the stand-in's log and its known clock. */
#include "tests/support/runs.h"

#define COPY "{'workload': 'coalescing/copy', 'params': {'size': 4096}, 'variants': ['scalar']}"
#define TIMED(work) "timing_hold\nevent\n" work "event\nrelease\nwait\n"

static const wm_row *run_logged(const char *mode, const char *benchmark, const char *option,
                                const char **log) {
    test_use_standin(test_format("exact log=%s", test_path("log")));
    ASSERT_EXITS(
        TEST_RUN_CONFIG(test_config(test_format(
                            "{'timing': {'mode': '%s', 'max_seconds': 0.01}, 'benchmarks': [%s]}",
                            mode, benchmark)),
                        "--device", "cuda:1", option),
        0);
    *log = test_read(test_path("log")).data;
    return TEST_RESULTS()->rows;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)) != NULL; text++) {
        count++;
    }
    return count;
}

START_TEST(a_cold_sample_is_flushed_then_held_then_timed) {
    const char *log = NULL;
    const wm_row *row = run_logged("cold", COPY, NULL, &log);
    const size_t samples = occurrences(log, "timing_flush\n" TIMED("copy_scalar\n"));
    ck_assert_uint_gt(samples, row->time.round_count);
    /* The one other run is the first, every sample is poisoned, and the last is read back. */
    ck_assert_uint_eq(occurrences(log, "copy_scalar"), samples + 1);
    ASSERT_CONTAINS(log, "fill\ntiming_flush\n" TIMED("copy_scalar\n") "read\n");
    ck_assert_uint_eq(occurrences(log, "fill\ntiming_flush\n" TIMED("copy_scalar\n")), samples);
    ck_assert_double_eq_tol(wm_row_seconds(row), 2e-6, 1e-11);
    ck_assert(!wm_row_has_flag(row, "released_early") && wm_row_has_flag(row, "near_launch_floor"));
    ck_assert_double_eq_tol(wm_row_metric(row, "bytes_per_s"), 8 * 4096 / 2e-6, 1e5);
    ck_assert(!wm_row_has_flag(row, "above_peak"));
}
END_TEST

START_TEST(a_batch_is_divided_by_its_runs_and_not_flushed) {
    const char *log = NULL;
    const wm_row *row = run_logged(
        "batch", "{'workload': 'coalescing/copy', 'params': {'size': 64}, 'variants': ['scalar']}",
        NULL, &log);
    ck_assert_double_eq_tol(row->time.batch, 500, 1.5);
    ck_assert_double_eq_tol(wm_row_seconds(row), 2e-6, 1e-11);
    ck_assert_ptr_null(strstr(strstr(log, "copy_scalar\ncopy_scalar"), "timing_flush"));
    ck_assert(wm_row_has_flag(row, "released_early"));
    ASSERT_CONTAINS(log, "copy_scalar\nrelease\ncopy_scalar\n");
}
END_TEST

START_TEST(the_reference_copy_moves_what_the_case_does) {
    test_use_standin(test_format("exact sizes log=%s", test_path("log")));
    ASSERT_EXITS(
        TEST_RUN_CONFIG(test_config("{'timing': {'max_seconds': 0.01}, 'benchmarks': [" COPY "]}"),
                        "--device", "cuda:1"),
        0);
    ASSERT_CONTAINS(test_read(test_path("log")).data,
                    "timing_flush\n" TIMED("copy\n16384 bytes\n"));
}
END_TEST

START_TEST(copies_are_timed_both_large_and_at_the_cases_size) {
    const char *log = NULL;
    const wm_row *row = run_logged("cold", COPY, NULL, &log);
    const wm_results *results = TEST_RESULTS();
    ck_assert_double_eq_tol(results->devices[0].copy_bandwidth, 2e9, 1e3);
    ck_assert_double_eq_tol(wm_row_metric(row, "copy_share"), 4 * 4096e-9 / 2e-6, 1e-4);
    ck_assert_double_eq_tol(wm_row_metric(row, "peak_bandwidth_share") *
                                results->devices[0].peak_bandwidth,
                            8 * 4096 / 2e-6, 1e5);
    ck_assert_uint_eq(occurrences(log, "timing_flush\n" TIMED("copy\n")), 84);
    ck_assert_double_eq_tol(
        wm_json_number_at(json_array_get(json_object_get(results->document, "devices"), 0),
                          "empty_kernel_seconds"),
        2e-6, 1e-11);
}
END_TEST

START_TEST(an_input_is_restored_before_each_sample_and_outside_it) {
    const char *log = NULL;
    test_write("k.ptx",
               ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry bump(.param .u64 p) "
               "{\n.reg .b64 %a;\nld.param.u64 %a, [p];\nred.global.add.u32 [%a], 1;\nret;\n}\n");
    const wm_row *row =
        run_logged(_i == 0 ? "cold" : "batch",
                   "{'workload': 'mine/bump', 'source': 'k.ptx', 'bytes': 1e9, 'buffers': {'n': "
                   "{'type': 'u32', 'count': 1, 'role': 'inout'}}, 'variants': [{'name': 'v', "
                   "'kernel': 'bump', 'grid': 1, 'block': 1, 'args': ['n']}]}",
                   NULL, &log);
    ck_assert_uint_eq(occurrences(log, _i == 0 ? "copy\ntiming_flush\n" TIMED("bump\n")
                                               : "copy\n" TIMED("bump\n")),
                      occurrences(log, "bump") - 1);
    ck_assert_double_eq_tol(wm_row_seconds(row), 2e-6, 1e-11);
    ck_assert(wm_row_has_flag(row, "above_peak"));
}
END_TEST

START_TEST(a_profiled_run_starts_with_an_empty_cache_and_is_not_held) {
    const char *log = NULL;
    run_logged("cold", COPY, "--once", &log);
    ASSERT_CONTAINS(log, "timing_flush\nwait\ncopy_scalar\nwait\n");
    ck_assert_ptr_null(strstr(log, "timing_hold"));
}
END_TEST

START_TEST(the_variants_own_memory_counts_before_any_runs) {
    test_use_standin("free=6000000");
    ASSERT_EXITS(TEST_WARPMARK("run", "--filter", "compaction/synthetic", "--set", "objects=32768",
                               "--device", "cuda:0", "--once", "--out", test_path("out.json")),
                 4);
    ASSERT_CONTAINS(TEST_RESULTS()->rows[0].reason, "too large: needs");
}
END_TEST

TEST_SUITE(TEST(a_cold_sample_is_flushed_then_held_then_timed),
           TEST(a_batch_is_divided_by_its_runs_and_not_flushed),
           TEST(the_reference_copy_moves_what_the_case_does),
           TEST(copies_are_timed_both_large_and_at_the_cases_size),
           TEST_LOOP(an_input_is_restored_before_each_sample_and_outside_it, 2),
           TEST(a_profiled_run_starts_with_an_empty_cache_and_is_not_held),
           TEST(the_variants_own_memory_counts_before_any_runs));
