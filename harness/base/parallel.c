#include "base/parallel.h"

#include "base/sizes.h"

#include <sched.h>

enum {
    COST_PER_THREAD = 1 << 21
};

typedef struct {
    wm_parallel_body body;
    void *context;
    uint64_t count;
    uint64_t shares;
} loop;

uint32_t wm_parallel_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}

GThreadPool *wm_parallel_pool(GFunc run, void *context, uint32_t threads) {
    g_thread_pool_set_max_unused_threads(0);
    return g_thread_pool_new(run, context, (int)threads, TRUE, NULL);
}

/* Shares count from 1, since a pool takes no null task. */
static void run_share(void *task, void *data) {
    const loop *whole = data;
    const uint64_t share = GPOINTER_TO_SIZE(task);
    whole->body(whole->context, whole->count * (share - 1) / whole->shares,
                whole->count * share / whole->shares);
}

void wm_parallel_for(uint64_t count, uint64_t item_cost, wm_parallel_body body, void *context) {
    const uint64_t wanted = wm_min(count, wm_size_product(count, item_cost) / COST_PER_THREAD);
    loop whole = {body, context, count, wanted > 1 ? wm_min(wanted, wm_parallel_cpus()) : 1};
    if (whole.shares == 1) {
        body(context, 0, count);
        return;
    }
    GThreadPool *pool = wm_parallel_pool(run_share, &whole, (uint32_t)whole.shares);
    for (size_t share = 1; share <= whole.shares; share++) {
        g_thread_pool_push(pool, GSIZE_TO_POINTER(share), NULL);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}
