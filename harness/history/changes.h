/* The steps and drifts in a series of positive values. docs/history.md gives the method. */
#ifndef WM_HISTORY_CHANGES_H
#define WM_HISTORY_CHANGES_H

#include "base/arena.h"

enum {
    WM_LEAST_TIMED_RUNS = 6 /* half of them on each side of a step */
};

typedef struct {
    uint32_t position; /* of its commit; never less than the one before */
    double value;
    double error; /* of its logarithm, as its own run knows it; 0 if unknown */
} wm_reading;

typedef struct {
    bool drift;
    uint32_t since; /* the last position before it */
    uint32_t position;
    double ratio; /* a drift's leaves out the steps within it */
} wm_change;

typedef struct {
    wm_change *items;
    size_t count;
} wm_changes;

typedef struct {
    double threshold; /* as a share */
    double tail;      /* the chance that noise alone gives a change; 0 for exact values */
} wm_sensitivity;

/* Appends the steps, then the drifts. */
wm_status wm_changes_find(wm_arena *arena, const wm_reading *readings, size_t count,
                          wm_sensitivity sensitivity, wm_changes *changes, wm_error *error);

#endif
