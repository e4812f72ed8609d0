/* The cuda device, end to end against the stand-in driver. */
#include "device/cuda/driver.h"
#include "tests/support/runs.h"

#include <math.h>
#include <stdlib.h>

#if __has_include(<nvml.h>)
#define HAS_NVML true
#else
#define HAS_NVML false
#endif

#define TRANSPOSE "{'workload': 'coalescing/transpose', 'params': {'size': 64}}"

static const char *small_config(const char *mode, const char *benchmarks) {
    return test_config(test_format(
        "{'timing': {'mode': '%s', 'max_seconds': 0.02}, 'benchmarks': [%s]}", mode, benchmarks));
}

static wm_process_result run_with(const char *settings, const char *devices) {
    test_use_standin(settings);
    return TEST_RUN_CONFIG(small_config("cold", TRANSPOSE), "--device", devices, "--timeout",
                           strstr(settings, "hang") != NULL ? "3" : "600");
}

static void assert_within_rules(wm_process_result run) {
    ASSERT_EXITS(run, 0);
    ck_assert_msg(strstr(run.errors.data, "broken rule") == NULL, "%s", run.errors.data);
}

START_TEST(both_cards_are_timed_by_the_whole_protocol) {
    test_use_standin("");
    assert_within_rules(
        TEST_WARPMARK("run", small_config("cold", TRANSPOSE), "--out", test_path("out.json")));
    const wm_results *results = TEST_RESULTS();
    ck_assert_uint_eq(results->device_count, 2);
    for (const wm_result_device *card = results->devices; card < results->devices + 2; card++) {
        const wm_row *padded = test_result_row(results, "padded", card->id);
        ck_assert(card->stand_in && card->copy_bandwidth > 0 &&
                  card->copy_bandwidth < card->peak_bandwidth);
        ck_assert(padded->counts == NULL && padded->time.round_count >= 10 &&
                  wm_row_has_flag(padded, "stand_in") && wm_row_has_flag(padded, "fits_in_l2"));
        ck_assert_str_eq(padded->time.mode, "cold");
        ck_assert(1 < padded->speedup.low && padded->speedup.low < padded->speedup.high);
        ck_assert_double_eq_tol(wm_row_metric(padded, "bandwidth_share") * card->copy_bandwidth *
                                    wm_row_seconds(padded),
                                64 * 64 * 8, 1e-3);
    }
}
END_TEST

/* Many launches, read-backs, measured parts, opt-in shared memory and tensor maps. A batch repeats
 * its launch thousands of times, so it gets little to do. */
START_TEST(every_kind_of_variant_keeps_the_drivers_rules) {
    test_use_standin("");
    const char *config = small_config(
        _i == 0 ? "cold" : "batch",
        test_format(
            "{'workload': 'patterns/life', 'params': {'size': 32, 'steps': 30}, 'variants': "
            "['naive', "
            "'bitpacked']}, {'workload': 'staging/stream', 'params': {'stages': 4, 'size': %s}, "
            "{'workload': 'compaction/synthetic', 'params': {'objects': 1024}}, {'workload': "
            "'compaction/wator', 'params': {'size': 12, 'steps': 4, 'k2': 1}, 'variants': "
            "['none', 'deferred', 'ordered']}",
            _i == 0 ? "64}" : "1}, 'variants': ['tensor']"));
    assert_within_rules(TEST_RUN_CONFIG(config, "--device", "cuda:1"));
    const wm_results *results = TEST_RESULTS();
    const wm_row *compacted = test_result_row(results, "deferred", NULL);
    ck_assert(wm_row_part(compacted, "compact/rewrite")->seconds.value > 0);
    ck_assert(wm_row_part(compacted, "compact/rewrite")->seconds.value <
              wm_row_part(compacted, "compact")->seconds.value);
    ck_assert(wm_row_has_flag(&results->rows[results->row_count - 2], "unblocked"));
    ck_assert(!wm_row_has_flag(&results->rows[results->row_count - 1], "unblocked"));
    ck_assert_int_eq(test_result_row(results, "tensor", NULL)->time.batch > 1, _i == 1);
    ck_assert_double_gt(test_result_row(results, "tensor", NULL)->resources.shared_bytes,
                        48 * 1024);
}
END_TEST

