/* The published times of kernels of many kinds, of atomics, and of two ladders. */
#ifndef WM_TESTS_VALIDATION_KINDS_H
#define WM_TESTS_VALIDATION_KINDS_H

#include "tests/validation/machine.h"

/* Each adds every `step`th row. */
wm_status read_kinds(wm_arena *arena, const places *at, size_t step, readings *all,
                     wm_error *error);
wm_status read_atomics(wm_arena *arena, const places *at, size_t step, readings *all,
                       wm_error *error);

/* The transposes and the histograms, each ladder from its slowest. */
wm_status read_ladders(wm_arena *arena, const places *at, readings *transposes,
                       readings *histograms, wm_error *error);

#endif
