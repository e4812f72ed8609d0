/* Launches one of the tests' kernels on the emulator. Each takes (out, in, n). */
#ifndef WM_TESTS_SUPPORT_KERNELS_H
#define WM_TESTS_SUPPORT_KERNELS_H

#include "emu/emu.h"

typedef struct {
    const char *image; /* "tests/faults"; or NULL, with `ptx` */
    const char *kernel;
    wm_shape shape;
    int32_t n;
    size_t words;       /* of 32 bits, in each buffer; 0 for 4096 */
    const uint32_t *in; /* NULL for 0, 1, 2 and so on */
    const char *ptx;
    const char *card; /* NULL for h100 */
    wm_emu_options options;
    bool unwatched;
} test_launch;

typedef struct {
    wm_status status;
    wm_error error;
    uint32_t checks;   /* a bit for each that found something */
    const char *found; /* a line for each finding */
    wm_counts counts;
    uint32_t *out; /* starts as zeros, and lives in the test's arena */
} test_outcome;

test_outcome test_run_kernel(test_launch launch);
#define TEST_LAUNCH(...) test_run_kernel((test_launch){__VA_ARGS__})

/* `blocks` blocks of `threads` threads. */
#define TEST_SHAPE(blocks, threads)                                                                \
    { {blocks, 1, 1}, {threads, 1, 1}, 0 }

/* It ran to its end, and `checks` are those that found something. */
void test_assert_found(test_outcome outcome, uint32_t checks);
#define ASSERT_RAN(outcome) test_assert_found(outcome, 0)
#define ASSERT_FOUND(outcome, check) test_assert_found(outcome, 1U << (check))

#endif
