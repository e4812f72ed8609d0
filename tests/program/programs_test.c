/* Whole programs, each of which checks itself. */
#include "tests/support/runs.h"

#include <stdlib.h>

#define RUN(device, ...)                                                                           \
    TEST_WARPMARK("run", "--device", device, "--out", test_path("out.json"), __VA_ARGS__)
#define MISBEHAVE(...) RUN("emu:h100", "tests/program/manners.cu", __VA_ARGS__)

static const wm_row *only_row(void) {
    return test_result_row(TEST_RESULTS(), "program", NULL);
}

static const struct {
    const char *words[4];
    const char *kernel;
    uint64_t launches;
    const char *warning; /* the first on the emulator */
} programs[] = {
    {{"tests/program/search.cu", "--tolerate=global-race@expand", "--", "1000"},
     "expand",
     15,
     "global-race: expand (search.cu:15)"},
    {{"tests/program/lu.cu"}, "interior", 3, "empty-grid"},
    {{"tests/program/several/main.c", "tests/program/several/data.cpp",
      "tests/program/several/count.cu"},
     "count",
     1},
    {{"tests/program/streams.cu", "--nvcc=--default-stream=per-thread"}, "raise<3>", 1},
    {{"tests/program/managed.cu"}, "double_and_add", 2},
    {{"tests/program/stencil.cu"}, "flow", 5},
    {{"tests/program/cooperative.cu"}, "sum_of_blocks", 1, "refused-launch"},
    {{"tests/program/manners.cu", "--tolerate=refused-copy"}, "greet", 1, "refused-copy"},
    {{"tests/program/textures.cu"}, "sample", 14},
    {{"tests/program/volumes.cu"}, "sample_volume", 4},
    {{"tests/program/graphs.cu"}, "add", 20},
    {{"tests/program/driver.cu", "--nvcc=-lcuda -lnvrtc"}, "scale", 5},
    {{"tests/program/settings.cu"}, "allocate", 1},
    {{"tests/program/sort.cu"}, "DeviceRadixSortOnesweepKernel<...>", 4},
};

static const wm_part *run_program(size_t index, const char *device) {
    const char *const *words = programs[index].words;
    ASSERT_EXITS(RUN(device, words[0], words[1], words[2], words[3]), 0);
    const wm_row *row = only_row();
    ck_assert_msg(row->status == WM_ROW_OK, "%s", row->reason);
    ck_assert_str_eq(row->checked_against, "program");
    ck_assert_ptr_null(row->weakness);
    const char *warning = row->warning_count > 0 ? row->warnings[0] : "";
    if (programs[index].warning == NULL) {
        ck_assert_msg(row->warning_count == (strstr(warning, "leak: ") == warning), "%s", warning);
    } else if (row->counts != NULL) {
        ASSERT_CONTAINS(warning, programs[index].warning);
    }
    const wm_part *part = wm_row_part(row, programs[index].kernel);
    ck_assert_ptr_nonnull(part);
    ck_assert_uint_eq(part->launches->count, programs[index].launches);
    return part;
}

START_TEST(a_program_passes_its_own_check_on_the_emulator_and_through_the_driver) {
    const wm_part *part = run_program((size_t)_i, "emu:h100");
    ck_assert_uint_eq(part->counts->of[WM_COUNT_LAUNCHES], programs[_i].launches);
    ck_assert_double_gt(part->forecast->predicted.seconds, 0);
    ck_assert_double_eq_tol(
        part->launches->share,
        part->forecast->predicted.seconds / only_row()->forecast->predicted.seconds, 1e-4);
    test_use_standin("");
    ck_assert_double_gt(run_program((size_t)_i, "cuda:1")->seconds.value, 0);
}
END_TEST

/* The stand-in's exact clock gives each launch 2 us. Of the ten, diagonal has four. */
START_TEST(a_gpu_s_time_is_the_sum_of_its_launches) {
    test_use_standin("exact");
    ASSERT_EXITS(RUN("cuda:1", "tests/program/lu.cu"), 0);
    ck_assert_double_eq_tol(wm_row_seconds(only_row()), 10 * 2e-6, 1e-8);
    ck_assert_double_eq_tol(wm_row_part(only_row(), "diagonal")->launches->share, 0.4, 1e-3);
    ck_assert_double_eq_tol(wm_row_part(only_row(), "perimeter")->launches->share, 0.3, 1e-3);
    ck_assert(wm_row_part(only_row(), "perimeter")->launches->varied);
    test_use_standin("sticky=_Z8interiorPf");
    ASSERT_EXITS(RUN("cuda:1", "tests/program/lu.cu"), 3);
    ASSERT_CONTAINS(only_row()->reason, "interior: ");
}
END_TEST

