/* `gate` in a user's own repository. */
#include "tests/support/runs.h"

#define GIT(...)                                                                                   \
    ASSERT_EXITS(TEST_SPAWN("git", "-C", test_path(""), "-c", "user.name=test", "-c",              \
                            "user.email=test@example.invalid", __VA_ARGS__),                       \
                 0)

static void write_source(const char *from, const char *to) {
    const char *source = test_read("configs/examples/transpose.cu").data;
    const char *found = strstr(source, from);
    test_write("transpose.cu",
               test_format("%.*s%s%s", (int)(found - source), source, to, found + strlen(from)));
}

static const struct {
    const char *from;
    const char *to;
    int exit_code;
    const char *message;
} edits[] = {
    {"// An ordinary", "// A plain", 0, "Result: passed (1 unchanged)"},
    {"#define PAD 1", "#define PAD 0", 1, "0 -> 3968 bank conflicts, 100% of the rise"},
    {"= tile[threadIdx.x][row]", "= tile[row][threadIdx.x]", 3,
     "the output \"out\" changed on the same input"},
};

START_TEST(judges_the_work_tree_and_leaves_it_untouched) {
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'mine/transpose', 'source': 'transpose.cu', 'params': {'n': "
        "64}, 'buffers': {'in': {'type': 'f32', 'count': 'n*n', 'fill': 'random'}, 'out': {'type': "
        "'f32', 'count': 'n*n', 'role': 'out'}}, 'variants': [{'name': 'tiled', 'kernel': 'tiled', "
        "'grid': [2, 2], 'block': [32, 8], 'args': ['out', 'in', 'n']}]}]}");
    write_source("//", "//");
    GIT("init", "-q");
    GIT("add", "transpose.cu", _i == 0 ? "transpose.cu" : "config.json");
    GIT("commit", "-q", "-m", "first");
    write_source(edits[_i].from, edits[_i].to);
    const char *const listing[] = {"find", test_path(""), "-printf", "%p %s %T@\n", NULL};
    const char *before = test_spawn(listing).output.data;
    const wm_process_result gate =
        TEST_WARPMARK("gate", config, "--base", "HEAD", "--device", "emu:t4");
    ASSERT_EXITS(gate, edits[_i].exit_code);
    ASSERT_CONTAINS(gate.output.data, edits[_i].message);
    ck_assert(strcmp(test_spawn(listing).output.data, before) == 0);
}
END_TEST

START_TEST(timed_runs_alternate_and_a_bad_revision_is_named) {
    const char *config = test_config("{'timing': {'max_seconds': 0.01}, 'benchmarks': "
                                     "[{'workload': 'coalescing/copy', 'params': {'size': 64}}]}");
    test_use_standin("");
    ASSERT_CONTAINS(TEST_WARPMARK("gate", config, "--base", "HEAD").errors.data,
                    "must be in a git repository");
    GIT("init", "-q");
    GIT("add", ".");
    GIT("commit", "-q", "-m", "first");
    const wm_process_result absent = TEST_WARPMARK("gate", config, "--base", "absent");
    ASSERT_EXITS(absent, 2);
    ASSERT_CONTAINS(absent.errors.data, "no revision \"absent\"");
    ASSERT_EXITS(TEST_WARPMARK("gate", config, "--base", "HEAD", "--device", "cuda:0", "--strict",
                               "--keep", test_path("kept")),
                 0);
    ck_assert_str_lt(test_load_results(test_path("kept/new/4.json"))->started,
                     test_load_results(test_path("kept/base/5.json"))->started);
}
END_TEST

START_TEST(a_source_that_leads_into_the_work_tree_is_refused) {
    write_source("//", "//");
    const char *config =
        test_config(test_format("{'benchmarks': [{'workload': 'mine/a', 'source': '%s', "
                                "'variants': [{'name': 'v', 'kernel': 'plain'}]}]}",
                                test_path("transpose.cu")));
    GIT("init", "-q");
    GIT("add", ".");
    GIT("commit", "-q", "-m", "first");
    const wm_process_result gate = TEST_WARPMARK("gate", config, "--base", "HEAD");
    ASSERT_EXITS(gate, 2);
    ASSERT_CONTAINS(gate.errors.data, "leads into the work tree");
}
END_TEST

START_TEST(a_terminated_gate_leaves_nothing_behind) {
    wm_error error;
    const char *config =
        test_config("{'benchmarks': [{'workload': 'coalescing/copy', 'params': {'size': 64}}]}");
    GIT("init", "-q");
    GIT("commit", "-q", "--allow-empty", "-m", "first");
    ASSERT_OK(wm_folder_make(test_path("temporary"), &error));
    test_use_standin("hang=copy_scalar");
    ASSERT_EXITS(TEST_SPAWN("env", test_format("TMPDIR=%s", test_path("temporary")), "timeout",
                            "--foreground", "--preserve-status", "2", test_built("warpmark"),
                            "gate", config, "--base", "HEAD"),
                 128 + 15);
    ck_assert_str_eq(TEST_SPAWN("ls", test_path("temporary")).output.data, "");
}
END_TEST

TEST_SUITE(TEST(a_source_that_leads_into_the_work_tree_is_refused),
           TEST(a_terminated_gate_leaves_nothing_behind),
           TEST_LOOP(judges_the_work_tree_and_leaves_it_untouched, WM_COUNT(edits)),
           TEST(timed_runs_alternate_and_a_bad_revision_is_named));
