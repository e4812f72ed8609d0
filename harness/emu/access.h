/* What the handlers of loads, stores and copies share. */
#ifndef WM_EMU_ACCESS_H
#define WM_EMU_ACCESS_H

#include "emu/state.h"

/* Volatile, or with a memory order: an access that threads may communicate through. */
bool wm_access_is_strong(const wm_ptx_instruction *instruction);

/* Whether an access may move bytes that nothing computes with, such as a struct's padding. These
 * need not have been written. */
bool wm_access_has_spare(const wm_op *op);

/* How a load or store meets the caches. */
wm_cache_access wm_access_caching(const wm_ptx_instruction *instruction);

/* Counts the sectors of a load or store, and runs them through the cache model. The request itself
 * is counted only if `request` is set, as a bulk copy is one request of many footprints. */
void wm_count_global(wm_warp *warp, const wm_op *op, const wm_footprint *footprint,
                     wm_cache_access access, bool request);

void wm_count_shared(wm_warp *warp, const wm_op *op, wm_bank_cost cost, bool load);

#endif
