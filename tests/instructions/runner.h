/* Instructions at their edge values, with results worked out from the PTX manual. The same cases
 * run on the emulator in the tests, and on a GPU under gpu-check. */
#ifndef WM_TESTS_INSTRUCTIONS_RUNNER_H
#define WM_TESTS_INSTRUCTIONS_RUNNER_H

#include "device/device.h"

/* `code` reads the inputs from l0 to l2, or from their low bits in r0 to r2 and h0 to h2, or as
 * predicates in p0 to p2. It leaves its result in l, r, h or p, and may use t, u and q, its lane's
 * number in `lane`, and 16 zeroed bytes of its own at the addresses `far` and `near`. `cells` is 3
 * KiB of shared memory. A whole warp runs it, and lane 5's result counts. */
typedef struct {
    const char *code;
    uint64_t in[3];
    uint64_t expected;
    uint64_t slack;      /* in units of the last place, for an approximation */
    uint32_t least_arch; /* 0 for any */
} instruction_case;

/* Each ends with a case of no code. */
extern const instruction_case integer_cases[];
extern const instruction_case real_cases[];
extern const instruction_case warp_cases[];
extern const instruction_case narrow_cases[];
extern const instruction_case matrix_cases[];

/* For sm_90 alone. A cluster of two blocks of 128 threads runs each, and thread 39 of the second
 * counts. They also have `thread`, its number in its block, and the 16 KiB of `tile`. */
extern const instruction_case hopper_cases[];

typedef struct {
    const instruction_case **cases; /* those that the card can run */
    uint64_t *results;
    size_t count;
    const char *ptx[2]; /* the second has Hopper's cases, or is NULL */
} instruction_run;

wm_status instructions_run(wm_arena *arena, const wm_device_info *info,
                           const wm_case_settings *settings, instruction_run *run, wm_error *error);

bool instruction_result_is_near(const instruction_case *tested, uint64_t result, uint64_t other);

#endif
