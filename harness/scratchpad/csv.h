/* Lifetimes as CSV: the columns id, lower, upper and size, and optionally alignment. */
#ifndef WM_SCRATCHPAD_CSV_H
#define WM_SCRATCHPAD_CSV_H

#include "scratchpad/plan.h"

#include <stdio.h>

/* The plan lives in the arena, and borrows `name`. The heading may give the columns in any order
 * and letter case, among others, and sets the separator: comma, semicolon or tab. WM_BAD_INPUT
 * names the line. */
wm_status wm_lifetimes_parse(wm_arena *arena, const char *name, const char *text, wm_plan *plan,
                             wm_error *error);

/* Writes the same columns, and `offset`. */
void wm_lifetimes_write(FILE *stream, const wm_plan *plan);

#endif
