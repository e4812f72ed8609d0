#include "tests/support/runs.h"

#include <stdlib.h>

/* The list keeps them reachable until the test's process ends. */
static wm_results loaded[256];
static size_t loaded_count;

const wm_results *test_load_results(const char *path) {
    wm_error error;
    ck_assert_uint_lt(loaded_count, WM_COUNT(loaded));
    wm_results *results = &loaded[loaded_count++];
    ASSERT_OK(wm_results_load(path, results, &error));
    return results;
}

const wm_row *test_result_row(const wm_results *results, const char *variant, const char *device) {
    size_t i = 0;
    while (i < results->row_count &&
           (strcmp(results->rows[i].variant, variant) != 0 ||
            (device != NULL && strcmp(results->rows[i].device, device) != 0))) {
        i++;
    }
    ck_assert_msg(i < results->row_count, "no row of %s", variant);
    return &results->rows[i];
}

const char *test_config(const char *text) {
    return test_write("config.json", test_quoted(text));
}

void test_use_standin(const char *settings) {
    setenv("LD_LIBRARY_PATH", test_built("tests/standin"), 1);
    setenv("WARPMARK_STANDIN", settings, 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
}

wm_process_result test_script(const char *script) {
    char *program = realpath(test_built("warpmark"), NULL);
    setenv("W", program, 1);
    free(program);
    return TEST_SPAWN("env", "-C", test_path(""), "bash", "-euc", script);
}
