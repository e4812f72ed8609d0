/* What `synthetic` and `exhaustion` share: objects, of which a random part is deleted. */
#ifndef WM_SUITES_COMPACTION_THINNING_H
#define WM_SUITES_COMPACTION_THINNING_H

#include "kernels/compaction/synthetic.h"
#include "suites/compaction/heap.h"

/* The first buffers of both workloads. */
enum {
    WM_THINNING_VALUES,
    WM_THINNING_DOOMED,
    WM_THINNING_TABLE, /* references to the thinned type by number, while a heap is built */
    WM_THINNING_BUFFERS
};

#define WM_THINNING_PARAMS(on_gpu, on_cpu)                                                         \
    {.name = "objects",                                                                            \
     .least = 1,                                                                                   \
     .most = 1 << 28,                                                                              \
     .gpu_default = (on_gpu),                                                                      \
     .cpu_default = (on_cpu),                                                                      \
     .work_power = 1,                                                                              \
     .help = "objects of each type that the heap starts with"},                                    \
        {.name = "delete_percent",                                                                 \
         .most = 100,                                                                              \
         .gpu_default = 60,                                                                        \
         .cpu_default = 60,                                                                        \
         .help = "the share of the first type that is deleted"},                                   \
        WM_HEAP_FACTOR_PARAM

uint64_t wm_thinning_objects(const wm_case *problem);
uint64_t wm_thinning_survivors(const wm_case *problem);

void wm_thinning_plan(wm_case *problem);
void wm_thinning_fill(wm_case *problem);

/* The digest that an object should have. */
uint32_t wm_thinning_digest(const wm_case *problem, uint32_t type, uint64_t number);

/* Its types have links only if they are `paired`. */
heap_layout wm_thinning_shape(uint32_t blocks, bool paired);

/* Asks for an object for each null entry of `table`. */
wm_status wm_thinning_create(wm_trial *trial, const wm_heap *heap, uint32_t type, wm_address table,
                             uint64_t count);

/* Deletes the doomed. Unless `partners` is 0, pairs the rest with that table's objects. */
wm_status wm_thinning_thin(wm_trial *trial, const wm_heap *heap, wm_address partners,
                           wm_address pairing);

/* Writes a digest for each number, or 0 where there is no such object. */
wm_status wm_thinning_export(wm_trial *trial, const wm_heap *heap, uint32_t type, wm_address out);

#endif
