/* Declares a file's tests. The suite is named after its file, and the linker lists it. */
#ifndef WM_TESTS_SUPPORT_SUITE_H
#define WM_TESTS_SUPPORT_SUITE_H

#include "base/error.h"
#include "base/sizes.h"

#include <check.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const TTest *test;
    int loops;         /* the test sees _i from 0 to loops - 1 */
    bool needs_corpus; /* it is skipped unless WARPMARK_CORPUS is set */
} test_entry;

#define TEST(name)                                                                                 \
    { name, 1, false }
#define TEST_LOOP(name, count)                                                                     \
    { name, (int)(count), false }
#define TEST_CORPUS(name, count)                                                                   \
    { name, (int)(count), true }

typedef struct {
    const char *file;
    void (*add)(TCase *tests, int *skipped);
} test_suite;

void test_add_entries(TCase *tests, const test_entry *entries, size_t count, int *skipped);

#define TEST_SUITE(...)                                                                            \
    static void add_tests_(TCase *tests, int *skipped) {                                           \
        const test_entry entries[] = {__VA_ARGS__};                                                \
        test_add_entries(tests, entries, WM_COUNT(entries), skipped);                              \
    }                                                                                              \
    static const test_suite suite_ = {__FILE__, add_tests_};                                       \
    __attribute__((used, section("test_suites"))) static const test_suite *const listed_ = &suite_

/* Both expect a wm_error named `error` in scope. */
#define ASSERT_OK(call) ck_assert_msg((call) == WM_OK, "%s: %s", #call, error.text)
#define ASSERT_FAILS(call, status, part)                                                           \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ASSERT_CONTAINS(error.text, part);                                                         \
    } while (0)

#define ASSERT_CONTAINS(text, part) test_assert_contains(text, part, __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *part, const char *file, int line);

#endif
