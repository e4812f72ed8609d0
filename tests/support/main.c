/* Runs the suite of the file that is named, or all of them. */
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TIMEOUT_SECONDS = 600
};

extern const test_suite *const suites_begin[] __asm__("__start_test_suites");
extern const test_suite *const suites_end[] __asm__("__stop_test_suites");

void test_add_entries(TCase *tests, const test_entry *entries, size_t count, int *skipped) {
    for (const test_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->needs_corpus && getenv("WARPMARK_CORPUS") == NULL) {
            printf("skipped: %s needs WARPMARK_CORPUS\n", entry->test->name);
            *skipped += entry->loops;
        } else {
            tcase_add_loop_test(tests, entry->test, 0, entry->loops);
        }
    }
}

void test_assert_contains(const char *text, const char *part, const char *file, int line) {
    ck_assert_msg(text != NULL && strstr(text, part) != NULL,
                  "%s:%d: \"%.200s\" is not in \"%.1500s\"", file, line, part,
                  text == NULL ? "(null)" : text);
}

int main(int count, char **arguments) {
    SRunner *runner = srunner_create(NULL);
    int skipped = 0;
    for (const test_suite *const *next = suites_begin; (uintptr_t)next < (uintptr_t)suites_end;
         next++) {
        if (count < 2 || strcmp(arguments[1], (*next)->file) == 0) {
            Suite *suite = suite_create((*next)->file);
            TCase *tests = tcase_create("tests");
            tcase_set_timeout(tests, TIMEOUT_SECONDS);
            tcase_add_checked_fixture(tests, test_files_begin, test_files_end);
            (*next)->add(tests, &skipped);
            suite_add_tcase(suite, tests);
            srunner_add_suite(runner, suite);
        }
    }
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    const int run = srunner_ntests_run(runner);
    printf("total: %d passed, %d failed, %d skipped\n", run - failed, failed, skipped);
    srunner_free(runner);
    return failed == 0 && run + skipped > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
