/* A user's small project, for scripts that edit, run and gate it. */
#ifndef WM_TESTS_SUPPORT_PROJECT_H
#define WM_TESTS_SUPPORT_PROJECT_H

#include "tests/support/runs.h"

/* Runs the script in a repository with one commit: c.json, whose k.cu computes o = f(a) from f.h.
 * The script has `formula EXPRESSION [FILE]`, `flags JSON`, `commit`, `run` and `gate`. */
wm_process_result test_in_project(const char *script);

#endif
