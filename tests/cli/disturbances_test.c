/* What the machine or another run does to a run is not the kernels' fault. */
#include "tests/support/runs.h"

/* Leaves a run, $!, whose worker hangs in its first variant. */
#define HANGING(options)                                                                           \
    "\"$W\" run --filter coalescing/copy --set size=64 --device cuda:0 --out out.json " options    \
    " &\n"                                                                                         \
    "until grep -qs copy_scalar log; do sleep 0.02; done; worker=$(grep -ls \"^PPid:.$!$\" "       \
    "/proc/[0-9]*/status | cut -d/ -f3 || true)\n"

static wm_process_result with_hang(const char *script) {
    test_use_standin("hang=copy_scalar log=log");
    return test_script(script);
}

static const char *const signals[] = {"KILL", "TERM", "USR1", "STOP"};

START_TEST(a_worker_stopped_from_outside_is_retried) {
    ASSERT_EXITS(with_hang(test_format(HANGING("--once --timeout 2") "kill -%s $worker; wait $!",
                                       signals[_i])),
                 5);
    ck_assert(wm_row_has_flag(&TEST_RESULTS()->rows[0], WM_FLAG_ENVIRONMENT));
    test_use_standin("");
    ASSERT_EXITS(TEST_WARPMARK("run", "--resume", test_path("out.json")), 0);
    ck_assert_int_eq(TEST_RESULTS()->rows[0].status, WM_ROW_OK);
}
END_TEST

START_TEST(a_suspension_is_not_held_against_a_row) {
    ASSERT_EXITS(
        with_hang(HANGING(
            "--once --timeout 2") "sleep 0.3; kill -STOP $! $worker; sleep 2.5\n"
                                  "kill -CONT $worker $!; sleep 0.4; kill -USR1 $worker; wait $!"),
        5);
}
END_TEST

START_TEST(two_runs_cannot_share_a_file) {
    const wm_process_result result =
        with_hang(HANGING("--once") "ln -s out.json link.json\n"
                                    "\"$W\" run --filter coalescing/copy --device emu:t4 --out "
                                    "link.json || echo $?; kill $!; wait $! || ls");
    ck_assert_str_eq(result.output.data, "2\nlink.json\nlog\nout.json\n");
    ASSERT_CONTAINS(result.errors.data, "another run is writing this file");
}
END_TEST

START_TEST(out_makes_its_folder_and_a_bad_topology_file_is_named) {
    const wm_process_result result = test_script(
        "echo '<x' >bad.xml\n"
        "HWLOC_XMLFILE=bad.xml \"$W\" run --filter coalescing/copy --set size=64 --device emu:t4 "
        "--out a/b/r.json; \"$W\" report a/b --out c/r.html; [ -s c/r.html ]");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.errors.data, "bad.xml cannot be read as hwloc's XML");
}
END_TEST

TEST_SUITE(TEST_LOOP(a_worker_stopped_from_outside_is_retried, WM_COUNT(signals)),
           TEST(a_suspension_is_not_held_against_a_row), TEST(two_runs_cannot_share_a_file),
           TEST(out_makes_its_folder_and_a_bad_topology_file_is_named));