START_TEST(once_verifies_and_times_nothing) {
    test_use_standin("fail=cuEventCreate");
    assert_within_rules(TEST_RUN_CONFIG(small_config("cold", TRANSPOSE), "--once"));
    const wm_row *row = test_result_row(TEST_RESULTS(), "tiled", NULL);
    ck_assert(row->status == WM_ROW_OK && row->time.round_count == 0);
}
END_TEST

static const char *const accidents[][2] = {{"sticky=transpose_tiled", "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                           {"hang=transpose_tiled", "timeout"},
                                           {"crash=transpose_tiled", "crashed: signal 6"}};

START_TEST(an_accident_costs_one_row) {
    ASSERT_EXITS(run_with(accidents[_i][0], "cuda:0"), 3);
    const wm_results *results = TEST_RESULTS();
    ck_assert(results->complete);
    ck_assert_int_eq(test_result_row(results, "tiled", NULL)->status, WM_ROW_FAULT);
    ASSERT_CONTAINS(test_result_row(results, "tiled", NULL)->reason, accidents[_i][1]);
    ck_assert_double_gt(test_result_row(results, "padded", NULL)->speedup.value, 1);
}
END_TEST

START_TEST(a_case_too_large_is_skipped_and_the_others_run) {
    test_use_standin("free=1000000");
    assert_within_rules(
        TEST_RUN_CONFIG(small_config("cold", "{'workload': 'coalescing/transpose', 'params': "
                                             "{'size': [1024, 32]}, 'variants': ['naive']}"),
                        "--device", "cuda:0"));
    const wm_results *results = TEST_RESULTS();
    ck_assert(results->rows[0].status == WM_ROW_SKIPPED && results->rows[1].status == WM_ROW_OK);
    ASSERT_CONTAINS(results->rows[0].reason, "too large");
    const wm_process_result full = run_with("free=0", "cuda:0");
    ASSERT_EXITS(full, 5);
    ASSERT_CONTAINS(full.errors.data, "out of memory");
}
END_TEST

#define CALL(name, version) "cu" #name,
static const char *const driver_calls[] = {"cuGetProcAddress", WM_DRIVER_FUNCTIONS(CALL)};

/* What is only released, named or told to a profiler may fail without harm. */
static bool is_harmless(const char *call) {
    return strstr(
               "cuGetErrorName cuGetErrorString cuDevicePrimaryCtxRelease cuMemFree cuMemFreeHost "
               "cuArrayDestroy cuTexObjectDestroy "
               "cuModuleUnload cuStreamDestroy cuEventDestroy cuProfilerStart cuProfilerStop ",
               test_format("%s ", call)) != NULL;
}

static const char *workload_that_makes(const char *call) {
    const bool clustered = strcmp(call, "cuLaunchKernelEx") == 0;
    if (clustered || strcmp(call, "cuLaunchCooperativeKernel") == 0) {
        test_write("k.ptx",
                   ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() {}");
        return test_format(
            "'mine/grid', 'source': 'k.ptx', 'buffers': {'a': {'type': 'u8', 'count': 1}}, "
            "'variants': [{'name': 'k', 'kernel': 'k', 'grid': 2, 'block': 1, %s}]",
            clustered ? "'cluster': 2" : "'cooperative': true");
    }
    if (strstr(
            "cuArray3DCreate cuArrayDestroy cuMemcpy3DAsync cuTexObjectCreate cuTexObjectDestroy "
            "cuCtxSetLimit ",
            test_format("%s ", call)) != NULL) {
        return test_format("'app', 'program': {'sources': ['%s/tests/program/%s.cu']}",
                           getenv("PWD"),
                           strcmp(call, "cuCtxSetLimit") == 0 ? "manners" : "textures");
    }
    return "'staging/stream', 'params': {'size': 16, 'stages': 4}, 'variants': ['tensor']";
}

START_TEST(each_driver_call_may_fail) {
    const char *call = driver_calls[_i];
    test_use_standin(test_format("fail=%s", call));
    const char *config =
        small_config("cold", test_format("{'workload': %s}, {'workload': 'patterns/blur', "
                                         "'params': {'size': 8}, 'variants': ['fused']}",
                                         workload_that_makes(call)));
    const wm_process_result run = TEST_RUN_CONFIG(config, "--device", "cuda:1,emu:h100",
                                                  "--no-estimate", "--tolerate=refused-copy");
    ASSERT_EXITS(run, is_harmless(call) ? 0 : 5);
    if (!is_harmless(call)) {
        ASSERT_CONTAINS(run.errors.data, call);
    }
    if (strstr(run.errors.data, "no GPU is usable") == NULL) {
        ck_assert_int_eq(test_result_row(TEST_RESULTS(), "fused", "emu:h100")->status, WM_ROW_OK);
    }
}
END_TEST

START_TEST(a_failure_in_the_middle_of_sampling_costs_one_row) {
    const wm_process_result run = run_with("fail=cuEventElapsedTime after=100", "cuda:0");
    ASSERT_EXITS(run, 5);
    ASSERT_CONTAINS(run.errors.data, "cuEventElapsedTime");
    ck_assert(TEST_RESULTS()->complete);
}
END_TEST

static const char *const nvml_calls[] = {"nvmlInit_v2",
                                         "nvmlShutdown",
                                         "nvmlSystemGetDriverVersion",
                                         "nvmlDeviceGetHandleByUUID",
                                         "nvmlDeviceGetHandleByPciBusId_v2",
                                         "nvmlDeviceGetEnforcedPowerLimit",
                                         "nvmlDeviceGetMigMode",
                                         "nvmlDeviceGetDisplayActive",
                                         "nvmlDeviceGetComputeRunningProcesses_v3",
                                         "nvmlDeviceGetClockInfo",
                                         "nvmlDeviceGetCurrentClocksThrottleReasons"};

START_TEST(each_nvml_call_is_optional) {
    assert_within_rules(run_with(test_format("fail=%s", nvml_calls[_i]), "cuda:1"));
    const double clock = test_result_row(TEST_RESULTS(), "naive", NULL)->time.rounds[0].sm_clock;
    const bool unknown = !HAS_NVML ||
                         strstr(nvml_calls[_i], "Ini"
                                                "t") != NULL ||
                         strstr(nvml_calls[_i], "ClockInfo") != NULL;
    ck_assert(unknown ? isnan(clock) : clock == 1.4e9);
}
END_TEST

START_TEST(what_disturbs_a_timing_is_flagged) {
    const wm_process_result run = run_with("throttle display watchdog processes", "cuda:0");
    const wm_row *row = test_result_row(TEST_RESULTS(), "naive", NULL);
    ASSERT_CONTAINS(run.errors.data, "has a watchdog");
#if __has_include(<nvml.h>)
    ASSERT_CONTAINS(run.errors.data, "drives a display");
    ASSERT_CONTAINS(run.errors.data, "other processes");
    ck_assert(wm_row_has_flag(row, "throttled") && wm_row_has_flag(row, "display_active"));
    ck_assert_str_eq(row->time.rounds[0].throttle, "power_cap");
#endif
    ck_assert_uint_ge(row->time.round_count, 10);
}
END_TEST

TEST_SUITE(TEST(both_cards_are_timed_by_the_whole_protocol),
           TEST_LOOP(every_kind_of_variant_keeps_the_drivers_rules, 2),
           TEST(once_verifies_and_times_nothing),
           TEST_LOOP(an_accident_costs_one_row, WM_COUNT(accidents)),
           TEST(a_case_too_large_is_skipped_and_the_others_run),
           TEST_LOOP(each_driver_call_may_fail, WM_COUNT(driver_calls)),
           TEST(a_failure_in_the_middle_of_sampling_costs_one_row),
           TEST_LOOP(each_nvml_call_is_optional, WM_COUNT(nvml_calls)),
           TEST(what_disturbs_a_timing_is_flagged));
