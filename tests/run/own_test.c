/* Users' own kernels, through the program. */
#include "tests/support/runs.h"

#include <stdlib.h>
#include <unistd.h>

#define LAUNCH(kernel) "'kernel': '" kernel "', 'grid': 1, 'block': 64, 'args': ['out', 'in']"
#define VARIANT(name, mistake) "{'name': '" name "', " LAUNCH("twice<" mistake ", {type}>") "}"

/* The source keeps one path, so that the tests share what nvcc has made of it. */
static const char *config_of(const char *type, const char *buffers, const char *variants) {
    char *source = realpath("tests/run/broken.cu", NULL);
    const char *element = strcmp(type, "float") == 0 ? "f32" : "i32";
    const char *usual = test_format("'in': {'type': '%s', 'count': 64, 'fill': 'iota'}, 'out': "
                                    "{'type': '%s', 'count': 64, 'role': 'out'}",
                                    element, element);
    const char *path = test_config(test_format(
        "{'timing': {'max_seconds': 0.01}, 'benchmarks': [{'workload': 'mine/test', 'source': "
        "'%s', 'params': {'type': '%s', 'k': 3}, 'buffers': {%s}, 'variants': [%s]}]}",
        source, type, buffers == NULL ? usual : buffers, variants));
    free(source);
    return path;
}

static const struct {
    const char *variant;
    wm_row_status status;
    const char *reason;
} mistakes[] = {
    {VARIANT("broken", "WRONG_VALUE"), WM_ROW_WRONG,
     "1 of 64 elements of \"out\" are wrong; the first, [9], is 19 and should be 18"},
    {VARIANT("broken", "UNWRITTEN"), WM_ROW_WRONG, "[9], was not written"},
    {VARIANT("broken", "NOT_A_NUMBER"), WM_ROW_WRONG, "[9], is NaN"},
    {VARIANT("broken", "OUT_OF_BOUNDS"), WM_ROW_FAULT, "past the end of \"in\" (256 bytes)"},
    {VARIANT("broken", "NO_BARRIER"), WM_ROW_FAULT, "shared \"cells\""},
    {VARIANT("broken", "NO_WAIT"), WM_ROW_FAULT, "before the wait for the asynchronous copy"},
};

START_TEST(a_broken_kernel_costs_its_row_and_exit_3) {
    const char *config = config_of("float", NULL,
                                   test_format("%s, %s, %s", VARIANT("right", "NONE"),
                                               mistakes[_i].variant, VARIANT("later", "NONE")));
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:h100"), 3);
    const wm_results *results = TEST_RESULTS();
    const wm_row *broken = test_result_row(results, "broken", NULL);
    ck_assert_int_eq(broken->status, mistakes[_i].status);
    ASSERT_CONTAINS(broken->reason, mistakes[_i].reason);
    ck_assert((broken->counts != NULL) == (broken->findings.count > 0) &&
              broken->time.round_count == 0);
    ck_assert_str_eq(test_result_row(results, "later", NULL)->checked_against, "baseline");
}
END_TEST

START_TEST(a_workload_may_have_hundreds_of_buffers_and_launches) {
    const char *buffers = "'in': {'type': 'f32', 'count': 64, 'fill': 'iota'}";
    const char *launches = "";
    for (int i = 0; i < 300; i++) {
        buffers = test_format("%s, 'b%d': {'type': 'f32', 'count': 64, 'role': 'out'}", buffers, i);
        launches = test_format(
            "%s%s{'kernel': 'twice<NONE, float>', 'grid': 1, 'block': 64, 'args': ['b%d', 'in']}",
            launches, i == 0 ? "" : ",", i);
    }
    const char *config =
        config_of("float", buffers, test_format("{'name': 'many', 'launches': [%s]}", launches));
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:h100"), 0);
    const wm_row *row = test_result_row(TEST_RESULTS(), "many", NULL);
    ck_assert_uint_eq(row->output_count, 300);
    ck_assert_uint_eq(row->counts->of[WM_COUNT_LAUNCHES], 300);
}
END_TEST

START_TEST(a_baseline_must_write_every_integer_too) {
    ASSERT_EXITS(
        TEST_RUN_CONFIG(
            config_of("int", NULL, VARIANT("first", "UNWRITTEN") "," VARIANT("second", "NONE")),
            "--device", "emu:h100"),
        3);
    ASSERT_CONTAINS(test_result_row(TEST_RESULTS(), "first", NULL)->reason,
                    "the first, [9], was not written");
    ck_assert_str_eq(test_result_row(TEST_RESULTS(), "second", NULL)->baseline, "second");
}
END_TEST