START_TEST(a_program_sees_its_card_and_its_arguments_and_prints_apart) {
    const wm_process_result result =
        RUN("emu:h100", "tests/program/search.cu", "--tolerate=global-race");
    ASSERT_CONTAINS(result.output.data,
                    "| h100 has 132 SMs, overlap 1 and a clock 1\n  | levels: ");
    ck_assert_ptr_null(strstr(test_read(test_path("out.json")).data, "levels"));
    ck_assert_ptr_null(strstr(result.errors.data, "levels"));
    ASSERT_CONTAINS(MISBEHAVE("--", "echo", "{n} {{$(x)", "").output.data, "| [{n} {{$(x)][]\n");
    ASSERT_CONTAINS(MISBEHAVE("--").output.data, "| starting\n  | hello from thread 1\n");
}
END_TEST

static const struct {
    const char *word;
    int code;
    wm_row_status status;
    const char *reason;
} failures[] = {
    {"fail", 3, WM_ROW_WRONG, "exited with status 7"},
    {"crash", 3, WM_ROW_FAULT, "crashed: signal 6"},
    {"hang", 3, WM_ROW_FAULT, "timeout: the program hung"},
    {"flood", 3, WM_ROW_FAULT, "printed more than the limit of 64 MiB"},
    {"overrun", 3, WM_ROW_FAULT, "spread (manners.cu:11): block (0,0,0) thread (31,0,0) writes"},
    {"refused", 3, WM_ROW_FAULT, "a launch of spread was refused: the block (2048,1,1)"},
    {"library", 4, WM_ROW_SKIPPED, "uses cusparseCreate, which"},
};

START_TEST(a_failure_costs_one_row_and_shows_what_was_printed) {
    const bool hangs = strcmp(failures[_i].word, "hang") == 0;
    const wm_process_result result =
        MISBEHAVE("--timeout", hangs ? "2" : "60", "--", failures[_i].word);
    ASSERT_EXITS(result, failures[_i].code);
    ck_assert_int_eq(only_row()->status, failures[_i].status);
    ASSERT_CONTAINS(only_row()->reason, failures[_i].reason);
    ASSERT_CONTAINS(result.output.data,
                    strcmp(failures[_i].word, "flood") == 0 ? "| xxx" : "| starting");
    ck_assert_int_eq(only_row()->counts != NULL, hangs);
}
END_TEST

START_TEST(many_launches_and_reads_leave_a_short_row) {
    ASSERT_EXITS(MISBEHAVE("--", "repeat", "5000"), 0);
    ck_assert_uint_eq(only_row()->part_count, 2);
    ck_assert_uint_eq(only_row()->parts->launches->count, 5000);
    ck_assert_str_eq(only_row()->parts[1].name, WM_TRANSFERS_PART);
    ck_assert_uint_eq(only_row()->output_count, 2);
    ck_assert_ptr_null(only_row()->weakness);
}
END_TEST

START_TEST(a_new_refusal_fails_a_comparison_though_the_program_goes_on) {
    const char *const names[] = {"base.json", "new.json"};
    for (size_t i = 0; i < 2; i++) {
        const char *config =
            test_config(test_format("{'benchmarks': [{'workload': 'app', 'program': {'sources': "
                                    "['%s/tests/program/manners.cu'],"
                                    "'args': ['shrug', %d]}}]}",
                                    getenv("PWD"), i == 0 ? 32 : 512));
        ASSERT_EXITS(TEST_WARPMARK("run", config, "--out", test_path(names[i])), 0);
    }
    ck_assert_uint_eq(test_load_results(test_path(names[1]))->row_count, 1);
    const wm_process_result result =
        TEST_WARPMARK("compare", test_path(names[0]), test_path(names[1]));
    ASSERT_EXITS(result, 3);
    ASSERT_CONTAINS(result.output.data, "spread was refused: its launch bounds allow 256 threads");
}
END_TEST

