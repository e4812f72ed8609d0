/* The emulator's counters. docs/emulator.md defines each. */
#ifndef WM_CARD_COUNTS_H
#define WM_CARD_COUNTS_H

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

void wm_counts_add(wm_counts *total, const wm_counts *more);

/* Loaded and stored. */
static inline uint64_t wm_counts_global_sectors(const wm_counts *counts) {
    return counts->of[WM_COUNT_GLOBAL_LOAD_SECTORS] + counts->of[WM_COUNT_GLOBAL_STORE_SECTORS];
}

#endif
