/* Built-in variants, watched and translated. Compiling them all takes minutes, so the tests take
 * each workload's last variant, and `make both-ways` the rest. */
#include "suites/registry.h"
#include "tests/support/cases.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static bool at_length(void) {
    return getenv("WARPMARK_TEST_AT_LENGTH") != NULL;
}

/* The probes, which run on request, come last. */
static int workload_count(void) {
    int count = 0;
    while (wm_builtin_workloads[count] != NULL &&
           (at_length() || !wm_builtin_workloads[count]->on_request)) {
        count++;
    }
    return count;
}

static void assert_same_bits(const char *workload, const wm_row *watched) {
    const wm_row *fast =
        test_row(TEST_RUN(workload, NULL, watched->variant, .translated = true), watched->variant);
    ck_assert_msg(fast->status == WM_ROW_OK, "%s, %s: %s", workload, fast->variant, fast->reason);
    ck_assert_uint_eq(fast->output_count, watched->output_count);
    for (size_t i = 0; i < fast->output_count; i++) {
        ck_assert_msg(strcmp(fast->outputs[i].hash, watched->outputs[i].hash) == 0,
                      "%s, %s: output %zu differs", workload, fast->variant, i);
    }
}

START_TEST(a_variant_gives_the_same_bits_both_ways) {
    const char *workload = wm_builtin_workloads[_i]->name;
    const wm_case_rows *rows = TEST_RUN(workload);
    size_t compared = 0;
    for (size_t i = rows->count; i-- > 0 && (at_length() || compared == 0);) {
        if (rows->items[i].status != WM_ROW_SKIPPED) {
            assert_same_bits(workload, &rows->items[i]);
            compared++;
        }
    }
    ck_assert_uint_gt(compared, 0);
}
END_TEST

TEST_SUITE(TEST_LOOP(a_variant_gives_the_same_bits_both_ways, workload_count()));
