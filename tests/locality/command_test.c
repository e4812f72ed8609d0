#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <sys/resource.h>

static json_t *rows_of(const char *filter, const char *setting, const char *budget) {
    const wm_process_result result = TEST_WARPMARK("locality", "--json", "--filter", filter,
                                                   "--set", setting, "--budget", budget);
    ASSERT_EXITS(result, 0);
    return json_object_get(test_json(result.output.data), "results");
}

static double total_requests(const json_t *row) {
    double total = 0;
    for (size_t i = 0; i < json_array_size(json_object_get(row, "accesses")); i++) {
        total += wm_json_number_at(json_array_get(json_object_get(row, "accesses"), i), "requests");
    }
    return total;
}

START_TEST(answers_in_a_second_for_a_billion_threads) {
    const wm_process_result result = TEST_WARPMARK("locality", "--json", "--filter",
                                                   "coalescing/transpose", "--set", "size=32768");
    struct rusage usage;
    ASSERT_EXITS(result, 0);
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    ck_assert_int_eq(usage.ru_utime.tv_sec, 0);
    const json_t *naive =
        json_array_get(json_object_get(test_json(result.output.data), "results"), 0);
    ck_assert_str_eq(json_string_value(json_array_get(json_object_get(naive, "flags"), 0)),
                     "sampled_blocks");
    ck_assert_double_eq(wm_json_number_at(naive, "sectors_per_request"), (4 + 32) / 2.0);
    ck_assert_double_eq(total_requests(naive), 2 * 0x1p30 / 32);
}
END_TEST

static const char *const sampled[][2] = {{"coalescing/hotspot", "size=256"},
                                         {"coalescing/gemm", "size=160"},
                                         {"coalescing/offset", "size=200000"}};

START_TEST(a_sample_is_near_the_whole) {
    const json_t *whole = rows_of(sampled[_i][0], sampled[_i][1], "100000000");
    const json_t *sample = rows_of(sampled[_i][0], sampled[_i][1], "50000");
    for (size_t i = 0; i < 2; i++) {
        const json_t *exact = json_array_get(whole, i);
        const json_t *rough = json_array_get(sample, i);
        ck_assert_uint_eq(json_array_size(json_object_get(exact, "flags")), 0);
        ck_assert_uint_gt(json_array_size(json_object_get(rough, "flags")), 0);
        ck_assert_double_eq_tol(total_requests(rough) / total_requests(exact), 1, 0.02);
        ck_assert_double_eq_tol(wm_json_number_at(rough, "sectors_per_request") /
                                    wm_json_number_at(exact, "sectors_per_request"),
                                1, 0.02);
        ck_assert_double_eq_tol(wm_json_number_at(rough, "l1_hit_rate"),
                                wm_json_number_at(exact, "l1_hit_rate"), 0.1);
    }
}
END_TEST

/* A warp shares one of its five sectors with the warp before it, and eight warps make a block. */
START_TEST(tells_the_levels_of_reuse_apart) {
    const json_t *reuse = json_object_get(
        json_array_get(rows_of("coalescing/offset", "size=512", "100000"), 0), "reuse");
    ck_assert_double_eq(wm_json_number_at(reuse, "within_warp"), 0);
    ck_assert_double_eq_tol(wm_json_number_at(reuse, "between_warps"), 14.0 / 80, 1e-9);
    ck_assert_double_eq_tol(wm_json_number_at(reuse, "between_blocks"), 1.0 / 80, 1e-9);
}
END_TEST

START_TEST(prints_a_table_for_people) {
    const wm_process_result result = TEST_WARPMARK("locality", "--filter", "coalescing/gather");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.output.data, "on emu:h100");
    ASSERT_CONTAINS(result.output.data, "data-dependent");
    ASSERT_CONTAINS(result.output.data, "table + 4*<data>");
    ASSERT_CONTAINS(result.output.data, "Of the known addresses only");
}
END_TEST

START_TEST(refuses_the_host) {
    const wm_process_result result = TEST_WARPMARK("locality", "--device", "host");
    ASSERT_EXITS(result, 2);
    ASSERT_CONTAINS(result.errors.data, "host runs no kernels");
}
END_TEST

TEST_SUITE(TEST(answers_in_a_second_for_a_billion_threads),
           TEST_LOOP(a_sample_is_near_the_whole, WM_COUNT(sampled)),
           TEST(tells_the_levels_of_reuse_apart), TEST(prints_a_table_for_people),
           TEST(refuses_the_host));
