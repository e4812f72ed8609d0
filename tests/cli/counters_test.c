/* `counters`, with a script in the place of ncu. */
#include "tests/support/runs.h"

/* It gives each metric 1,024 in each of two launches, unless `trouble` ends it first. */
static wm_process_result with_ncu(const char *trouble) {
    test_use_standin("");
    test_write("ncu",
               test_format("#!/bin/bash\necho \"$*\" >>calls\nshift 14; log=$1\n%s\n"
                           "{ echo '==PROF== Connected'; echo '\"ID\",\"Kernel Name\",\"Metric "
                           "Name\",\"Metric Unit\",\"Metric Value\",\"Rule Name\"'\n"
                           "for metric in ${3//,/ } ${3//,/ }; do echo \"\\\"0\\\",\\\"k(a, "
                           "b)\\\",\\\"$metric\\\",\\\"\\\",\\\"${value:-1,024}\\\",\\\"\\\"\"; "
                           "done; } >\"$log\"\n"
                           "shift 3; exec \"$@\"\n",
                           trouble));
    return test_script("chmod +x ncu; : >calls; PATH=$PWD:$PATH \"$W\" counters --device cuda:1 "
                       "--filter coalescing/copy --out kept | tr -s ' '; exit ${PIPESTATUS[0]}");
}

static const char *calls(void) {
    return test_script("wc -l <calls").output.data;
}

START_TEST(a_failure_is_retried_and_never_kept) {
    const wm_process_result failed = with_ncu("[[ $* != *scalar* ]] || value=n/a");
    ASSERT_EXITS(failed, 5);
    ASSERT_CONTAINS(failed.output.data, "scalar: NOT READ: ncu gives \"n/a\"");
    ASSERT_CONTAINS(failed.output.data, "for 2 of 3 variants");
    ck_assert_str_eq(calls(), "5\n");
    const wm_process_result mended = with_ncu("[ -e once ] || { touch once; exit 9; }");
    ASSERT_EXITS(mended, 0);
    ck_assert_str_eq(calls(), "2\n");
    ASSERT_CONTAINS(mended.output.data, "global_load_requests 2048 2048 0%");
    ASSERT_CONTAINS(mended.output.data, "global_load_sectors 2048 8192 300%");
    ASSERT_CONTAINS(mended.output.data, "sectors_per_request 1 4 300% 4 300%");
    ASSERT_CONTAINS(test_read(test_path("kept/measured.json")).data, "\"ncu_l1_hit_rate\": 1.0");
    ASSERT_CONTAINS(test_read(test_path("calls")).data,
                    "--replay-mode application --cache-control none");
}
END_TEST

START_TEST(a_lack_of_permission_ends_it_at_once) {
    const wm_process_result result =
        with_ncu("echo '==ERROR== ERR_NVGPUCTRPERM - no' >\"$log\"; exit 1");
    ASSERT_EXITS(result, 5);
    ASSERT_CONTAINS(result.errors.data, "ERR_NVGPUCTRPERM");
    ck_assert_str_eq(calls(), "1\n");
}
END_TEST

START_TEST(a_lack_of_time_is_no_failure_of_the_machine) {
    test_use_standin("");
    const wm_process_result result =
        TEST_WARPMARK("counters", "--device", "cuda:1", "--filter", "coalescing/copy", "--out",
                      test_path("kept"), "--seconds", "0");
    ASSERT_EXITS(result, 4);
    ASSERT_CONTAINS(result.output.data, "time is up; run this again to go on");
}
END_TEST

TEST_SUITE(TEST(a_lack_of_time_is_no_failure_of_the_machine),
           TEST(a_failure_is_retried_and_never_kept), TEST(a_lack_of_permission_ends_it_at_once));
