#include "tests/support/cases.h"
#include "tests/support/suite.h"

static const char *const settings[] = {
    "objects=1", "objects=640 delete_percent=0", "objects=641 delete_percent=100",
    "objects=2003 delete_percent=97 factor=1", "objects=4099 factor=16"};

START_TEST(verifies_at_awkward_sizes) {
    test_assert_verified(TEST_RUN("compaction/exhaustion", settings[_i], .seed = (uint64_t)_i,
                                  .device = _i % 2 ? "emu:t4" : "emu:h100"));
}
END_TEST

START_TEST(requests_fail_until_the_heap_is_compacted) {
    const wm_case_rows *rows = TEST_RUN("compaction/exhaustion", "objects=4096");
    test_assert_verified(rows);
    for (const wm_row *row = rows->items; row < rows->items + rows->count; row++) {
        const double requests = wm_row_metric(row, "requests");
        ck_assert_double_gt(requests, 0);
        ck_assert_double_eq(wm_row_metric(row, "refused_before"), requests);
        ck_assert_double_eq(wm_row_metric(row, "refused_after"),
                            row == test_row(rows, "none") ? requests : 0);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(verifies_at_awkward_sizes, WM_COUNT(settings)),
           TEST(requests_fail_until_the_heap_is_compacted));
