/* Assertions about a ladder's counts. */
#ifndef WM_TESTS_SUITES_PATTERNS_LADDER_H
#define WM_TESTS_SUITES_PATTERNS_LADDER_H

#include "tests/support/cases.h"
#include "tests/support/suite.h"

/* Expects the case's `rows` in scope. */
#define ASSERT_FEWER(count, later, earlier)                                                        \
    ck_assert_uint_lt(test_count(test_row(rows, later), WM_COUNT_##count),                         \
                      test_count(test_row(rows, earlier), WM_COUNT_##count))

/* Nothing spills, and conflicts take at most 5% of the shared wavefronts. */
static inline void assert_tuned(const wm_row *row) {
    ck_assert_double_eq(row->resources.spill_bytes, 0);
    ck_assert_uint_eq(TEST_COUNT(row, LOCAL_REQUESTS), 0);
    ck_assert_uint_le(20 * TEST_COUNT(row, SHARED_BANK_CONFLICTS),
                      TEST_COUNT(row, SHARED_LOAD_WAVEFRONTS) +
                          TEST_COUNT(row, SHARED_STORE_WAVEFRONTS));
}

/* Every third case runs on the oldest card, and each has its own seed. */
static inline void assert_verifies(const char *workload, const char *settings, int index) {
    test_assert_verified(TEST_RUN(workload, settings, .seed = (uint64_t)index,
                                  .device = index % 3 == 1 ? "emu:t4" : "emu:h100"));
}

#endif
