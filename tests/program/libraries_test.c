/* The order of a program's work, and the libraries that it calls. */
#include "tests/support/runs.h"

#include <glib.h>

enum {
    ORDERING_CASES = 35
};

START_TEST(each_mistake_of_ordering_is_found_and_its_cure_raises_nothing) {
    const char *numbers = "0";
    for (int i = 1; i < ORDERING_CASES; i++) {
        numbers = test_format("%s, %d", numbers, i);
    }
    g_autofree char *source = g_canonicalize_filename("tests/program/ordering.cu", NULL);
    const char *config = test_format(
        "{\"workload\": \"ordering\", \"params\": {\"n\": [%s], \"way\": [\"right\", \"wrong\"]},"
        " \"program\": {\"sources\": [\"%s\"], \"args\": [\"{n}\", \"{way}\"]}}",
        numbers, source);
    ASSERT_EXITS(TEST_RUN_CONFIG(test_write("config.json", config), "--device", "emu:h100"), 3);
    const wm_results *results = TEST_RESULTS();
    ck_assert_uint_eq(results->row_count, 2 * (size_t)ORDERING_CASES);
    for (size_t i = 0; i < results->row_count; i++) {
        const wm_row *row = &results->rows[i];
        ck_assert_msg(i % 2 == 0 ? row->status == WM_ROW_OK
                                 : wm_row_has_flag(row, WM_FLAG_FINDINGS_ONLY) &&
                                       strcmp(row->findings.items[0].check, "stream-race") == 0,
                      "%s: %s", wm_params_format(&row->params).text, row->reason);
    }
    ASSERT_CONTAINS(results->rows[1].reason,
                    "consume (ordering.cu:22) in stream 2 reads byte 0 of allocation 3, which "
                    "produce (ordering.cu:17) in stream 1 writes, and nothing orders the two");
    ASSERT_CONTAINS(results->rows[39].reason, "the host reads byte 400 of allocation 1, which a "
                                              "copy in stream 1 writes, and has not waited");
}
END_TEST

START_TEST(cublas_and_curand_give_what_plain_loops_do) {
    ASSERT_EXITS(TEST_WARPMARK("run", "--device", "emu:h100", "--out", test_path("out.json"),
                               "--strict", "--tolerate", "refused-launch", "tests/program/blas.cu"),
                 0);
    const wm_part *part = wm_row_part(TEST_RESULTS()->rows, "cublasSgemm_v2");
    ck_assert(part->launches->of_library);
    ck_assert_uint_eq(part->launches->count, 4);
}
END_TEST

TEST_SUITE(TEST(each_mistake_of_ordering_is_found_and_its_cure_raises_nothing),
           TEST(cublas_and_curand_give_what_plain_loops_do));
