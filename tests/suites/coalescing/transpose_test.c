#include "tests/support/cases.h"
#include "tests/support/suite.h"

static const char *const shapes[] = {"size=1",
                                     "size=31",
                                     "size=33",
                                     "width=97 height=5",
                                     "width=1 height=130",
                                     "size=4",
                                     "width=132 height=60"};

START_TEST(verifies_at_awkward_sizes) {
    test_assert_verified(TEST_RUN("coalescing/transpose", shapes[_i]));
}
END_TEST

START_TEST(each_rung_removes_its_own_cost) {
    const wm_case_rows *rows = TEST_RUN("coalescing/transpose", "size=64");
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "naive"), GLOBAL_STORE_SECTORS), 4096);
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "tiled"), GLOBAL_STORE_SECTORS), 512);
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "tiled"), SHARED_BANK_CONFLICTS), 3968);
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "padded"), SHARED_BANK_CONFLICTS), 0);
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "wide"), SHARED_BANK_CONFLICTS), 0);
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "wide"), GLOBAL_STORE_SECTORS), 512);
    ck_assert_uint_eq(TEST_COUNT(test_row(rows, "wide"), GLOBAL_STORE_REQUESTS), 32);
}
END_TEST

TEST_SUITE(TEST_LOOP(verifies_at_awkward_sizes, WM_COUNT(shapes)),
           TEST(each_rung_removes_its_own_cost));
