/* Runs one case in the test's own process. */
#ifndef WM_TESTS_SUPPORT_CASES_H
#define WM_TESTS_SUPPORT_CASES_H

#include "run/config/config.h"

typedef struct {
    const char *workload;
    const char *settings; /* "size=33 steps=2"; the rest keep their emu defaults */
    const char *variants; /* "naive padded"; NULL for all */
    const char *device;   /* NULL for emu:h100 */
    uint64_t seed;
    const char *dump_folder;
    bool estimates;         /* and machine counts */
    bool translated;        /* no block is watched, and every kernel runs as host code */
    const wm_workload *own; /* a test's own workload, in place of `workload` */
} test_case;

/* The rows live in the test's arena. Fails the test if the case is refused as bad input. */
const wm_case_rows *test_run_case(test_case wanted);
#define TEST_RUN(...) test_run_case((test_case){__VA_ARGS__})

/* The status and message of reading and planning the case, which is not run. */
wm_status test_plan_case(test_case wanted, wm_error *error);

/* Fails the test if there is no such row. */
const wm_row *test_row(const wm_case_rows *rows, const char *variant);

/* Every row is ok and verified; or is skipped, and is `vendor` or needs a later card. */
void test_assert_verified(const wm_case_rows *rows);

/* A count of a row that must be ok: TEST_COUNT(row, GLOBAL_LOAD_SECTORS). */
uint64_t test_count(const wm_row *row, wm_counter counter);
#define TEST_COUNT(row, name) test_count(row, WM_COUNT_##name)

#endif
