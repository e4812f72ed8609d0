/* CUB, cooperative groups and libcu++, compiled as a user's source would be. */
#include "base/random.h"
#include "compile/nvcc.h"
#include "tests/support/files.h"
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

enum {
    THREADS = 128,
    ITEMS = 4 * THREADS
};

static uint32_t sorted(const uint32_t *in, uint32_t at) {
    uint32_t value = 0;
    for (uint32_t below = 0; below <= at; value++) {
        for (size_t i = 0; i < ITEMS; i++) {
            below += in[i] == value;
        }
    }
    return value - 1;
}

static uint32_t sum_of(const uint32_t *in, uint32_t first, uint32_t last) {
    uint32_t sum = 0;
    for (uint32_t i = first; i <= last; i++) {
        sum += in[i];
    }
    return sum;
}

static uint32_t scanned(const uint32_t *in, uint32_t at) {
    return sum_of(in, 0, at);
}

static uint32_t scanned_in_eights(const uint32_t *in, uint32_t at) {
    return sum_of(in, at / 8 * 8, at);
}

static uint32_t reduced(const uint32_t *in, uint32_t at) {
    return at == 0 ? sum_of(in, 0, THREADS - 1) : 0;
}

static uint32_t binned(const uint32_t *in, uint32_t at) {
    uint32_t count = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        count += in[i] == at;
    }
    return count;
}

static uint32_t reversed(const uint32_t *in, uint32_t at) {
    return in[THREADS - 1 - at];
}

static const struct {
    const char *kernel;
    uint32_t (*expected)(const uint32_t *in, uint32_t at);
} kernels[] = {
    {"sort", sorted},
    {"merge_sort", sorted},
    {"scan_raking", scanned},
    {"scan_by_warps", scanned},
    {"reduce_raking", reduced},
    {"reduce_by_warps", reduced},
    {"histogram_sorted", binned},
    {"histogram_atomic", binned},
    {"scan_eights", scanned_in_eights},
    {"reduce_first_warp", reduced},
    {"groups_scan_eights", scanned_in_eights},
    {"groups_reduce", reduced},
    {"groups_copy", reversed},
    {"barrier_copy", reversed},
    {"pipeline_copy", reversed},
    {"mathematics", reversed},
};

static const struct {
    const char *card;
    uint32_t arch;
    const char *flag;
} builds[] = {{"t4", 75, "-O3"}, {"a100", 80, "--use_fast_math"}, {"h100", 90, "-O3"}};

START_TEST(gives_the_right_result_and_no_fault) {
    const char *flags[] = {"-std=c++17", builds[(size_t)_i / WM_COUNT(kernels)].flag, NULL};
    const size_t which = (size_t)_i % WM_COUNT(kernels);
    const char *ptx = NULL;
    wm_error error;
    ASSERT_OK(wm_compile_file(test_arena(), "tests/emu/libraries.cu",
                              builds[(size_t)_i / WM_COUNT(kernels)].arch, flags, &ptx, &error));
    for (uint64_t seed = 0; seed < 2; seed++) {
        uint32_t in[ITEMS];
        wm_random random = wm_random_start(seed, 0);
        for (size_t i = 0; i < ITEMS; i++) {
            in[i] = (uint32_t)wm_random_below(&random, 256);
        }
        const test_outcome outcome =
            TEST_LAUNCH(NULL, kernels[which].kernel, TEST_SHAPE(1, THREADS), 0, ITEMS, in, ptx,
                        builds[(size_t)_i / WM_COUNT(kernels)].card, {.seed = seed});
        ASSERT_RAN(outcome);
        for (uint32_t at = 0; at < (which == 0 ? ITEMS : THREADS); at++) {
            ck_assert_msg(outcome.out[at] == kernels[which].expected(in, at), "%s: [%u] is %u",
                          kernels[which].kernel, at, outcome.out[at]);
        }
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(gives_the_right_result_and_no_fault, WM_COUNT(builds) * WM_COUNT(kernels)));
