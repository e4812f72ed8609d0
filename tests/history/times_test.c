/* `history` on timed rows, from result files to its JSON. */
#include "tests/support/runs.h"

typedef struct {
    char commit;
    double seconds;
    double reach;       /* of its rounds to either side, as a share */
    const char *driver; /* NULL for 550 */
    int steady_rows;    /* beside the first */
} timed_run;

static const char *timed_row(int number, double seconds, double reach) {
    const double low = seconds / (1 + reach);
    const double high = seconds * (1 + reach);
    return test_format("{'workload': 'a/b', 'params': {}, 'variant': 'v%d', 'device': 'd', "
                       "'status': 'ok', 'time': {'mode': 'cold', 'rounds': [[%.9g], [%.9g], "
                       "[%.9g], [%.9g], [%.9g], [%.9g]]}}",
                       number, low, seconds, high, low, seconds, high);
}

static void write_rows(size_t number, char commit, const char *driver, const char *rows) {
    wm_error error;
    ASSERT_OK(wm_folder_make(test_path("runs"), &error));
    test_write(test_format("runs/%02zu.json", number),
               test_quoted(test_format(
                   "{'format': 'warpmark-results', 'version': 1, 'run': {'subject': {'commit': "
                   "'%c', 'depth': %d}}, 'devices': [{'id': 'd', 'kind': 'cuda', 'name': 'card', "
                   "'driver': '%s'}], 'results': [%s]}",
                   commit, commit, driver == NULL ? "550" : driver, rows)));
}

static void write_run(size_t number, timed_run run) {
    const char *rows = timed_row(0, run.seconds, run.reach);
    for (int i = 1; i <= run.steady_rows; i++) {
        rows = test_format("%s, %s", rows, timed_row(i, 1, 0));
    }
    write_rows(number, run.commit, run.driver, rows);
}

static const json_t *first_trend(void) {
    const wm_process_result run = TEST_WARPMARK("history", test_path("runs"), "--json");
    ASSERT_EXITS(run, 0);
    return json_array_get(json_object_get(test_json(run.output.data), "results"), 0);
}

/* As in "step c-d 1.20;". */
static const char *changes(void) {
    const json_t *steps = json_object_get(first_trend(), "steps");
    const char *text = "";
    ck_assert(json_is_array(steps));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        text = test_format("%s%s %s-%s %.2f;", text, wm_json_text_at(step, "kind"),
                           wm_json_text_at(step, "since"), wm_json_text_at(step, "commit"),
                           wm_json_number_at(step, "ratio"));
    }
    return text;
}

static const struct {
    const char *commits; /* a letter for each run */
    double seconds[12];
    const char *changes;
    double reach;
    int steady_rows;
} histories[] = {
    /* Every move is past the threshold, and all are noise. */
    {"abcdefgh", {1, 1.1, 0.98, 1.12, 1.01, 1.09, 0.99, 1.11}, ""},
    /* A step is between the levels, not between the two runs beside it. */
    {"abcdefgh", {1.01, 1, 1, 0.99, 1.212, 1.2, 1.2, 1.188}, "step d-e 1.20;"},
    {"aaabbb", {2, 2, 2, 1, 1, 1}, "step a-b 0.50;"},
    {"abcde", {1, 1, 2, 2, 2}, ""},
    /* Two slow runs are a disturbance, and three a step. */
    {"abcdefghij", {1, 1, 1, 1, 2, 2, 1, 1, 1, 1}, ""},
    {"abcdefghij", {1, 1, 1, 1, 2, 2, 2, 1, 1, 1}, "step d-e 2.00;step g-h 0.50;"},
    /* Clear of the noise, and inside the threshold. */
    {"abcdef", {1, 1, 1, 1.04, 1.04, 1.04}, ""},
    /* A step of 10% counts only while the runs' own intervals are narrow beside it. */
    {"abcdefgh", {1, 1, 1, 1, 1.1, 1.1, 1.1, 1.1}, "step d-e 1.10;", 0.02},
    {"abcdefgh", {1, 1, 1, 1, 1.1, 1.1, 1.1, 1.1}, "", 0.08},
    /* Among many rows, noise would give one such step too often. */
    {"abcdefgh", {1, 1, 1, 1, 1.1, 1.1, 1.1, 1.1}, "", 0.02, 199},
    {"abcdefgh", {1, 1.01, 1.02, 1.03, 1.04, 1.05, 1.06, 1.07}, "drift a-h 1.07;"},
    {"abcdefgh", {1, 1.02, 1.04, 1.061, 1.082, 1.104, 1.126, 1.149}, "drift a-h 1.15;"}};

