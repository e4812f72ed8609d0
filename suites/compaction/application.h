/* Runs a simulation whose objects live in a heap, and compacts the heap when a trigger says so. */
#ifndef WM_SUITES_COMPACTION_APPLICATION_H
#define WM_SUITES_COMPACTION_APPLICATION_H

#include "suites/compaction/heap.h"

/* The config of such a workload. Its parameters include `steps` and WM_APPLICATION_PARAMS. */
typedef struct {
    heap_layout (*shape)(const wm_case *problem);
    wm_status (*populate)(wm_trial *trial, wm_heap *heap); /* the heap is empty */
    wm_status (*step)(wm_trial *trial, const wm_heap *heap, uint32_t step);
    wm_status (*export_outputs)(wm_trial *trial, const wm_heap *heap);
} wm_application;

#define WM_APPLICATION_PARAMS                                                                      \
    WM_HEAP_FACTOR_PARAM, WM_HEAP_K1_PARAM(16),                                                    \
        {.name = "every",                                                                          \
         .most = 1 << 20,                                                                          \
         .gpu_default = 8,                                                                         \
         .cpu_default = 4,                                                                         \
         .help = "compact after every this many steps; 0 for never"},                              \
    {                                                                                              \
        .name = "k2", .most = HEAP_MOST_BLOCKS,                                                    \
        .help = "also compact a type when it has this many candidate blocks; 0 for never"          \
    }

enum {
    WM_APPLICATION_VARIANTS = 3
};

/* A row is the whole simulation, with its compactions. */
extern const wm_variant wm_application_variants[WM_APPLICATION_VARIANTS];

/* From `plan`: reserves each variant's heap. */
void wm_application_reserve(wm_case *problem);

#endif