START_TEST(a_changed_input_is_restored_and_a_wrong_kernel_is_not_timed) {
    test_use_standin("");
    ASSERT_EXITS(
        TEST_RUN_CONFIG(config_of("float", NULL,
                                  VARIANT("spoils", "SPOILS_INPUT") "," VARIANT(
                                      "right", "NONE") "," VARIANT("broken", "WRONG_VALUE")),
                        "--device", "cuda:1"),
        3);
    const wm_results *results = TEST_RESULTS();
    ck_assert_double_eq(test_result_row(results, "right", NULL)->outputs[0].sum, 63 * 64);
    ck_assert_uint_ge(test_result_row(results, "right", NULL)->time.round_count, 10);
    ck_assert_uint_eq(test_result_row(results, "broken", NULL)->time.round_count, 0);
}
END_TEST

START_TEST(a_check_can_be_made_a_warning) {
    ASSERT_EXITS(TEST_RUN_CONFIG(config_of("float", NULL, VARIANT("loose", "NO_WAIT")), "--device",
                                 "emu:h100", "--tolerate", "async"),
                 0);
    const wm_row *row = test_result_row(TEST_RESULTS(), "loose", NULL);
    ck_assert(wm_row_has_flag(row, "tolerated_check"));
    ASSERT_CONTAINS(row->warnings[0], "before the wait");
}
END_TEST

START_TEST(structs_scalars_symbols_files_and_repeats_reach_the_kernel) {
    test_write_bytes("in-3.bin", (const float[]){2, 4}, 8);
    test_write_bytes("out.bin", (const float[]){-998, -997}, 8);
    test_write_bytes("total.bin", &(const double){11.5}, 8);
    const char *config = config_of(
        "float",
        "'in': {'type': 'f32', 'count': 2, 'fill': {'file': 'in-{k}.bin'}}, 'out': {'type': 'f32', "
        "'count': 2, 'role': 'out', 'expect': 'out.bin'}, 'sum': {'type': 'f64', 'count': 1, "
        "'role': 'inout', 'fill': 10, 'symbol': 'total', 'expect': 'total.bin'}",
        "{'name': 'all', 'repeat': 'k', 'launches': [{'kernel': 'apply', 'grid': 1, 'block': 2, "
        "'args': ['out', [{'f32': 0.5}, {'i64': '-1000 - k'}, {'ptr': 'in'}], 0.25, 'k + 1']}]}");
    test_use_standin("");
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:t4,cuda:0"), 0);
    ck_assert_str_eq(test_result_row(TEST_RESULTS(), "all", "cuda:0")->checked_against, "file");
    ck_assert_uint_eq(
        test_result_row(TEST_RESULTS(), "all", "emu:t4")->counts->of[WM_COUNT_LAUNCHES], 3);
}
END_TEST

START_TEST(a_variant_can_go_through_the_scratchpad_pass) {
    ASSERT_EXITS(TEST_RUN_CONFIG(config_of("float", NULL,
                                           "{'name': 'plain', " LAUNCH(
                                               "two_phases") "}, {'name': 'packed', 'scratchpad': "
                                                             "'packed', " LAUNCH("two_phases") "}"),
                                 "--device", "emu:t4"),
                 0);
    const wm_resources before = test_result_row(TEST_RESULTS(), "plain", NULL)->resources;
    const wm_resources after = test_result_row(TEST_RESULTS(), "packed", NULL)->resources;
    ck_assert(before.shared_bytes == 24576 && after.shared_bytes == 16384 &&
              before.blocks_per_sm == 2 && after.blocks_per_sm == 4);
}
END_TEST

