/* The counts against Nsight Compute readings that people have published; docs/figures.md has their
 * sources. */
#include "tests/support/kernels.h"
#include "tests/support/suite.h"

#define WARP TEST_SHAPE(1, 32)
#define TILE                                                                                       \
    { {1, 1, 1}, {32, 32, 1}, 0 }
#define MATRIX                                                                                     \
    { {128, 256, 1}, {32, 16, 1}, 0 }
#define GLOBAL WM_COUNT_GLOBAL_LOAD_SECTORS, WM_COUNT_GLOBAL_STORE_SECTORS
#define SHARED WM_COUNT_SHARED_LOAD_WAVEFRONTS, WM_COUNT_SHARED_STORE_WAVEFRONTS
#define LOADS WM_COUNT_SHARED_LOAD_WAVEFRONTS, WM_COUNT_SHARED_BANK_CONFLICTS

static const struct {
    const char *kernel;
    const char *card;
    wm_shape shape;
    int32_t n;
    wm_counter counters[2];
    uint64_t expected[2];
} readings[] = {
    {"shifted", "rtx3090", WARP, 0, {GLOBAL}, {4, 4}},
    {"shifted", "rtx3090", WARP, 1, {GLOBAL}, {5, 5}},
    {"shifted", "rtx3090", WARP, 8, {GLOBAL}, {4, 4}},
    {"pairs",
     "rtx3090",
     WARP,
     0,
     {WM_COUNT_GLOBAL_LOAD_SECTORS, WM_COUNT_GLOBAL_LOAD_BYTES},
     {16, 16 * WM_SECTOR_BYTES / 2}},
    {"copy_rows", "rtx3090", MATRIX, 4096, {GLOBAL}, {2097152, 2097152}},
    {"transpose", "rtx3090", MATRIX, 4096, {GLOBAL}, {2097152, 16777216}},
    {"tile_rows", "rtx3090", TILE, 0, {SHARED}, {32, 32}},
    {"tile_columns", "rtx3090", TILE, 0, {SHARED}, {1024, 1024}},
    {"tile_turned", "rtx3090", TILE, 0, {SHARED}, {1024, 32}},
    {"tile_padded", "rtx3090", TILE, 0, {SHARED}, {32, 32}},
    {"eight_bytes", "a100", WARP, 1, {LOADS}, {2, 0}},
    {"eight_bytes", "a100", WARP, 2, {LOADS}, {1, 0}},
    {"sixteen_bytes_by_two", "a100", WARP, 16, {LOADS}, {2, 0}},
    {"sixteen_bytes_by_two", "a100", WARP, 0, {LOADS}, {1, 0}},
    {"sixteen_bytes_paired", "a100", WARP, 0, {LOADS}, {2, 0}},
};

START_TEST(equals_the_published_reading) {
    const size_t words = readings[_i].n == 4096 ? (size_t)4096 * 4096 : 0;
    const test_outcome outcome =
        TEST_LAUNCH("tests/readings", readings[_i].kernel, readings[_i].shape, readings[_i].n,
                    words, .card = readings[_i].card);
    ASSERT_RAN(outcome);
    ck_assert_uint_eq(outcome.counts.of[readings[_i].counters[0]], readings[_i].expected[0]);
    ck_assert_uint_eq(outcome.counts.of[readings[_i].counters[1]], readings[_i].expected[1]);
}
END_TEST

TEST_SUITE(TEST_LOOP(equals_the_published_reading, WM_COUNT(readings)));
