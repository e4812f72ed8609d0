/* One request of a warp, in any space: where its lanes land, and telling the observers. */
#ifndef WM_EMU_MEMORY_LANDING_H
#define WM_EMU_MEMORY_LANDING_H

#include "emu/observe/events.h"

typedef struct {
    /* The caller gives these. */
    uint64_t addresses[WM_WARP_SIZE]; /* generic */
    uint32_t bytes;                   /* of a lane */
    const uint8_t *values;            /* for these two, see wm_shared_event */
    uint32_t request;

    wm_spread spread; /* in shared memory */
    uint8_t *memory[WM_WARP_SIZE];
    uint32_t global; /* masks of lanes */
    uint32_t shared;
    uint32_t local;
} wm_landing;

/* Resolves each lane's address, and tells the observers. False after a fault. */
bool wm_land(wm_warp *warp, const wm_op *op, uint32_t mask, wm_landing *places);

#endif
