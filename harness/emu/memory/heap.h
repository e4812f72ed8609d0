/* malloc and free in a kernel. Each block has a window of its own, past those of the buffers, so an
 * access outside it or after its end is found as any other is. Both return false after a fault. */
#ifndef WM_EMU_MEMORY_HEAP_H
#define WM_EMU_MEMORY_HEAP_H

#include "emu/fault.h"

/* The address is 0 if the heap is full. */
bool wm_heap_allocate(wm_culprit culprit, uint64_t bytes, uint64_t *address);
bool wm_heap_free(wm_culprit culprit, uint64_t address);

void wm_heap_destroy(wm_emu *emu);

#endif