START_TEST(a_change_of_time_must_clear_its_noise) {
    for (size_t i = 0; histories[_i].commits[i] != '\0'; i++) {
        write_run(i, (timed_run){histories[_i].commits[i], histories[_i].seconds[i],
                                 histories[_i].reach, NULL, histories[_i].steady_rows});
    }
    ck_assert_str_eq(changes(), histories[_i].changes);
}
END_TEST

START_TEST(a_commits_point_is_the_median_of_its_runs) {
    static const timed_run runs[] = {{'a', 9}, {'b', 8}, {'a', 2}, {'b', 4}, {'a', 1}};
    for (size_t i = 0; i < WM_COUNT(runs); i++) {
        write_run(i, (timed_run){runs[i].commit, runs[i].seconds, 0.1});
    }
    const json_t *trend = first_trend();
    const json_t *points = json_object_get(trend, "points");
    ck_assert_str_eq(wm_json_text_at(trend, "metric"), "time");
    ck_assert_uint_eq(json_array_size(points), 2);
    ck_assert_double_eq(wm_json_number_at(json_array_get(points, 0), "value"), 2);
    ck_assert_double_eq(wm_json_number_at(json_array_get(points, 0), "runs"), 3);
    ck_assert_str_eq(wm_json_text_at(json_array_get(points, 0), "file"), "04.json");
    ck_assert_double_eq(wm_json_number_at(json_array_get(points, 1), "value"), 6);
    ASSERT_CONTAINS(TEST_WARPMARK("history", test_path("runs")).output.data,
                    "Not judged: 1 row with times from fewer than 6 runs.");
}
END_TEST

static const char *row_with(const char *status, const char *figures) {
    return test_format(
        "{'workload': 'a/b', 'params': {}, 'variant': 'v', 'device': 'd', 'status': '%s', %s}",
        status, figures);
}

static const char *counted(const char *status, int instructions) {
    return row_with(status, test_format("'counts': {'warp_instructions': %d}", instructions));
}

START_TEST(counts_step_between_medians_of_rows_that_are_ok) {
    static const int counts[] = {100, 300, 200, 500, 200, 400};
    for (size_t i = 0; i < WM_COUNT(counts); i++) {
        write_rows(i, i < 3 ? 'a' : 'c', NULL, counted("ok", counts[i]));
    }
    write_rows(6, 'b', NULL, counted("wrong", 900));
    write_rows(7, 'd', NULL, counted("ok", 420));
    ck_assert_str_eq(changes(), "step a-c 2.00;");
}
END_TEST

START_TEST(a_row_is_followed_by_what_its_latest_run_has) {
    write_rows(0, 'c', NULL,
               row_with("ok", "'estimate': {'seconds': 3, 'bound': 'dram', 'params': {}}"));
    write_rows(1, 'a', NULL, counted("ok", 100));
    write_rows(2, 'b', NULL, counted("ok", 200));
    const json_t *trend = first_trend();
    ck_assert_str_eq(wm_json_text_at(trend, "metric"), "estimate");
    ck_assert_uint_eq(json_array_size(json_object_get(trend, "points")), 1);
}
END_TEST

START_TEST(estimates_for_another_size_make_no_step) {
    for (int i = 0; i < 3; i++) {
        write_rows((size_t)i, (char)('a' + i), NULL,
                   row_with("ok", test_format("'estimate': {'seconds': %d, 'bound': 'dram', "
                                              "'params': {'size': %d}, 'model': 1}",
                                              1 + i, i == 0 ? 1 : 2)));
    }
    ck_assert_str_eq(changes(), "step b-c 1.50;");
}
END_TEST

START_TEST(a_step_names_the_driver_that_changed_with_it) {
    for (size_t i = 0; i < 6; i++) {
        write_run(i, (timed_run){(char)('a' + i), i < 3 ? 1 : 1.5, 0, i < 3 ? "550" : "560"});
    }
    ASSERT_CONTAINS(TEST_WARPMARK("history", test_path("runs")).output.data,
                    "time stepped 1.50x at d; the driver went from 550 to 560\n");
}
END_TEST

TEST_SUITE(TEST_LOOP(a_change_of_time_must_clear_its_noise, WM_COUNT(histories)),
           TEST(a_commits_point_is_the_median_of_its_runs),
           TEST(counts_step_between_medians_of_rows_that_are_ok),
           TEST(a_row_is_followed_by_what_its_latest_run_has),
           TEST(estimates_for_another_size_make_no_step),
           TEST(a_step_names_the_driver_that_changed_with_it));
