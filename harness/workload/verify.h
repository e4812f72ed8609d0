/* Checking an output against the expected one. */
#ifndef WM_WORKLOAD_VERIFY_H
#define WM_WORKLOAD_VERIFY_H

#include "workload/workload.h"

/* Fills `data` with values that all fail against the buffer's expected ones: NaN for reals, unless
 * that is expected, and the complement for integers. With nothing expected yet, integers get the
 * byte `pattern`. */
void wm_poison(const wm_buffer *buffer, uint8_t pattern, void *data);

/* The byte that such a poison is made of, as far as it does not follow the expected values. */
uint8_t wm_poison_byte(const wm_buffer *buffer, uint8_t pattern);

/* The buffer's elements, with the tolerance that its expected values give it. */
wm_output wm_output_of(const wm_buffer *buffer);

/* WM_WRONG says how many elements differ, and names the first. *worst is the largest error, as a
 * share of what is allowed. */
wm_status wm_verify(const wm_buffer *buffer, const wm_output *output, const void *actual,
                    double *worst, wm_error *error);

/* Says why a kernel that does nothing useful would pass, and returns whether one would. */
bool wm_verify_is_weak(const wm_buffer *buffer, const wm_output *output, wm_error *why);

/* Of two runs after poisons of these patterns: WM_WRONG if an element kept both. */
wm_status wm_verify_written(const wm_buffer *buffer, const void *first, uint8_t first_pattern,
                            const void *second, uint8_t second_pattern, wm_error *error);

#endif
