#include "emu/memory/heap.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_HEAP_BYTES (8 * WM_MIB) /* as on a card */

enum {
    BLOCK_UNIT = 16,
    RESTING_BLOCKS = 1 << 16 /* freed ones that keep their windows, so that late uses are found */
};

static uint64_t charge_for(uint64_t bytes) {
    return wm_round_up(wm_max(bytes, 1), BLOCK_UNIT);
}

/* Freed blocks form a queue, and the one that has rested longest is used again. */
static size_t find_block(wm_emu *emu) {
    wm_malloc_heap *heap = &emu->heap;
    if (heap->freed_count > RESTING_BLOCKS) {
        const size_t index = heap->first_freed;
        heap->first_freed = heap->blocks[index].next_freed;
        heap->freed_count--;
        return index;
    }
    WM_PUSH(&emu->arena, heap->blocks, heap->count, (wm_heap_block){0});
    return heap->count - 1;
}

void wm_emu_set_heap(wm_emu *emu, uint64_t bytes) {
    emu->options.heap_bytes = bytes;
}

/* The analyser loses a pointer that is stored in a region. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wanalyzer-malloc-leak"
#endif
bool wm_heap_allocate(wm_culprit culprit, uint64_t bytes, uint64_t *address) {
    wm_launch_state *launch = culprit.warp->launch;
    wm_emu *emu = launch->emu;
    const uint64_t room =
        emu->options.heap_bytes != 0 ? emu->options.heap_bytes : DEFAULT_HEAP_BYTES;
    *address = 0;
    if (wm_size_sum(emu->heap.used_bytes, charge_for(bytes)) > room) {
        return true;
    }
    const size_t index = find_block(emu);
    wm_region *region = &emu->heap.blocks[index].region;
    *region = (wm_region){.memory = malloc(charge_for(bytes)), .bytes = bytes, .owned = true};
    if (region->memory == NULL) {
        wm_fault_no_memory(culprit.warp);
        return false;
    }
    const wm_ptx_location location = culprit.op->source->location;
    snprintf(region->name, sizeof region->name, "malloc at %.24s:%u", location.file, location.line);
    memset(region->memory, WM_FRESH_BYTE, bytes);
    emu->heap.used_bytes += charge_for(bytes);
    *address = wm_window_base(WM_WINDOW_COUNT + index);
    launch->failure = wm_emu_undefine(emu, *address, launch->error);
    return launch->failure == WM_OK;
}

bool wm_heap_free(wm_culprit culprit, uint64_t address) {
    wm_malloc_heap *heap = &culprit.warp->launch->emu->heap;
    const uint64_t index = wm_window_of(address) - WM_WINDOW_COUNT;
    if (address == 0) {
        return true;
    }
    if (index >= heap->count || address != wm_window_base(wm_window_of(address))) {
        wm_fault(culprit, "frees 0x%" PRIx64 ", which malloc did not return", address);
        return false;
    }
    wm_region *region = &heap->blocks[index].region;
    if (region->memory == NULL) {
        wm_fault(culprit, "frees \"%s\" a second time", region->name);
        return false;
    }
    free(region->memory);
    free(region->written);
    region->memory = NULL;
    region->written = NULL;
    heap->used_bytes -= charge_for(region->bytes);
    *(heap->freed_count++ == 0 ? &heap->first_freed : &heap->blocks[heap->last_freed].next_freed) =
        index;
    heap->last_freed = index;
    return true;
}

void wm_heap_destroy(wm_emu *emu) {
    for (size_t i = 0; i < emu->heap.count; i++) {
        free(emu->heap.blocks[i].region.memory);
        free(emu->heap.blocks[i].region.written);
    }
}
