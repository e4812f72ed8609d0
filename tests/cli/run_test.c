/* What `run` promises about its file, its exit code and its command line. */
#include "base/clock.h"
#include "tests/support/runs.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SWEEP                                                                                      \
    "{'timing': {'max_seconds': 0.01}, 'benchmarks': [{'workload': 'coalescing/copy', 'params': "  \
    "{'size': [64, 128]}}, {'workload': 'coalescing/transpose', 'params': {'size': 32}}]}"

static const char *rows_of(const char *path) {
    return strstr(test_read(path).data, "\"results\": [");
}

START_TEST(counts_depend_on_neither_jobs_nor_what_ran_before) {
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'compaction/wator', 'params': {'size': [16, 20, 24], "
        "'steps': 3}}, {'workload': 'compaction/select', 'params': {'size': 20000}}]}");
    ASSERT_EXITS(TEST_WARPMARK("run", config, "--device", "emu:t4", "--jobs", "1", "--out",
                               test_path("one.json")),
                 0);
    ASSERT_EXITS(TEST_WARPMARK("run", config, "--device", "emu:t4", "--jobs", "3", "--out",
                               test_path("three.json")),
                 0);
    ck_assert(strcmp(rows_of(test_path("one.json")), rows_of(test_path("three.json"))) == 0);
}
END_TEST

static size_t saved_rows(void) {
    wm_results results;
    wm_error error;
    const bool exists = access(test_path("out.json"), F_OK) == 0;
    if (exists) {
        ASSERT_OK(wm_results_load(test_path("out.json"), &results, &error));
    }
    const size_t count = exists ? results.row_count : 0;
    if (exists) {
        wm_results_free(&results);
    }
    return count;
}

/* Starts a run that hangs in its third case, and sends it the signal there. */
static int interrupt_run(const char *config, int signal) {
    test_use_standin("hang=transpose_naive");
    const char *program = test_built("warpmark");
    const char *out = test_path("out.json");
    const pid_t child = fork();
    if (child == 0) {
        if (freopen("/dev/null", "we", stderr) != NULL) {
            execl(program, program, "run", config, "--device", "cuda:0", "--out", out, NULL);
        }
        _exit(127);
    }
    for (const double start = wm_clock_now(); saved_rows() < 6 && wm_clock_now() < start + 120;) {
        usleep(10000);
    }
    int ending = 0;
    kill(child, signal);
    waitpid(child, &ending, 0);
    test_use_standin("");
    return ending;
}

START_TEST(an_interrupted_run_is_saved_and_resumes) {
    const int signal = (const int[]){SIGINT, SIGTERM, SIGKILL}[_i];
    const char *config = test_config(SWEEP);
    const int ending = interrupt_run(config, signal);
    ck_assert(WIFSIGNALED(ending) && WTERMSIG(ending) == signal);
    const wm_results *before = TEST_RESULTS();
    ck_assert(!before->complete && before->row_count == 6);
    const wm_process_result changed =
        TEST_RUN_CONFIG(config, "--device", "cuda:0", "--resume", "--seed", "2");
    ASSERT_EXITS(changed, 2);
    ASSERT_CONTAINS(changed.errors.data, "the config has changed");
    const wm_process_result resumed =
        _i == 0 ? TEST_WARPMARK("run", "--resume", test_path("out.json"))
                : TEST_RUN_CONFIG(config, "--device", "cuda:0", "--resume");
    ASSERT_EXITS(resumed, 0);
    ck_assert_ptr_null(strstr(resumed.errors.data, "coalescing/copy"));
    const wm_results *after = TEST_RESULTS();
    ck_assert(after->complete && after->row_count == 10);
    ck_assert_double_eq(after->rows[0].time.rounds[0].samples[0],
                        before->rows[0].time.rounds[0].samples[0]);
}
END_TEST

START_TEST(an_untimed_run_resumes_into_another_file) {
    ASSERT_EXITS(TEST_WARPMARK("run", test_config(SWEEP), "--device", "host", "--once", "--out",
                               test_path("first.json")),
                 0);
    const wm_process_result resumed = TEST_RUN_CONFIG(test_path("first.json"), "--resume");
    ASSERT_EXITS(resumed, 0);
    ASSERT_CONTAINS(resumed.errors.data, "3 of 3 cases are finished");
    ck_assert_uint_eq(TEST_RESULTS()->row_count, 3);
}
END_TEST

START_TEST(other_code_does_not_resume) {
    const char *config = test_config(SWEEP);
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:t4"), 0);
    const wm_bytes program = test_read(test_built("warpmark"));
    ASSERT_EXITS(
        TEST_SPAWN("chmod", "+x", test_write_bytes("other", program.data, program.size + 1)), 0);
    const wm_process_result run =
        TEST_SPAWN(test_path("other"), "run", "--resume", test_path("out.json"));
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, "code has changed");
}
END_TEST

START_TEST(a_full_disk_leaves_the_earlier_file_whole) {
    const char *config = test_config(SWEEP);
    const char *earlier = "{\"format\": \"warpmark-results\"}";
    test_write("out.json", earlier);
    const wm_process_result run =
        TEST_SPAWN("bash", "-c", "ulimit -f 1; exec \"$@\"", "-", test_built("warpmark"), "run",
                   config, "--device", "emu:t4", "--out", test_path("out.json"));
    ASSERT_EXITS(run, 5);
    ASSERT_CONTAINS(run.errors.data, "out.json: cannot write");
    ck_assert_str_eq(test_read(test_path("out.json")).data, earlier);
    ck_assert_str_eq(TEST_SPAWN("ls", test_path("")).output.data, "config.json\nout.json\n");
}
END_TEST

