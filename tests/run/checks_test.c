/* A check must be able to fail, and what is timed is what was verified. */
#include "tests/support/runs.h"

#include <stdlib.h>

#define X(fill) "'x': {'type': 'f32', 'count': 'n', 'fill': " fill "}"
#define Y(rest) "'y': {'type': 'f32', 'count': 'n'" rest "}"
#define OUT Y(", 'role': 'out'")
#define WORK(rest) ", 'work': {'type': 'f32', 'count': 'n', 'role': 'scratch'" rest "}"

/* Two variants, "first" and "second", whose last argument is `last`. */
static const char *config_of(const char *mode, const char *buffers, const char *first,
                             const char *second, const char *last) {
    char *source = realpath("tests/run/checks.cu", NULL);
    const char *launch = test_format("'grid': 1, 'block': 'n', 'args': ['y', 'x', '%s']", last);
    const char *path = test_config(test_format(
        "{'timing': {'mode': '%s', 'max_seconds': 0.01}, 'benchmarks': [{'workload': "
        "'mine/checks', 'source': '%s', 'params': {'n': 1024}, 'buffers': {%s}, 'variants': ["
        "{'name': 'first', 'kernel': '%s', %s}, {'name': 'second', 'kernel': '%s', %s}]}]}",
        mode, source, buffers, first, launch, second, launch));
    free(source);
    return path;
}

static const struct {
    const char *buffers;
    const char *first;
    const char *second;
    const char *last;
    int exit_code;
    const char *said;
} pairs[] = {
    {X("'random'") "," OUT, "tiny", "zeros", "n", 3, "1024 of 1024 elements"},
    {X("'random'") "," Y(", 'role': 'out', 'rtol': 1e-3"), "tiny", "zeros", "n", 3, "rtol 0.001"},
    {X("'random'") "," OUT, "tiny", "tiny_and_high", "n", 3, "typical magnitude"},
    {X("'random'") "," OUT, "copies", "slightly_high", "n", 3, "rtol 0.0001"},
    {X("'random'") "," Y(", 'role': 'out', 'rtol': 0.03"), "tiny", "tiny_and_high", "n", 0,
     "as baseline"},
    {X("'random'") "," Y(", 'role': 'out', 'atol': 1e-6"), "tiny", "zeros", "n", 4,
     "zeros would pass"},
    {X("'normal'") "," OUT, "sums<false>", "sums<true>", "n", 0, "as baseline"},
    {X("'zero'") "," OUT, "copies", "squares", "n", 4, "zeros would pass as \"y\""},
    {X("1") "," Y(", 'role': 'inout', 'fill': 1"), "copies", "idles", "n", 4,
     "leaving \"y\" untouched would pass"},
    {X("'random'") "," Y(""), "idles", "idles", "n", 4, "no buffer is \"out\" or \"inout\""},
    {X("'random'") "," Y(""), "copies", "squares", "n", 3, "of the input \"y\"; if that is meant"},
    {"'x': {'type': 'f32', 'count': 'n'}," OUT, "copies", "rectifies", "n", 3,
     "is 0 and should be -"},
    {"'x': {'type': 'f32', 'count': 'n'}," OUT, "roots", "roots", "n", 3, "\"x\" has no \"fill\""},
    {X("'random'") "," OUT, "rectifies", "copies", "n", 0, "as baseline"},
    {X("'normal'") "," OUT, "rectifies", "copies", "n", 3, "should be 0"},
    {X("'random'") "," OUT WORK(""), "clears", "assumes", "work", 3,
     "of \"work\" before anything has written it"},
    {X("'random'") "," OUT WORK(", 'fill': 'zero'"), "clears", "assumes", "work", 0, "as baseline"},
    {X("'random'") "," OUT WORK(", 'fill': 'poison'"), "clears", "assumes", "work", 3,
     "1024 of 1024"},
    {X("'random'") "," OUT, "scales", "scales", "1/n", 2,
     "\"1/n\" stands for a real, but divides integers"},
    {X("'random'") "," OUT, "scales", "scales", "n/2", 0, "as baseline"},
    {X("'3/2'") "," OUT, "copies", "copies", "n", 2, "\"3/2\" stands for a real"},
};

START_TEST(each_pair_gets_its_verdict) {
    const char *config =
        config_of("cold", pairs[_i].buffers, pairs[_i].first, pairs[_i].second, pairs[_i].last);
    const wm_process_result run = TEST_RUN_CONFIG(config, "--device", "emu:h100");
    ASSERT_EXITS(run, pairs[_i].exit_code);
    ASSERT_CONTAINS(test_format("%s%s", run.output.data, run.errors.data), pairs[_i].said);
    if (pairs[_i].exit_code == 4) {
        ck_assert(wm_row_has_flag(&TEST_RESULTS()->rows[1], WM_FLAG_WEAK_CHECK));
        ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:h100", "--tolerate", "weak-check"),
                     0);
    }
}
END_TEST

