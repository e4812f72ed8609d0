#include "suites/compaction/vendor.h"
#include "suites/registry.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

static const char *const settings[] = {"size=1 threshold=64",     "size=8191",
                                       "size=8192 threshold=64",  "size=8193 threshold=0",
                                       "size=100003 threshold=1", "size=100003 threshold=63"};

START_TEST(verifies_at_awkward_sizes) {
    test_assert_verified(TEST_RUN("compaction/select", settings[_i], .seed = (uint64_t)_i,
                                  .device = _i % 2 ? "emu:t4" : "emu:h100"));
}
END_TEST

START_TEST(scans_more_tiles_than_a_block_has_threads) {
    test_assert_verified(TEST_RUN("compaction/select", "size=2200001", "scan lookback"));
}
END_TEST

START_TEST(lookback_reads_the_input_once) {
    const wm_case_rows *rows = TEST_RUN("compaction/select", "size=131072");
    const uint64_t input = 131072 * 4 / 32;
    ck_assert_uint_ge(TEST_COUNT(test_row(rows, "scan"), GLOBAL_LOAD_SECTORS), 2 * input);
    ck_assert_uint_le(TEST_COUNT(test_row(rows, "lookback"), GLOBAL_LOAD_SECTORS), input * 21 / 20);
    ck_assert_int_eq(test_row(rows, "vendor")->status, WM_ROW_SKIPPED);
}
END_TEST

/* Overwrites the second selected record with the first. */
static wm_status double_a_record(wm_trial *trial) {
    WM_TRY(wm_compaction_select.variants[0].run(trial));
    return wm_trial_copy(trial, trial->buffers[1] + 4, trial->buffers[1], 4);
}

START_TEST(the_check_as_a_set_catches_a_double) {
    wm_workload broken = wm_compaction_select;
    wm_variant variant = broken.variants[0];
    variant.run = double_a_record;
    broken.variants = &variant;
    broken.variant_count = 1;
    ck_assert_int_eq(TEST_RUN(.own = &broken, .settings = "size=100")->items->status, WM_ROW_WRONG);
}
END_TEST

START_TEST(a_missing_or_broken_vendor_library_is_a_skip) {
    wm_error error;
    wm_cub_select_function *select = NULL;
    const char *program = test_write("warpmark", "");
    ASSERT_FAILS(wm_vendor_load(program, &select, &error), WM_SKIPPED, "make vendor");
    test_write("libwarpmark-cub.so", "not a library");
    ASSERT_FAILS(wm_vendor_load(program, &select, &error), WM_SKIPPED, "cannot load");
}
END_TEST

TEST_SUITE(TEST_LOOP(verifies_at_awkward_sizes, WM_COUNT(settings)),
           TEST(scans_more_tiles_than_a_block_has_threads), TEST(lookback_reads_the_input_once),
           TEST(the_check_as_a_set_catches_a_double),
           TEST(a_missing_or_broken_vendor_library_is_a_skip));
