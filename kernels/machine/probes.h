/* What the probes and their host code agree on. */
#ifndef WM_KERNELS_MACHINE_PROBES_H
#define WM_KERNELS_MACHINE_PROBES_H

enum {
    PROBE_CHAINS = 16,   /* of a thread, which do not wait for each other */
    PROBE_DEPTH = 16,    /* the steps of each in a round */
    PROBE_PRODUCTS = 16, /* of a warp, in a round */
    PROBE_STAGED = 4     /* vectors that a thread copies between two barriers */
};

#endif
