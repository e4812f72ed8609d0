/* Runs kernels of tests/kernels/estimate.cu. Each takes `out`, `in` and n. */
#ifndef WM_TESTS_SUPPORT_ESTIMATES_H
#define WM_TESTS_SUPPORT_ESTIMATES_H

#include "tests/support/runs.h"

typedef struct {
    const char *launch; /* members of a variant, from test_launch */
    const char *sizes;  /* members of the benchmark; NULL for n = 65536 */
    const char *count;  /* of each buffer; NULL for n */
    const char *fill;   /* of `in`; NULL for random */
    const char *device; /* NULL for emu:h100 */
    const char *option; /* of `run`, or NULL */
} test_estimate;

/* In blocks of 128 threads. */
const char *test_launch(const char *kernel, const char *grid);

/* Writes the result file `name` in the scratch folder, and returns its one row, which is ok. */
const wm_row *test_run_estimate(const char *name, test_estimate wanted);
#define TEST_ESTIMATE(name, ...) test_run_estimate(name, (test_estimate){__VA_ARGS__})

#endif
