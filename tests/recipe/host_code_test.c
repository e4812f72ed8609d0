/* Configs that say what host code says, and tuning. */
#include "tests/support/runs.h"

#include <stdlib.h>

static const char *config_of(const char *members) {
    char *source = realpath("tests/recipe/host.cu", NULL);
    const char *path = test_config(test_format(
        "{'benchmarks': [{'workload': 't/host', 'source': '%s', %s}]}", source, members));
    free(source);
    return path;
}

#define RUN(members, ...) TEST_RUN_CONFIG(config_of(members), "--device", "emu:h100", __VA_ARGS__)

static const wm_row *row(const char *variant) {
    return test_result_row(TEST_RESULTS(), variant, NULL);
}

#define MEAN                                                                                       \
    "'params': {'n': 300, 'rows': 5}, 'let': {'blocks': 'ceil_div(n, threads)', 'all': 'n*rows'}," \
    "'flops': '2*all', 'buffers': {'in': {'type': 'f32', 'count': 'all', 'fill': 'normal'},"       \
    "'sums': {'type': 'f32', 'count': 'n', 'role': 'out'}},"                                       \
    "'reference': {'call': 'mean_of_rows', 'args': ['sums', 'in', 'rows', 'n']}, "
#define STEPS(loop)                                                                                \
    "'launches': [{'clear': 'sums'}, {'for': 'i', " loop ", 'let': {'at': 'i*n'}, 'launches': ["   \
    "{'kernel': 'add_step', 'grid': 'blocks', 'block': 'threads',"                                 \
    "'args': ['sums', 'in + at', '1.0/rows', 'n']}]}]"

START_TEST(loops_offsets_and_lets_are_checked_against_a_host_function) {
    ASSERT_EXITS(
        RUN(MEAN "'variants': [{'name': 'short', 'let': {'threads': 64}, " STEPS(
                "'from': 1, 'to': 'rows'") "},"
                                           "{'name': 'up', 'let': {'threads': 'min(sm_count, "
                                           "999)'}, " STEPS(
                                               "'to': 'rows'") "},"
                                                               "{'name': 'down', 'let': "
                                                               "{'threads': '1 << 5'}, " STEPS(
                                                                   "'from': 'rows - 1', 'to': -1, "
                                                                   "'step': -1") "}]",
            NULL),
        3);
    ck_assert_int_eq(row("short")->status, WM_ROW_WRONG);
    ck_assert_int_eq(row("down")->status, WM_ROW_OK);
    const wm_row *up = row("up");
    ck_assert_str_eq(up->checked_against, "reference");
    ck_assert_uint_eq(up->counts->of[WM_COUNT_LAUNCHES], 5);
    ck_assert_uint_eq(up->warning_count, 0);
    /* 132 threads make three blocks, which have 5, 5 and 2 warps at work. */
    ck_assert_uint_eq(up->counts->of[WM_COUNT_GLOBAL_STORE_REQUESTS], 60);
    ck_assert_double_eq_tol(wm_row_metric(up, "flops_per_instruction") *
                                (double)up->counts->of[WM_COUNT_THREAD_INSTRUCTIONS],
                            3000, 1e-6);
}
END_TEST

#define REVERSE(order, how)                                                                        \
    "'buffers': {'in': {'type': 'i32', 'count': 64, 'fill': 'random'},"                            \
    "'out': {'type': 'i32', 'count': 64, 'role': 'out', 'order': '" order "'}},"                   \
    "'reference': {'call': 'copy', 'args': ['out', 'in', 64, " how "]}, 'variants': ["             \
    "{'name': 'same', 'kernel': 'reverse', 'grid': 1, 'block': 64, 'args': ['out', 'in', 0]},"     \
    "{'name': 'more', 'kernel': 'reverse', 'grid': 1, 'block': 64, 'args': ['out', 'in', 1]}]"

START_TEST(any_order_compares_the_values_alone_and_a_reference_may_fail) {
    ASSERT_EXITS(RUN(REVERSE("any", "0"), NULL), 3);
    ck_assert_int_eq(row("same")->status, WM_ROW_OK);
    ck_assert_int_eq(row("more")->status, WM_ROW_WRONG);
    ASSERT_EXITS(RUN(REVERSE("fixed", "0"), "--variants=same"), 3);
    ASSERT_EXITS(RUN(REVERSE("any", "1"), NULL), 3);
    ASSERT_CONTAINS(row("same")->reason,
                    "the reference copy: it calls _Z17written_elsewherev, which");
    ASSERT_EXITS(RUN(REVERSE("any", "2"), NULL), 3);
    ASSERT_CONTAINS(row("same")->reason, "signal 6");
}
END_TEST

#define TUNED(space) MEAN "'variants': [{'name': 'v', " space ", " STEPS("'to': 'rows'") "}]"
#define SPACE                                                                                      \
    "'tune': {'threads': [1, 7, 100, 2000], 'spare': [0, 1]},"                                     \
    "'where': '(n % threads == 0 || threads > 1024) && !(spare && threads != 100)'"