START_TEST(old_sources_build_with_their_makefile_s_flags_and_keep_their_habits) {
    const wm_process_result refused =
        RUN("emu:h100", "tests/program/old/launcher.cu", "--nvcc=-DN=1024");
    ASSERT_EXITS(refused, 2);
    ASSERT_CONTAINS(refused.errors.data, "try --nvcc -std=c++14");
    const wm_process_result result =
        RUN("emu:h100", "tests/program/old/main.c", "tests/program/old/launcher.cu",
            "--nvcc=-DN=1024 -arch sm_13  -lcutil -std=c++14 -Xcompiler=-fgnu89-inline",
            "--nvcc=-gencode", "--nvcc=arch=compute_75,code=sm_75");
    ASSERT_EXITS(result, 3);
    ASSERT_CONTAINS(result.output.data, "| first second: 1000000000\n");
    const wm_row *row = only_row();
    ck_assert_ptr_nonnull(row->forecast);
    ck_assert_uint_eq(row->findings.count, 3);
    ASSERT_CONTAINS(row->findings.items[0].message, "add_rows");
    ASSERT_CONTAINS(row->findings.items[1].message, "differences (kernels.cu:");
    ASSERT_CONTAINS(row->findings.items[2].message, "after differences, a copy of 8192 bytes");
}
END_TEST

START_TEST(what_cannot_be_built_is_refused_by_name) {
    ASSERT_CONTAINS(RUN("emu:h100", test_write("old.cu", "texture<float, 2> image;\n")).errors.data,
                    "old.cu uses texture references");
    const wm_process_result result = RUN("emu:h100", "tests/program/several/count.cu");
    ASSERT_EXITS(result, 2);
    ASSERT_CONTAINS(result.errors.data, "count.cu has no main");
    ASSERT_CONTAINS(RUN("emu:h100", "tests/program/lu.cu", "12").errors.data,
                    "arguments follow --");
}
END_TEST

START_TEST(locality_takes_its_launches_from_a_run) {
    const wm_process_result result =
        TEST_WARPMARK("locality", "tests/program/search.cu", "--", "1000");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.output.data, "expand: 15 launches, grid 8x1x1, block 128x1x1");
    ASSERT_CONTAINS(result.output.data, "allocation3");
    ck_assert_ptr_null(strstr(result.output.data, "levels"));
}
END_TEST

/* It always exits 0. Its arguments are a grid, and an error to add. */
static const char quiet[] =
    "#include <stdlib.h>\n"
    "__global__ void fill(float *x) { x[threadIdx.x] = threadIdx.x + 1; }\n"
    "__global__ void scale(float *x, float off) { x[blockIdx.x * 64 + threadIdx.x] *= 2 + off; }\n"
    "int main(int, char **words) { float *x, host[256]; cudaMalloc(&x, sizeof host);\n"
    "fill<<<1, 256>>>(x); scale<<<atoi(words[1]), 64>>>(x, atof(words[2]));\n"
    "cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost); }\n";

START_TEST(variants_and_the_gate_compare_what_is_copied_back) {
    test_write("app.cu", quiet);
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'app', 'params': {'grid': 4},"
        "'program': {'sources': ['app.cu'], 'args': ['{grid}', 0]}, 'variants': [{'name': 'first'},"
        "{'name': 'rounded', 'args': [4, 1e-6]}, {'name': 'short', 'args': [3, 0]},"
        "{'name': 'loose', 'program': {'args': [4, 0.01], 'rtol': 0.01}},"
        "{'name': 'off', 'args': [4, 0.01]}]}]}");
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:h100"), 3);
    const wm_results *results = TEST_RESULTS();
    ASSERT_CONTAINS(test_result_row(results, "rounded", NULL)->checked,
                    "1 of 1 outputs against first");
    ck_assert_int_eq(test_result_row(results, "loose", NULL)->status, WM_ROW_OK);
    ck_assert_int_eq(test_result_row(results, "off", NULL)->status, WM_ROW_WRONG);
    ASSERT_CONTAINS(test_result_row(results, "short", NULL)->reason,
                    "after scale as \"f32[256]\" differs from the baseline's: 64 of 256 elements");
    const wm_process_result gated = test_script(
        "export GIT_CONFIG_GLOBAL=/dev/null; git init -q; git add app.cu config.json\n"
        "git -c user.name=test -c user.email=test@example.invalid commit -qm first\n"
        "gate() { \"$W\" gate --base HEAD --device emu:h100 \"$@\" || echo \"exit $?\"; }\n"
        "sed -i 's/atoi(words.1.)/3/' app.cu; gate app.cu -- 4 0\n"
        "git checkout -q app.cu; sed -i 's/2 + off/3 + off/' app.cu\n"
        "gate config.json --variants first\n"
        "git checkout -q app.cu; sed -i 's/, x, sizeof host/, x, 512/' app.cu; gate app.cu -- 4 "
        "0\n");
    const char *second = strstr(gated.output.data, "exit 3");
    ck_assert_msg(second != NULL, "%s%s", gated.output.data, gated.errors.data);
    ASSERT_CONTAINS(gated.output.data, "scale was launched as <<<4, 64>>>, and is as <<<3, 64>>>");
    ASSERT_CONTAINS(second + 1, "the code of scale changed");
    ASSERT_CONTAINS(second + 1, "exit 3");
    ASSERT_CONTAINS(second + 1, "it was 256 of f32, and is 128 of f32");
    ck_assert_ptr_null(strstr(gated.output.data, "fill"));
}
END_TEST