START_TEST(the_normal_fill_has_its_mean_and_deviation) {
    ASSERT_EXITS(
        TEST_RUN_CONFIG(config_of("cold",
                                  X("{'normal': [10, 2]}") "," Y(", 'role': 'out', 'rtol': 1e-3"),
                                  "copies", "slightly_high", "n"),
                        "--device", "emu:h100"),
        0);
    const wm_row *rows = TEST_RESULTS()->rows;
    const double mean = rows[0].outputs[0].sum / 1024;
    ck_assert_double_eq_tol(mean, 10, 0.2);
    ck_assert_double_eq_tol(sqrt(pow(rows[0].outputs[0].norm, 2) / 1024 - mean * mean), 2, 0.15);
    ck_assert(isnan(rows[0].outputs[0].worst_error));
    ck_assert_double_eq_tol(rows[1].outputs[0].worst_error, 0.3, 0.01);
}
END_TEST

static const char *const modes[] = {"cold", "batch"};

START_TEST(a_modules_variables_are_restored_if_a_run_changes_them) {
    test_use_standin("");
    ASSERT_EXITS(TEST_RUN_CONFIG(
                     config_of(modes[_i], X("'random'") "," OUT, "tidies_up", "counts_runs", "n"),
                     "--device", "cuda:1"),
                 0);
    const wm_row *rows = TEST_RESULTS()->rows;
    ck_assert_int_eq(rows[0].time.batch > 1, _i == 1);
    ck_assert_int_eq(wm_row_has_flag(&rows[1], "unbatched"), _i == 1);
    ck_assert_uint_eq(rows[1].time.batch, 1);
}
END_TEST

START_TEST(a_variant_that_goes_wrong_while_it_is_timed_has_no_time) {
    test_use_standin("");
    ASSERT_EXITS(TEST_RUN_CONFIG(config_of("batch", X("'random'") "," OUT, "decays", "copies", "n"),
                                 "--device", "cuda:1"),
                 3);
    const wm_row *rows = TEST_RESULTS()->rows;
    ASSERT_CONTAINS(rows[0].reason, "wrong after it was timed");
    ck_assert(rows[0].status == WM_ROW_WRONG && rows[0].time.round_count == 0);
    ck_assert_int_eq(rows[1].status, WM_ROW_OK);
    ck_assert_double_eq(rows[1].speedup.value, 1);
}
END_TEST

START_TEST(a_kernel_that_reads_its_output_to_skip_work_wins_nothing) {
    test_use_standin("");
    ASSERT_EXITS(TEST_RUN_CONFIG(config_of(modes[_i], X("'normal'") "," OUT, "skips<false>",
                                           "skips<true>", "n"),
                                 "--device", "cuda:1"),
                 0);
    ck_assert_double_lt(TEST_RESULTS()->rows[1].speedup.value, 1.1);
}
END_TEST

START_TEST(the_host_is_checked_against_itself_and_a_vendor_may_be_skipped) {
    const wm_process_result run =
        TEST_RUN_CONFIG(test_config("{'timing': {'max_seconds': 0.01}, 'benchmarks': [{'workload': "
                                    "'compaction/select', 'params': {'size': 64}}]}"),
                        "--device", "host,emu:h100", "--strict");
    ASSERT_EXITS(run, 0);
    ASSERT_CONTAINS(run.output.data, "against itself");
    ck_assert_str_eq(TEST_RESULTS()->rows[0].checked_against, "reference");
    ck_assert_int_eq(test_result_row(TEST_RESULTS(), "vendor", NULL)->standing, WM_VENDOR);
    ck_assert_ptr_null(
        strstr(TEST_RUN_CONFIG(test_path("config.json"), "--device", "emu:h100", "--no-vendor")
                   .output.data,
               "vendor"));
    ASSERT_EXITS(TEST_WARPMARK("run", "--filter", "staging/stream", "--set", "size=16", "--device",
                               "emu:t4", "--out", test_path("out.json"), "--strict"),
                 4);
}
END_TEST

TEST_SUITE(TEST_LOOP(each_pair_gets_its_verdict, WM_COUNT(pairs)),
           TEST(the_normal_fill_has_its_mean_and_deviation),
           TEST_LOOP(a_modules_variables_are_restored_if_a_run_changes_them, 2),
           TEST(a_variant_that_goes_wrong_while_it_is_timed_has_no_time),
           TEST_LOOP(a_kernel_that_reads_its_output_to_skip_work_wins_nothing, 2),
           TEST(the_host_is_checked_against_itself_and_a_vendor_may_be_skipped));