START_TEST(a_result_file_repeats_its_run_and_says_what_differs) {
    ASSERT_EXITS(
        TEST_WARPMARK("run", "--filter", "*/life", "--variants", "bitpacked", "--set", "size=40",
                      "--set",
                      test_format("pattern=%s", test_write("blinker.rle", "x = 3, y = 1\n3o!")),
                      "--seed", "7", "--device", "emu:a100", "--out", test_path("first.json")),
        0);
    char *text = test_read(test_path("first.json")).data;
    strstr(text, "\"nvcc\": \"")[9] = '0';
    const wm_process_result again = TEST_RUN_CONFIG(test_write("moved.json", text), "--jobs", "1");
    ASSERT_EXITS(again, 0);
    ASSERT_CONTAINS(again.errors.data, "toolchain.nvcc was \"0");
    ck_assert_uint_eq(TEST_RESULTS()->row_count, 1);
    ck_assert_double_eq(wm_row_metric(TEST_RESULTS()->rows, "population"), 3);
    ASSERT_EXITS(TEST_WARPMARK("compare", test_path("first.json"), test_path("out.json")), 0);
}
END_TEST

START_TEST(a_config_as_people_save_it_gives_the_same_rows) {
    ASSERT_EXITS(TEST_WARPMARK("run", test_config(SWEEP), "--device", "emu:t4", "--out",
                               test_path("clean.json")),
                 0);

    ASSERT_EXITS(TEST_RUN_CONFIG(test_write("Größe é.json", test_format("\xEF\xBB\xBF\r\n%s\r\n",
                                                                        test_quoted(SWEEP))),
                                 "--device", "emu:t4"),
                 0);
    ck_assert(strcmp(rows_of(test_path("clean.json")), rows_of(test_path("out.json"))) == 0);
}
END_TEST

START_TEST(outputs_can_be_dumped) {
    ASSERT_EXITS(TEST_RUN_CONFIG(test_config(SWEEP), "--device", "emu:t4", "--filter",
                                 "*/transpose", "--variants", "naive", "--dump", test_path("dump")),
                 0);
    ck_assert_uint_eq(
        test_read(test_path("dump/0.coalescing-transpose.size=32.naive.emu-t4.out.f32")).size,
        4096);
}
END_TEST

static const char *const misuses[][4] = {
    {"rnu", NULL, NULL, "did you mean \"run\"?"},
    {"run", "--devcie", "host", "did you mean --device?"},
    {"run", "--seed", "-1", "--seed: expected a whole number"},
    {"run", "--out", NULL, "--out needs a value"},
    {"run", "--out", "README.md/out.json", "cannot write in the folder README.md"},
    {"run", "--out", "configs/full.json", "which would be lost"},
    {"run", "--set", "size", "expected NAME=VALUE"},
    {"run", "absent.json", NULL, "absent.json: cannot read"},
    {"run", "--resume", NULL, "--resume needs"},
    {"show", NULL, NULL, "expected RESULTS..."},
    {"show", "configs/full.json", NULL, "not a result file"},
    {"list", "extra", NULL, "unexpected argument"},
};

START_TEST(bad_usage_gets_exit_2_and_no_data) {
    const wm_process_result run = TEST_WARPMARK(misuses[_i][0], misuses[_i][1], misuses[_i][2]);
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, misuses[_i][3]);
    ck_assert_uint_eq(run.output.size, 0);
}
END_TEST

#define COMMAND(name) #name,
static const char *const commands[] = {
#include "cli/commands.def"
};

START_TEST(every_command_has_help) {
    ASSERT_CONTAINS(TEST_WARPMARK(commands[_i], "--help").output.data,
                    test_format("Usage: warpmark %s", commands[_i]));
    ASSERT_CONTAINS(TEST_WARPMARK("--help").output.data, commands[_i]);
}
END_TEST

START_TEST(list_names_workloads_parameters_and_variants) {
    const json_t *life = json_array_get(
        json_object_get(test_json(TEST_WARPMARK("list", "--json").output.data), "workloads"), 0);
    ck_assert_str_eq(wm_json_text_at(life, "name"), "patterns/life");
    ck_assert_str_eq(wm_json_text_at(json_array_get(json_object_get(life, "params"), 0), "name"),
                     "size");
    ck_assert_str_eq(wm_json_text_at(json_array_get(json_object_get(life, "variants"), 0), "name"),
                     "naive");
    ASSERT_CONTAINS(TEST_WARPMARK("list").output.data, "sm_90");
}
END_TEST

TEST_SUITE(TEST(counts_depend_on_neither_jobs_nor_what_ran_before),
           TEST_LOOP(an_interrupted_run_is_saved_and_resumes, 3),
           TEST(an_untimed_run_resumes_into_another_file), TEST(other_code_does_not_resume),
           TEST(a_full_disk_leaves_the_earlier_file_whole),
           TEST(a_result_file_repeats_its_run_and_says_what_differs),
           TEST(a_config_as_people_save_it_gives_the_same_rows), TEST(outputs_can_be_dumped),
           TEST_LOOP(bad_usage_gets_exit_2_and_no_data, WM_COUNT(misuses)),
           TEST_LOOP(every_command_has_help, WM_COUNT(commands)),
           TEST(list_names_workloads_parameters_and_variants));
