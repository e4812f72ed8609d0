/* No estimate beats what NVIDIA rates a card at. */
#include "card/card.h"
#include "tests/support/runs.h"

#include <math.h>

typedef enum {
    FP32,
    FP64,
    HALF,
    F16_SUMS,
    F32_SUMS,
    F64_SUMS,
    DRAM,
    INT,
    SPECIAL,
    PIPES
} pipe_kind;

/* From the data sheets, in 10^12 dense operations or bytes a second. */
static const struct {
    const char *card;
    double of[PIPES];
} rated[] = {
    {"t4", {8.1, 0.254, 16.2, 65, 65, 0, 0.32}},
    {"a100", {19.5, 9.7, 78, 312, 312, 19.5, 2.039}},
    {"rtx3090", {35.6, 0.556, 35.6, 142, 71, 0.556, 0.936}},
    {"rtx4090", {82.6, 1.29, 82.6, 330.3, 165.2, 1.29, 1.008}},
    {"h100", {66.9, 33.5, 133.8, 989.4, 989.4, 66.9, 3.352}},
    {"h200", {66.9, 33.5, 133.8, 989.4, 989.4, 66.9, 4.8}},
    {"b200", {75, 37, 150, 2250, 2250, 37, 7.7}},
    {"rtx5090", {104.8, 1.64, 104.8, 419, 209.5, 1.64, 1.792}},
    {"rtx2080ti", {14.2, 0.445, 28.5, 113.8, 56.9, 0, 0.616}},
    {"a4000", {19.2, 0.3, 19.2, 76.7, 76.7, 0.3, 0.448}},
    {"a6000", {38.7, 0.605, 38.7, 154.8, 154.8, 0.605, 0.768}},
    {"a40", {37.4, 0.585, 37.4, 149.7, 149.7, 0.585, 0.696}},
    {"a100-pcie", {19.5, 9.7, 78, 312, 312, 19.5, 1.935}},
    {"l40", {90.5, 1.41, 90.5, 181, 181, 1.41, 0.864}},
    {"h100-pcie", {51.2, 25.6, 102.4, 756, 756, 51.2, 2.039}},
    {"gh200", {66.9, 33.5, 133.8, 989.4, 989.4, 66.9, 4.023}},
};

#define THREADS (8192.0 * 256)
#define STEPS (THREADS * 64 * 256)
#define PRODUCTS (THREADS / 32 * 64 * 16)

/* The variants of the suite `machine`, and the least work that their sources ask for. */
static const struct {
    const char *variant;
    double work;
} probes[PIPES] = {
    [FP32] = {"fp32", 2 * STEPS},
    [FP64] = {"fp64", 2 * STEPS},
    [HALF] = {"half", 4 * STEPS},
    [F16_SUMS] = {"f16_sums", PRODUCTS * 2 * 16 * 8 * 16},
    [F32_SUMS] = {"f32_sums", PRODUCTS * 2 * 16 * 8 * 16},
    [F64_SUMS] = {"f64", PRODUCTS * 2 * 8 * 8 * 4},
    [DRAM] = {"vector", 2 * 4 * 134217728.0},
    [INT] = {"int", 2 * STEPS},
    [SPECIAL] = {"special", STEPS},
};

START_TEST(no_pipe_beats_its_rated_peak) {
    const wm_card *card = wm_card_at((size_t)_i);
    ck_assert_uint_eq(wm_card_count(), WM_COUNT(rated));
    ck_assert_str_eq(card->name, rated[_i].card);
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'machine/pipes', 'variants': ['fp32', 'fp64', 'half', 'int', "
        "'special']}, {'workload': 'machine/tensor'}, {'workload': 'coalescing/copy', 'variants': "
        "['vector']}]}");
    ASSERT_EXITS(TEST_RUN_CONFIG(config, "--device", test_format("emu:%s", card->name)), 0);
    for (pipe_kind pipe = 0; pipe < PIPES; pipe++) {
        /* The Programming Guide rates the last two, in lanes a cycle on an SM. */
        const double peak = pipe < INT ? 1e12 * rated[_i].of[pipe]
                                       : (pipe == INT ? 64 : 16) * card->clock * card->sms;
        const bool halved = card->arch < 80 && (pipe == F16_SUMS || pipe == F32_SUMS);
        const double share =
            probes[pipe].work / (halved ? 2 : 1) / peak /
            wm_row_estimated_seconds(test_result_row(TEST_RESULTS(), probes[pipe].variant, NULL));
        ck_assert_msg(peak == 0 || (share < 1.005 && share > 0.3), "%s of %s: %g of its peak",
                      probes[pipe].variant, card->name, share);
        /* An H100 runs the probe's shape, m8n8k4, at half its peak. */
        ck_assert_msg(pipe != F64_SUMS || card->arch != 90 || share < 0.51, "f64: %g", share);
    }
    const double by_groups =
        PRODUCTS * 2 * 16 * 256 * 16 / (1e12 * rated[_i].of[F32_SUMS]) /
        wm_row_estimated_seconds(test_result_row(TEST_RESULTS(), "warpgroup", NULL));
    ck_assert_msg(card->arch != 90 || (by_groups < 1.005 && by_groups > 0.8), "%g", by_groups);
}
END_TEST

TEST_SUITE(TEST_LOOP(no_pipe_beats_its_rated_peak, WM_COUNT(rated)));