START_TEST(an_output_whose_kernel_is_dropped_is_still_compared) {
    test_write(
        "app.cu",
        "__global__ void first(int *x) { *x = 1; }\n__global__ void second(float *y) { *y = 2; }\n"
        "int main(int count, char **) { int *x, a; float *y, b; cudaMalloc(&x, 4); cudaMalloc(&y, "
        "4);\n"
        "cudaMemset(y, 0, 4); first<<<1, 1>>>(x); if (count == 1) second<<<1, 1>>>(y);\n"
        "cudaMemcpy(&a, x, 4, cudaMemcpyDeviceToHost); cudaMemcpy(&b, y, 4, "
        "cudaMemcpyDeviceToHost); }\n");
    const char *config =
        test_config("{'benchmarks': [{'workload': 'app', 'program': {'sources': ['app.cu']},"
                    "'variants': [{'name': 'whole'}, {'name': 'dropped', 'args': ['x']}]}]}");
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:h100"), 3);
    ASSERT_CONTAINS(test_result_row(TEST_RESULTS(), "dropped", NULL)->reason, "is 0");
    const wm_process_result gated =
        test_script("export GIT_CONFIG_GLOBAL=/dev/null; git init -q; git add app.cu\n"
                    "git -c user.name=test -c user.email=test@example.invalid commit -qm first\n"
                    "sed -i 's/count == 1/count == 2/' app.cu; \"$W\" gate --base HEAD --device "
                    "emu:h100 app.cu\n");
    ASSERT_EXITS(gated, 3);
    ASSERT_CONTAINS(gated.output.data, "is 0 and was 2");
}
END_TEST

START_TEST(a_gate_s_base_has_its_own_headers_and_today_s_data) {
    test_write("app.cu",
               "#include <stdio.h>\n#include <added.h>\n"
               "__global__ void shift(int *x) { *x = x[1] + ADDED; }\n"
               "int main() { int *x, y; cudaMalloc(&x, 4); shift<<<1, 1>>>(x);\n"
               "cudaMemcpy(&y, x, 4, cudaMemcpyDeviceToHost); return !fopen(\"data\", \"r\"); }\n");
    test_config("{'benchmarks': [{'workload': 'app', 'program': {'sources': ['app.cu']},"
                "'nvcc_flags': ['-Icommon']}]}");
    const wm_process_result gated =
        test_script("export GIT_CONFIG_GLOBAL=/dev/null; git init -q; mkdir common\n"
                    "echo '#define ADDED 1' >common/added.h; git add app.cu config.json common\n"
                    "git -c user.name=test -c user.email=test@example.invalid commit -qm first\n"
                    "touch data; sed -i s/1/2/ common/added.h\n"
                    "for what in config.json 'app.cu --nvcc=-Icommon'; do\n"
                    "\"$W\" gate --base HEAD --device emu:h100 --tolerate stray-read $what 2>&1 |\n"
                    "grep -c 'is 2 and was 1' || true; done\n");
    ck_assert_str_eq(gated.output.data, "1\n1\n");
}
END_TEST

TEST_SUITE(TEST_LOOP(a_program_passes_its_own_check_on_the_emulator_and_through_the_driver,
                     WM_COUNT(programs)),
           TEST(a_gpu_s_time_is_the_sum_of_its_launches),
           TEST(a_program_sees_its_card_and_its_arguments_and_prints_apart),
           TEST_LOOP(a_failure_costs_one_row_and_shows_what_was_printed, WM_COUNT(failures)),
           TEST(many_launches_and_reads_leave_a_short_row),
           TEST(a_new_refusal_fails_a_comparison_though_the_program_goes_on),
           TEST(old_sources_build_with_their_makefile_s_flags_and_keep_their_habits),
           TEST(what_cannot_be_built_is_refused_by_name),
           TEST(locality_takes_its_launches_from_a_run),
           TEST(an_output_whose_kernel_is_dropped_is_still_compared),
           TEST(a_gate_s_base_has_its_own_headers_and_today_s_data),
           TEST(variants_and_the_gate_compare_what_is_copied_back));
