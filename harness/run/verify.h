/* Checking an output against the expected one. */
#ifndef WM_RUN_VERIFY_H
#define WM_RUN_VERIFY_H

#include "run/workload.h"

/* Fills `data` with values that all fail against the buffer's expected ones: NaN for reals, and the
 * complement for integers. With nothing expected yet, integers get the byte `pattern`. */
void wm_poison(const wm_buffer *buffer, uint8_t pattern, void *data);

/* WM_WRONG says how many elements differ, and names the first. NaN always fails. */
wm_status wm_verify(const wm_buffer *buffer, const void *actual, wm_error *error);

/* Of two runs after poisons of different patterns: WM_WRONG if an element kept both. */
wm_status wm_verify_written(const wm_buffer *buffer, const void *first, uint8_t first_pattern,
                            const void *second, uint8_t second_pattern, wm_error *error);

wm_status wm_digest_output(wm_arena *arena, const wm_buffer *buffer, const void *data,
                           wm_digest *digest, wm_error *error);

#endif
