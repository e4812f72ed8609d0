/* `calibrate` finds the constants of emulated cards. That tries the solver, and no more. */
#include "card/file.h"
#include "tests/support/runs.h"

#include <math.h>

/* Each differs in every constant from the built-in card that the solver starts from. */
static const char *const cards[] = {
    "'like': 'a100', 'sms': 96, 'clock': 1.2e9, 'l2_bandwidth': 3.9e12, 'launch_seconds': 3.5e-6, "
    "'block_seconds': 300e-9, 'l1_latency': 41, 'l2_latency': 260, 'dram_latency': 470, "
    "'stream_share': 0.85, 'l1_rate': 96, 'load_store_rate': 12, 'constant_cycles': 3, "
    "'fp32_rate': 48, 'fp64_rate': 8, 'int_rate': 40, 'half_rate': 48, 'special_rate': 8, "
    "'fetch_cycles': 7, 'tensor_rate': 700, 'f32_sum_share': 0.6, 'fp64_tensor_rate': 24, "
    "'atomic_share': 0.2, 'partial_share': 0.15, 'sector_atomic_cycles': 1.5, "
    "'lone_atomic_cycles': 2, 'double_atomic_cycles': 0.8, 'repeat_cycles': 4",
    "'like': 'h100', 'clock': 1.7e9, 'l2_bandwidth': 7e12, 'launch_seconds': 1.5e-6, "
    "'block_seconds': 250e-9, 'l1_latency': 36, 'l2_latency': 240, 'dram_latency': 800, "
    "'stream_share': 0.9, 'l1_rate': 110, 'load_store_rate': 20, 'constant_cycles': 1.5, "
    "'fp32_rate': 96, 'fp64_rate': 32, 'int_rate': 48, 'half_rate': 64, 'special_rate': 12, "
    "'fetch_cycles': 5, 'tensor_rate': 1000, 'group_tensor_rate': 1500, 'f32_sum_share': 0.8, "
    "'fp64_tensor_rate': 100, "
    "'atomic_share': 0.3, 'partial_share': 0.18, 'sector_atomic_cycles': 1.2, "
    "'lone_atomic_cycles': 1.5, 'double_atomic_cycles': 0.6, 'repeat_cycles': 3.5",
    "'like': 'rtx4090', 'sms': 58, 'clock': 2.04e9, 'l2_bandwidth': 2.5e12, 'launch_seconds': "
    "4e-6, "
    "'block_seconds': 200e-9, 'l1_latency': 30, 'l2_latency': 310, 'dram_latency': 700, "
    "'stream_share': 0.8, 'l1_rate': 64, 'load_store_rate': 8, 'constant_cycles': 4, "
    "'fp32_rate': 64, 'fp64_rate': 4, 'int_rate': 32, 'half_rate': 32, 'special_rate': 10, "
    "'fetch_cycles': 6, 'tensor_rate': 256, 'f32_sum_share': 0.9, 'fp64_tensor_rate': 4, "
    "'atomic_share': 0.25, 'partial_share': 0.2, 'sector_atomic_cycles': 2, "
    "'lone_atomic_cycles': 1.6, 'double_atomic_cycles': 1.5, 'repeat_cycles': 5",
};

static wm_card load(const char *path) {
    wm_card card;
    wm_error error;
    ASSERT_OK(wm_card_load(path, &card, &error));
    return card;
}

START_TEST(each_constant_is_found_within_5_percent) {
    const char *path =
        test_write("odd.json", test_quoted(test_format("{'name': 'odd', %s}", cards[_i])));
    const wm_process_result run = TEST_WARPMARK(
        "calibrate", "--device", test_format("emu:%s", path), "--out", test_path("found.json"));
    ASSERT_EXITS(run, 0);
    ASSERT_CONTAINS(run.output.data, "says nothing of a real card");
    wm_card given = load(path);
    wm_card found = load(test_path("found.json"));
    for (const wm_card_constant *own = wm_card_constants; own->name != NULL; own++) {
        const double ratio = *wm_card_value(&found, own) / *wm_card_value(&given, own);
        ck_assert_msg(fabs(ratio - 1) < 0.05, "%s is %g of the card's", own->name, ratio);
    }
}
END_TEST

START_TEST(made_up_times_and_other_results_are_refused) {
    test_use_standin("");
    wm_process_result run = TEST_WARPMARK("calibrate", "--out", test_path("card.json"));
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, "made up");
    run =
        TEST_WARPMARK("calibrate", "tests/samples/results-1.json", "--out", test_path("card.json"));
    ASSERT_EXITS(run, 2);
    ASSERT_CONTAINS(run.errors.data, "not the probes of one card");
}
END_TEST

START_TEST(the_report_draws_a_curve_for_each_card) {
    const char *config = test_config("{'benchmarks': [{'workload': 'machine/latency', 'variants': "
                                     "['cached'], 'params': {'bytes': [4096, 16384, 524288]}}]}");
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", "emu:t4,emu:h100"), 0);
    ASSERT_EXITS(TEST_WARPMARK("report", test_path("out.json"), "--out", test_path("page.html")),
                 0);
    ASSERT_CONTAINS(test_read(test_path("page.html")).data, "Time against bytes, by card");
}
END_TEST

TEST_SUITE(TEST_LOOP(each_constant_is_found_within_5_percent, WM_COUNT(cards)),
           TEST(made_up_times_and_other_results_are_refused),
           TEST(the_report_draws_a_curve_for_each_card));
