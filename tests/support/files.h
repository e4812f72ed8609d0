/* Each test has a scratch folder and an arena, which end with it. Tests run in the repository's
 * root. Every function here fails the test if it cannot do its work. */
#ifndef WM_TESTS_SUPPORT_FILES_H
#define WM_TESTS_SUPPORT_FILES_H

#include "base/json.h"
#include "base/process.h"

void test_files_begin(void);
void test_files_end(void);

wm_arena *test_arena(void);
char *test_format(const char *format, ...) WM_PRINTF(1, 2);

/* A path in the scratch folder, in WARPMARK_CORPUS, and in the build folder. */
const char *test_path(const char *name);
const char *test_corpus(const char *name);
const char *test_built(const char *name);

/* These write a file in the scratch folder, and return its path. */
const char *test_write(const char *name, const char *text);
const char *test_write_bytes(const char *name, const void *data, size_t size);

/* Text with ' for each ", as is handy for JSON in C. */
char *test_quoted(const char *text);

wm_bytes test_read(const char *path);

/* The document ends with the test. */
json_t *test_json(const char *text);

/* Runs a program, or the built warpmark. */
wm_process_result test_spawn(const char *const *arguments);
#define TEST_SPAWN(...) test_spawn((const char *const[]){__VA_ARGS__, NULL})
#define TEST_WARPMARK(...) TEST_SPAWN(test_built("warpmark"), __VA_ARGS__)

#define ASSERT_EXITS(result, code) test_assert_exit(result, code, __FILE__, __LINE__)
void test_assert_exit(wm_process_result result, int code, const char *file, int line);

/* Runs `work` with its first calloc failing, then its second, and so on. Each run must end in a
 * report of that, and the last, in which none fails, in WM_OK. Returns the number of runs. */
int64_t test_fail_each_allocation(wm_status (*work)(wm_error *error));

#endif
