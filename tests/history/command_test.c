/* `history`, and the commit that a run records. */
#include "tests/support/project.h"

#define SUBJECT(commit, date, rest) "{'commit': '" commit "', 'committed': '" date "'" rest "}"
#define ESTIMATE(seconds, model)                                                                   \
    "'counts': {'warp_instructions': 5, 'atomics': " #model                                        \
    " }, 'estimate': {'seconds': " #seconds ", 'bound': 'dram', 'params': {}, 'model': " #model    \
    "}"

static void write_run(const char *name, const char *subject, const char *figures) {
    wm_error error;
    ASSERT_OK(wm_folder_make(test_path("runs"), &error));
    test_write(
        test_format("runs/%s.json", name),
        test_quoted(test_format(
            "{'format': 'warpmark-results', 'version': 1, 'run': {'subject': %s}, 'devices': "
            "[{'id': 'd', 'kind': 'emu', 'name': 'card'}], 'results': [{'workload': 'a/b', "
            "'params': {'lines': 1}, 'variant': 'v', 'device': 'd', 'status': 'ok', 'lines': "
            "[{'file': ']\\'}'}], %s}]}",
            subject, figures)));
}

static const json_t *first_trend(const char *option) {
    const wm_process_result run = TEST_WARPMARK("history", test_path("runs"), "--json", option);
    ASSERT_EXITS(run, 0);
    return json_array_get(json_object_get(test_json(run.output.data), "results"), 0);
}

static const char *commits_in(const json_t *trend, const char *key) {
    const json_t *list = json_object_get(trend, key);
    const char *text = "";
    for (size_t i = 0; i < json_array_size(list); i++) {
        text = test_format("%s%s", text, wm_json_text_at(json_array_get(list, i), "commit"));
    }
    return text;
}

START_TEST(dates_order_runs_whatever_their_names_and_zones) {
    write_run("1", SUBJECT("c", "2025-01-01T08:00:00-05:00", ""), ESTIMATE(1.1, 1));
    write_run("2", SUBJECT("a", "2025-01-01T14:00:00+09:00", ""), ESTIMATE(1, 1));
    write_run("3", SUBJECT("b", "2025-01-01T12:00:00Z", ", 'dirty': true"), ESTIMATE(1.02, 1));
    write_run("4", SUBJECT("b", "2025-01-01T12:00:00Z", ""), ESTIMATE(1, 1));
    write_run("5", SUBJECT("a", "2025-01-01T14:00:00+09:00", ""), ESTIMATE(1, 1));
    const json_t *trend = first_trend(NULL);
    ck_assert_str_eq(commits_in(trend, "points"), "abbc");
    ck_assert(json_is_true(
        json_object_get(json_array_get(json_object_get(trend, "points"), 2), "dirty")));
    ck_assert_str_eq(commits_in(trend, "steps"), "c");
    ck_assert_str_eq(commits_in(first_trend("--threshold=20"), "steps"), "");
    ASSERT_CONTAINS(TEST_WARPMARK("history", test_path("runs")).output.data,
                    "5 runs of 4 versions, 1 row: 1 step and 0 drifts.\n  a/b lines=1, v, on card: "
                    "estimate stepped 1.08x at c\n");
}
END_TEST

START_TEST(ancestry_outranks_dates_and_a_new_model_is_no_step) {
    write_run("1", SUBJECT("b", "2020-01-01", ", 'depth': 2"), ESTIMATE(2, 2));
    write_run("2", SUBJECT("a", "2025-01-01", ", 'depth': 1"), ESTIMATE(1, 0));
    write_run("3", SUBJECT("c", "2020-01-01", ", 'depth': 3"), ESTIMATE(3, 2));
    ck_assert_str_eq(commits_in(first_trend(NULL), "points"), "abc");
    ck_assert_str_eq(commits_in(first_trend(NULL), "steps"), "c");
    ASSERT_CONTAINS(TEST_WARPMARK("history", test_path("runs"), "--metric", "atomics").output.data,
                    "atomics stepped from 0 at b");
}
END_TEST

#define TWO_ROWS(figures)                                                                          \
    figures "}, {'workload': 'a/c', 'params': {}, 'variant': 'v', 'device': 'd', 'status': "       \
            "'ok', " figures

START_TEST(a_commit_that_moves_many_rows_is_one_finding) {
    write_run("1", SUBJECT("a", "2025-01-01", ""), TWO_ROWS(ESTIMATE(1, 1)));
    write_run("2", SUBJECT("b", "2025-01-02", ""), TWO_ROWS(ESTIMATE(2, 1.0)));
    write_run("3", SUBJECT("c", "2025-01-03", ""), TWO_ROWS(ESTIMATE(1, 1)));
    ASSERT_EXITS(TEST_WARPMARK("report", test_path("runs"), "--out", test_path("page.html")), 0);
    ASSERT_CONTAINS(test_script("grep -F '<b>History:' page.html").output.data,
                    "at b. 1 more row rose there too.</li>\n<li class=\"\"><b>History:</b> a/b "
                    "lines=1, v, on card: estimate stepped 0.50x at c. 1 more row fell there too.");
}
END_TEST

START_TEST(bad_input_is_named) {
    write_run("1", "null", ESTIMATE(1, 1));
    ASSERT_CONTAINS(TEST_WARPMARK("history", test_path("runs")).errors.data,
                    "no commit is recorded in 1 run");
    ASSERT_CONTAINS(TEST_WARPMARK("history", test_path("runs"), "--metric", "atomic").errors.data,
                    "did you mean \"atomics\"");
    ASSERT_EXITS(TEST_WARPMARK("history", test_path("runs"), "--metric", "time"), 2);
    test_write("runs/2.json", "{\"results\": [{\"lines\": [1,\n2],\n\"lines");
    const wm_process_result run = TEST_WARPMARK("history", test_path("runs"));
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, "2.json:3:");
}
END_TEST

START_TEST(runs_and_both_sides_of_a_gate_record_the_users_commit) {
    const wm_process_result script = test_in_project(
        "git branch -m trunk; git rev-parse HEAD; formula 'a + a'; commit; git rev-parse HEAD\n"
        "git checkout -qb topic; formula '2.0f * a'; gate --base trunk~1 --keep ../kept >&2");
    ASSERT_EXITS(script, 0);
    const wm_subject base = test_load_results(test_path("kept/base/1.json"))->subject;
    const wm_subject now = test_load_results(test_path("kept/new/1.json"))->subject;
    ck_assert_str_eq(script.output.data, test_format("%s\n%s\n", base.commit, now.commit));
    ck_assert(!base.dirty && base.branch == NULL && base.depth == 1 && now.dirty && now.depth == 2);
    ck_assert_str_eq(now.branch, "topic");
    ck_assert_str_eq(now.title, "change");
}
END_TEST

TEST_SUITE(TEST(dates_order_runs_whatever_their_names_and_zones),
           TEST(ancestry_outranks_dates_and_a_new_model_is_no_step),
           TEST(a_commit_that_moves_many_rows_is_one_finding), TEST(bad_input_is_named),
           TEST(runs_and_both_sides_of_a_gate_record_the_users_commit));
