/* From an emulated address to host memory. Nothing else turns one into a pointer, and each of these
 * checks bounds and alignment first. On a fault they report it and return false. */
#ifndef WM_EMU_MEMORY_RESOLVE_H
#define WM_EMU_MEMORY_RESOLVE_H

#include "emu/fault.h"

typedef struct {
    uint64_t address; /* generic */
    uint64_t bytes;
    uint32_t alignment;
    bool write;
} wm_range;

/* The generic address of an address in a state space. */
static inline uint64_t wm_generic_address(wm_ptx_space space, uint64_t address) {
    return space == WM_PTX_SHARED ? wm_window_base(WM_WINDOW_SHARED) + (uint32_t)address : address;
}

static inline void wm_note_use(const wm_warp *warp, wm_region *region, bool write) {
    const uint8_t use = !write                ? WM_USE_READ
                        : wm_is_watched(warp) ? WM_USE_WRITTEN
                                              : WM_USE_WRITTEN_UNSEEN;
    if ((__atomic_load_n(&region->uses, __ATOMIC_RELAXED) & use) == 0) {
        wm_region_note(warp->launch->emu, region, use);
    }
}

/* A buffer or a shared array, by the addresses that an operation uses. */
typedef struct {
    uint64_t start;
    uint64_t bytes;
    uint8_t *memory;
} wm_extent;

/* The one that this address is meant for, or one of no bytes. The caller checks the bounds. */
wm_extent wm_extent_at(wm_warp *warp, wm_ptx_space space, uint64_t address, bool write);

static inline bool wm_extent_holds(wm_extent extent, uint64_t address, uint64_t bytes) {
    return wm_is_inside(address - extent.start, bytes, extent.bytes);
}

/* A place in the shared memory of a cluster's block. */
typedef struct {
    wm_block *owner;
    uint32_t offset;
} wm_shared_spot;

/* The generic address by which a warp reaches the same place in the block of this rank. */
uint64_t wm_map_to_rank(const wm_warp *warp, uint64_t address, uint32_t rank);

/* Of the block that a generic address in shared memory is meant for. There may be no such block. */
static inline uint64_t wm_rank_at(const wm_warp *warp, uint64_t address) {
    const uint32_t arrays = warp->launch->kernel->array_count;
    return wm_array_number(address) < arrays || arrays == 0 ? warp->block->rank
                                                            : wm_array_number(address) / arrays - 1;
}

/* In any space. */
bool wm_resolve(wm_culprit culprit, wm_range range, uint8_t **memory);

/* These also fault for an address in another space, and the last for one in another block. */
bool wm_resolve_global(wm_culprit culprit, wm_range range, uint8_t **memory);
bool wm_resolve_cluster(wm_culprit culprit, wm_range range, wm_shared_spot *spot);
bool wm_resolve_shared(wm_culprit culprit, wm_range range, uint32_t *offset);

#endif
