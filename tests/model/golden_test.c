/* The estimate's answers for a small kernel of each bound. */
#include "tests/support/runs.h"

/* An A100's figures, and the work of golden/bounds.cu. */
#define CLOCK 1.41e9
#define SM_CYCLES (108 * CLOCK)
#define THREADS (8192.0 * 256)
#define STEPS (THREADS * 64 * 8)

static const struct {
    const char *kernel;
    wm_bound bound;
    double least; /* seconds, from the source alone */
} kernels[] = {
    {"dram", WM_BOUND_DRAM, THREADS * 32 / 2039e9},
    {"l2", WM_BOUND_L2, THREADS *(16 * 4 + 4) / 5437e9},
    {"l1", WM_BOUND_L1, THREADS * 32 / SM_CYCLES},
    {"shared", WM_BOUND_SHARED, THREADS * 17 / SM_CYCLES},
    {"issue", WM_BOUND_ISSUE, STEPS * 4 / 128 / SM_CYCLES},
    {"fp32", WM_BOUND_FP32, STEPS / 64 / SM_CYCLES},
    {"fp64", WM_BOUND_FP64, STEPS / 32 / SM_CYCLES},
    {"integer", WM_BOUND_INT, STEPS * 2 / 64 / SM_CYCLES},
    {"special", WM_BOUND_SPECIAL, STEPS / 16 / SM_CYCLES},
    {"tensor", WM_BOUND_TENSOR, THREADS / 32 * 16 * 16 * 16 * 16 / 1024 / SM_CYCLES},
    {"atomics", WM_BOUND_ATOMICS, THREADS * 3.13 / CLOCK},
    {"latency", WM_BOUND_LATENCY, 64 * 552 / CLOCK},
    {"barriers", WM_BOUND_LATENCY, 1024 * (24 + 24) / CLOCK},
    {"copies", WM_BOUND_LATENCY, 64 * 552 / CLOCK},
    {"launch", WM_BOUND_LAUNCH, 2e-6},
};

/* This holds with any toolkit. The rest of each kernel adds less than a quarter. */
START_TEST(each_kernel_takes_about_what_its_bound_needs) {
    ASSERT_EXITS(TEST_RUN_CONFIG("tests/model/golden/bounds.json", "--device", "emu:a100"), 0);
    const wm_results *results = TEST_RESULTS();
    ck_assert_uint_eq(results->row_count, WM_COUNT(kernels));
    for (size_t i = 0; i < WM_COUNT(kernels); i++) {
        const wm_forecast *forecast = results->rows[i].forecast;
        ck_assert_ptr_nonnull(forecast);
        const double ratio = forecast->predicted.limits[kernels[i].bound] / kernels[i].least;
        ck_assert_msg(forecast->bound == kernels[i].bound && ratio > 0.999 && ratio < 1.25,
                      "%s: bound by %s, at %g of the least", kernels[i].kernel,
                      wm_bound_names[forecast->bound], ratio);
    }
}
END_TEST

START_TEST(the_working_is_as_it_was) {
    const char *const arguments[] = {"tests/model/golden/check.sh", test_built("warpmark"), NULL};
    wm_arena arena = {0};
    wm_process_result result;
    wm_error error;
    ASSERT_OK(wm_process_run(&arena, NULL, arguments, &result, &error));
    ASSERT_EXITS(result, 0);
    fputs(result.output.data, stdout);
    wm_arena_free(&arena);
}
END_TEST

TEST_SUITE(TEST(each_kernel_takes_about_what_its_bound_needs), TEST(the_working_is_as_it_was));
