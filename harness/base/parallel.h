/* Splits a loop over the CPUs that this process may use. */
#ifndef WM_BASE_PARALLEL_H
#define WM_BASE_PARALLEL_H

#include <glib.h>
#include <stdint.h>

uint32_t wm_parallel_cpus(void);

/* Its threads end when it is freed, since a forked worker would count on any that were left. */
GThreadPool *wm_parallel_pool(GFunc run, void *context, uint32_t threads);

typedef void (*wm_parallel_body)(void *context, uint64_t begin, uint64_t end);

/* Calls `body` on disjoint ranges that cover 0 to count - 1, and returns when all have ended.
 * `item_cost` is roughly the operations an item takes: a small loop stays on the calling thread. */
void wm_parallel_for(uint64_t count, uint64_t item_cost, wm_parallel_body body, void *context);

#endif
