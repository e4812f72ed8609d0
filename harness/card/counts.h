/* The emulator's counters. docs/emulator.md defines each. */
#ifndef WM_CARD_COUNTS_H
#define WM_CARD_COUNTS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define WM_COUNTERS(X)                                                                             \
    X(WARP_INSTRUCTIONS, "warp_instructions")                                                      \
    X(THREAD_INSTRUCTIONS, "thread_instructions")                                                  \
    X(GLOBAL_LOAD_REQUESTS, "global_load_requests")                                                \
    X(GLOBAL_LOAD_SECTORS, "global_load_sectors")                                                  \
    X(GLOBAL_LOAD_BYTES, "global_load_bytes")                                                      \
    X(GLOBAL_STORE_REQUESTS, "global_store_requests")                                              \
    X(GLOBAL_STORE_SECTORS, "global_store_sectors")                                                \
    X(GLOBAL_STORE_BYTES, "global_store_bytes")                                                    \
    X(SHARED_LOAD_WAVEFRONTS, "shared_load_wavefronts")                                            \
    X(SHARED_STORE_WAVEFRONTS, "shared_store_wavefronts")                                          \
    X(SHARED_BANK_CONFLICTS, "shared_bank_conflicts")                                              \
    X(LOCAL_REQUESTS, "local_requests")                                                            \
    X(L1_HIT_SECTORS, "l1_hit_sectors")                                                            \
    X(L2_HIT_SECTORS, "l2_hit_sectors")                                                            \
    X(DRAM_BYTES, "dram_bytes")                                                                    \
    X(ATOMICS, "atomics")                                                                          \
    X(BARRIERS, "barriers")                                                                        \
    X(LAUNCHES, "launches")

#define WM_COUNTER_ENUM(name, text) WM_COUNT_##name,
typedef enum {
    WM_COUNTERS(WM_COUNTER_ENUM) WM_COUNTER_COUNT
} wm_counter;

typedef struct {
    uint64_t of[WM_COUNTER_COUNT];
} wm_counts;

const char *wm_counter_name(wm_counter counter);

/* Its counterpart in Nsight Compute, or NULL. */
const char *wm_counter_ncu_metric(wm_counter counter);

void wm_counts_add(wm_counts *total, const wm_counts *more);

/* Only a result file can lack a count. */
#define WM_COUNT_ABSENT UINT64_MAX

/* NaN if the count is absent, or `counts` is NULL. */
static inline double wm_count(const wm_counts *counts, wm_counter counter) {
    return counts == NULL || counts->of[counter] == WM_COUNT_ABSENT ? (double)NAN
                                                                    : (double)counts->of[counter];
}

/* Loaded and stored. */
static inline double wm_counts_global_sectors(const wm_counts *counts) {
    return wm_count(counts, WM_COUNT_GLOBAL_LOAD_SECTORS) +
           wm_count(counts, WM_COUNT_GLOBAL_STORE_SECTORS);
}

#endif
