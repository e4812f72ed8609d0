/* What a result file keeps of an output, and what two such digests can tell. */
#ifndef WM_RESULT_DIGEST_H
#define WM_RESULT_DIGEST_H

#include "base/arena.h"
#include "result/tolerance.h"

/* How the name ends of the output that holds what a program's later reads have overwritten. */
#define WM_EARLIER_READS " before its last read"

typedef struct {
    wm_output output; /* a count of 0 in files that say nothing of the elements */
    const char *hash;
    /* These four are of the finite values; NaN for integers. */
    double sum;
    double norm;
    double projection; /* the sum with seeded signs, which also notices values that change places */
    double tolerance;  /* of the norm of an error that is allowed */
    double worst_error; /* against what was expected, as a share of what is allowed; or NaN */
    const char *sketch; /* of reals that have no reference; or NULL */
    const char *kernel; /* of a program: the last that was given this memory; or NULL */
    wm_element reals;   /* of its bytes of no type: the widest that its kernels compute, or WM_U8 */
} wm_digest;

/* `sketched` is for an output that will be compared with another run's. */
wm_status wm_digest_make(wm_arena *arena, const wm_output *output, const void *data, bool sketched,
                         wm_digest *digest, wm_error *error);

typedef enum {
    WM_DIGESTS_AGREE,
    WM_DIGESTS_DIFFER,
    WM_DIGESTS_CANNOT_TELL
} wm_digest_answer;

wm_digest_answer wm_digests_compare(const wm_digest *base, const wm_digest *now);

#endif
