/* Reads a GPU's counters for the built-in variants, with Nsight Compute. */
#ifndef WM_RUN_COUNTERS_H
#define WM_RUN_COUNTERS_H

#include "device/info.h"
#include "result/row.h"

#define WM_COUNTERS_FILE "measured.json"

typedef struct {
    const wm_row *emulated;
    const char *failure; /* why it was not read, or NULL */
    wm_counts card;
    /* From the static profile; NaN is unknown. */
    double sectors_per_request;
    double l1_hit_rate;
} wm_counter_reading;

typedef struct {
    wm_arena *arena;
    const wm_device_info *gpu;
    const char *filter;
    const char *folder; /* of the logs, and of WM_COUNTERS_FILE: the rows with their hit rates */
    double deadline;    /* on wm_clock_now, after which no reading starts */
    wm_status (*hear)(const wm_counter_reading *reading, wm_error *error);
    /* These count variants. */
    size_t wanted;
    size_t read;
    size_t untried;
} wm_counter_survey;

/* A variant that cannot be read is no failure, unless none could be. */
wm_status wm_counters_read(wm_counter_survey *asked, wm_error *error);

#endif
