/* Which bytes of global memory hold a value. The rest are what a card leaves undefined. */
#ifndef WM_EMU_OBSERVE_WRITTEN_H
#define WM_EMU_OBSERVE_WRITTEN_H

#include "emu/machine.h"

/* Offsets are in the region, from `first` up to `end`. */
void wm_written_set(const wm_region *region, uint64_t first, uint64_t end);

/* Drops the bits once all are set. */
void wm_written_tidy(wm_region *region);

/* False when memory runs out. */
bool wm_written_clear(wm_region *region, uint64_t first, uint64_t end);

/* Whether any byte is written, or with `wanted` false, is not. */
bool wm_written_has_any(const wm_region *region, uint64_t first, uint64_t end, bool wanted);

#endif