START_TEST(points_are_rows_of_one_case_and_are_ranked) {
    const wm_process_result result = RUN(TUNED(SPACE), "--set", "n=30000");
    ASSERT_EXITS(result, 0);
    ck_assert_uint_eq(TEST_RESULTS()->row_count, 4);
    ck_assert_str_eq(row("v[threads=100,spare=1]")->checked_against, "reference");
    ck_assert_int_eq(row("v[threads=2000,spare=0]")->status, WM_ROW_SKIPPED);
    ASSERT_CONTAINS(row("v[threads=2000,spare=0]")->reason, "the block (2000,1,1) is outside");
    ck_assert_double_lt(wm_row_rank(row("v[threads=100,spare=0]")),
                        wm_row_rank(row("v[threads=1,spare=0]")));
    ck_assert(strstr(result.output.data, "v[threads=100,") <
              strstr(result.output.data, "v[threads=1,"));
    ASSERT_EXITS(RUN(TUNED(SPACE), "--variants", "v[threads=1,spare=0]"), 0);
    ASSERT_EXITS(TEST_WARPMARK("run", test_path("out.json"), "--out", test_path("again.json")), 0);
    ck_assert_uint_eq(test_load_results(test_path("again.json"))->row_count, 1);
}
END_TEST

START_TEST(the_gate_compares_best_with_best) {
    const char *const names[] = {"base.json", "new.json"};
    const char *const spaces[] = {TUNED("'tune': {'threads': [1, 100]}"),
                                  TUNED("'tune': {'threads': [1]}")};
    for (size_t i = 0; i < 2; i++) {
        ASSERT_EXITS(TEST_WARPMARK("run", config_of(spaces[i]), "--device", "emu:h100", "--set",
                                   "n=30000", "--out", test_path(names[i])),
                     0);
    }
    const wm_process_result result =
        TEST_WARPMARK("compare", "--allow-missing", test_path(names[0]), test_path(names[1]));
    ASSERT_EXITS(result, 1);
    ASSERT_CONTAINS(result.output.data, "the best point was v[threads=100], and is v[threads=1]");
}
END_TEST

#define WITH(threads, loop)                                                                        \
    MEAN "'variants': [{'name': 'v', 'let': {" threads "}, " STEPS(loop) "}]"

static const char *const mistakes[][2] = {
    {WITH("'threads': 32", "'to': 'rows + 2'"), "with i=6: launches[0]: the launch does not match"},
    {WITH("'threads': 32", "'to': 5, 'step': 0"), "step: expected a whole number other than 0"},
    {WITH("'threads': 32", "'to': 1e15"), "more than the limit of 100000 launches"},
    {WITH("'threads': 32", "'from': 0"), "to: expected a number"},
    {WITH("'threads': 'blocks'", "'to': 5"), "it depends on itself"},
    {WITH("'thread': 32", "'to': 5"), "let.blocks: in \"ceil_div(n, threads)\": unknown parameter"},
    {WITH("'threads': '3 +'", "'to': 5"), "let.threads: expected a number"},
    {TUNED("'tune': {'threads': [2000, 3000]}"), "(v[threads=2000]): launches[1]"},
    {TUNED("'tune': {'threads': []}"), "tune: threads: expected a list of at least one value"},
    {TUNED("'tune': {'threads': [32, 32]}"), "also named \"v[threads=32]\""},
    {TUNED("'tune': {'threads': [32]}, 'where': 'threads > 32'"), "rules out every point"},
    {TUNED("'tune': {'threads': [32]}, 'where': 'n < 3'"), "rules out every variant"},
};

START_TEST(a_mistake_is_refused_with_its_place) {
    const wm_process_result result = RUN(mistakes[_i][0], NULL);
    ASSERT_EXITS(result, 2);
    ASSERT_CONTAINS(result.errors.data, mistakes[_i][1]);
}
END_TEST

START_TEST(init_drafts_a_config_that_runs) {
    char *source = realpath("tests/recipe/host.cu", NULL);
    const wm_process_result result = TEST_WARPMARK("init", source);
    free(source);
    ASSERT_EXITS(result, 0);
    const json_t *list = json_object_get(test_json(result.output.data), "benchmarks");
    ck_assert_uint_eq(json_array_size(list), 3);
    const json_t *buffers = json_object_get(json_array_get(list, 1), "buffers");
    ck_assert_str_eq(wm_json_text_at(json_object_get(buffers, "in"), "type"), "u32");
    ck_assert_str_eq(wm_json_text_at(json_object_get(buffers, "in"), "role"), "in");
    ck_assert_str_eq(wm_json_text_at(json_object_get(buffers, "out"), "role"), "inout");
    ASSERT_CONTAINS(result.output.data, "\"kernel\": \"twice<float, 32>\"");
    ASSERT_CONTAINS(result.output.data, "Fill in: ");
    ASSERT_EXITS(
        TEST_RUN_CONFIG(test_write("first.json", result.output.data), "--device", "emu:h100"), 0);
    ck_assert_uint_eq(TEST_RESULTS()->row_count, 3);
}
END_TEST

TEST_SUITE(TEST(loops_offsets_and_lets_are_checked_against_a_host_function),
           TEST(any_order_compares_the_values_alone_and_a_reference_may_fail),
           TEST(points_are_rows_of_one_case_and_are_ranked), TEST(the_gate_compares_best_with_best),
           TEST_LOOP(a_mistake_is_refused_with_its_place, WM_COUNT(mistakes)),
           TEST(init_drafts_a_config_that_runs));
