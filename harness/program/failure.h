/* A program that says that it has failed. Many do, and still exit 0. */
#ifndef WM_PROGRAM_FAILURE_H
#define WM_PROGRAM_FAILURE_H

#include "base/file.h"

/* WM_BAD_INPUT unless it is an extended regular expression. */
wm_status wm_fail_pattern_check(const char *pattern, wm_error *error);

/* WM_WRONG quotes the first line of `printed` that matches, colours aside. NULL stands for the
 * default pattern, and an empty one matches nothing. The text is spoilt. */
wm_status wm_fail_pattern_search(const char *pattern, wm_bytes printed, wm_error *error);

#endif
