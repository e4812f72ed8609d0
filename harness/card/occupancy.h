/* What a kernel takes from an SM, and how many of its blocks fit there. */
#ifndef WM_CARD_OCCUPANCY_H
#define WM_CARD_OCCUPANCY_H

#include "card/shape.h"

#include <stdbool.h>

/* NaN is unknown. */
typedef struct {
    double registers;    /* of a thread */
    double shared_bytes; /* of a block, static and dynamic */
    double spill_bytes;  /* of a thread */
    double blocks_per_sm;
    double occupancy;     /* resident threads as a share of the most */
    uint32_t barriers;    /* of a block; 0 if unknown */
    uint32_t stack_bytes; /* of a thread, spills included; 0 if unknown */
    uint32_t carveout;    /* 1 + the percentage of shared memory that it prefers; 0 for none */
} wm_resources;

wm_resources wm_resources_unknown(void);

/* 1 if they are unknown. */
uint32_t wm_resources_registers(const wm_resources *resources);

/* Reads a kernel's registers and spills from the output of `ptxas -v`, which may be NULL. Leaves
 * them as they are when the kernel is not there. */
void wm_resources_read_log(wm_resources *resources, const char *log, const char *kernel);

/* Sets blocks_per_sm and occupancy from the other fields. They stay unknown if the registers are.
 */
void wm_resources_place(wm_resources *resources, const wm_card *card, uint32_t block_threads);

/* Blocks that fit on one SM; 0 if none does, or if the toolkit does not know the architecture. */
uint32_t wm_occupancy_blocks(const wm_card *card, uint32_t block_threads, uint32_t registers,
                             uint32_t shared_bytes);

/* The L1 that is left when an SM holds `blocks` of this much shared memory each. */
uint64_t wm_occupancy_l1_bytes(const wm_card *card, uint64_t blocks, uint64_t shared_bytes);

/* The largest block whose registers fit in an SM; and WM_SKIPPED for a larger one. */
uint32_t wm_occupancy_most_threads(uint32_t registers);
wm_status wm_occupancy_check_registers(const wm_shape *shape, uint32_t registers, wm_error *error);

/* WM_SKIPPED if the launch is cooperative, and the card does not hold all its blocks at once. */
wm_status wm_occupancy_check_cooperative(const wm_card *card, const wm_shape *shape,
                                         uint32_t registers, uint64_t static_bytes,
                                         wm_error *error);

#endif