static const char *const refusals[][2] = {
    {"'kernel': 'two_phases', 'grid': 1, 'block': 64, 'args': ['out']",
     "the kernel is   two_phases(float*, float*)\n  the launch is   two_phases(f32* out)"},
    {"'kernel': 'two_phases', 'grid': 1, 'block': 64, 'args': ['out', 'k']",
     "args[1]: expected a buffer's name"},
    {"'kernel': 'apply', 'grid': 1, 'block': 1, 'args': ['out', [{'f32': 1}], 1, 1]",
     "the fields take 4 bytes, and the struct has 24"},
    {"'kernel': 'apply', 'grid': 1, 'block': 1, 'args': ['out', [{'f32': 1}, {'i64': 1}, {'ptr': "
     "null}], 1, 40000]",
     "i16 does not hold 40000"},
    {"'kernel': 'two_phases', 'grid': 'k/4', 'block': 64, 'args': ['out', 'in']",
     "grid: expected a whole number from 1"},
    {"'kernel': 'two_phases', 'grid': 1, 'block': [64, 64], 'args': ['out', 'in']",
     "1 to 1024 threads"},
    {LAUNCH("two_fases"), "has no kernel \"two_fases\"; did you mean \"two_phases\"?"},
    {LAUNCH("two_phases") ", 'gird': 1", "did you mean \"grid\"?"},
    {LAUNCH("two_phases") ", 'defines': {'total': 1}", "broken.cu("},
};

START_TEST(a_bad_launch_is_refused_before_anything_runs) {
    const wm_process_result run = TEST_RUN_CONFIG(
        config_of("float", NULL, test_format("{'name': 'bad', %s}", refusals[_i][0])), "--device",
        "emu:t4");
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, "config.json: benchmarks[0]");
    ASSERT_CONTAINS(run.errors.data, refusals[_i][1]);
    ck_assert_int_ne(access(test_path("out.json"), F_OK), 0);
}
END_TEST

START_TEST(a_changed_header_is_compiled_again_and_paths_stay_text) {
    wm_error error;
    ASSERT_OK(wm_folder_make(test_path("a b é $(touch owned)"), &error));
    test_write("a b é $(touch owned)/set.cu",
               "\xEF\xBB\xBF#include \"value.h\"\r\n__global__ void set(float *out) { *out = "
               "VALUE; }\r\nint main() {}\r\n");
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'mine/set', 'source': 'a b é $(touch owned)/set.cu', "
        "'buffers': {'out': {'type': 'f32', 'count': 1, 'role': 'out'}}, 'variants': [{'name': "
        "'set', 'kernel': 'set', 'grid': 1, 'block': 1, 'args': ['out']}]}]}");
    setenv("WARPMARK_CACHE", test_path("cache"), 1);
    const char *entries[3];
    for (int pass = 0; pass < 3; pass++) {
        test_write("a b é $(touch owned)/value.h",
                   pass < 2 ? "#define VALUE 1\n" : "#define VALUE 2\n");
        ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:t4"), 0);
        ck_assert_double_eq(test_result_row(TEST_RESULTS(), "set", NULL)->outputs[0].sum,
                            pass < 2 ? 1 : 2);
        entries[pass] = TEST_SPAWN("ls", "-i", test_path("cache")).output.data;
    }
    ck_assert_str_eq(entries[0], entries[1]);
    ck_assert_int_ne(access(test_path("owned"), F_OK), 0);
}
END_TEST

static const char *const examples[][3] = {{"transpose", "naive", "transpose.cu:9 "},
                                          {"convolution", "direct", "convolution.cu:2"},
                                          {"reduction", "atomic", "reduction.cu:6 "}};

START_TEST(the_examples_verify_and_name_their_worst_line) {
    ASSERT_EXITS(TEST_RUN_CONFIG(test_format("configs/examples/%s.json", examples[_i][0]),
                                 "--device", "emu:h100"),
                 0);
    const char *table = strstr(TEST_WARPMARK("show", "--lines", test_path("out.json")).output.data,
                               examples[_i][1]);
    const char *first = strstr(table, " text\n") + strlen(" text\n");
    ASSERT_CONTAINS(test_format("%.30s", first), examples[_i][2]);
}
END_TEST

TEST_SUITE(TEST_LOOP(a_broken_kernel_costs_its_row_and_exit_3, WM_COUNT(mistakes)),
           TEST(a_baseline_must_write_every_integer_too),
           TEST(a_workload_may_have_hundreds_of_buffers_and_launches),
           TEST(a_changed_input_is_restored_and_a_wrong_kernel_is_not_timed),
           TEST(a_check_can_be_made_a_warning),
           TEST(structs_scalars_symbols_files_and_repeats_reach_the_kernel),
           TEST(a_variant_can_go_through_the_scratchpad_pass),
           TEST_LOOP(a_bad_launch_is_refused_before_anything_runs, WM_COUNT(refusals)),
           TEST(a_changed_header_is_compiled_again_and_paths_stay_text),
           TEST_LOOP(the_examples_verify_and_name_their_worst_line, WM_COUNT(examples)));
