/* The folders in the cache that hold bases and their builds. */
#ifndef WM_GATE_STORE_H
#define WM_GATE_STORE_H

#include "base/arena.h"

/* The folder for this key, which no other gate uses until this process ends; NULL if there can be
 * none. Those that were used longest ago make room for it. */
const char *wm_store_take(wm_arena *arena, uint64_t key);

#endif
