/* How a run is to be timed. */
#ifndef WM_WORKLOAD_TIMING_H
#define WM_WORKLOAD_TIMING_H

#include "device/device.h"

enum {
    WM_LEAST_ROUNDS = 10,
    WM_MOST_ROUNDS = 1000
};

typedef struct wm_timing {
    wm_measure_mode mode;
    double precision;   /* of a median's interval: half its width, as a share of the median */
    double max_seconds; /* of sampling, for a row */
} wm_timing;

static inline const char *wm_timing_mode_name(wm_measure_mode mode) {
    return mode == WM_MEASURE_COLD ? "cold" : mode == WM_MEASURE_BATCH ? "batch" : "once";
}

#endif
