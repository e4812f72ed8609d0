/* Shared by the timer's kernels and the cuda device. */
#ifndef WM_KERNELS_COMMON_TIMING_H
#define WM_KERNELS_COMMON_TIMING_H

/* In host memory that the GPU can see. */
typedef struct {
    unsigned open;      /* set by the host when the sample is queued */
    unsigned timed_out; /* set by the kernel if it gave up first */
} timing_gate;

enum {
    TIMING_FLUSH_THREADS = 256,
    TIMING_HOLD_MILLISECONDS = 1500 /* below a display's watchdog, which is commonly 2 s */
};

#endif
