/* Runs the built program, and reads what it wrote. */
#ifndef WM_TESTS_SUPPORT_RUNS_H
#define WM_TESTS_SUPPORT_RUNS_H

#include "result/results.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

/* They end with the test. */
const wm_results *test_load_results(const char *path);

/* Fails the test if there is no such row. `device` may be NULL for any. */
const wm_row *test_result_row(const wm_results *results, const char *variant, const char *device);

/* Writes config.json from text with ' for each ", and returns its path. */
const char *test_config(const char *text);

/* Makes programs that the test starts load the stand-in driver, with these settings. */
void test_use_standin(const char *settings);

/* Runs a config, with further options, into out.json. */
#define TEST_RUN_CONFIG(config, ...)                                                               \
    TEST_WARPMARK("run", config, "--out", test_path("out.json"), __VA_ARGS__)
#define TEST_RESULTS() test_load_results(test_path("out.json"))

/* Runs a bash script in the scratch folder, where $W is the built program. */
wm_process_result test_script(const char *script);

#endif
