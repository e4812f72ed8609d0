#include "base/parallel.h"

#include "base/sizes.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

enum {
    MOST_THREADS = 64,
    COST_PER_THREAD = 1 << 21
};

typedef struct {
    wm_parallel_body body;
    void *context;
    uint64_t begin;
    uint64_t end;
    pthread_t thread;
    bool started;
} share;

uint32_t wm_parallel_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}

static void *run_share(void *argument) {
    const share *part = argument;
    part->body(part->context, part->begin, part->end);
    return NULL;
}

void wm_parallel_for(uint64_t count, uint64_t item_cost, wm_parallel_body body, void *context) {
    uint64_t threads =
        wm_min(wm_min(count, MOST_THREADS), wm_size_product(count, item_cost) / COST_PER_THREAD);
    threads = threads > 1 ? wm_min(threads, wm_parallel_cpus()) : 1;
    share shares[MOST_THREADS];
    for (uint64_t i = 0; i < threads; i++) {
        share *part = &shares[i];
        *part = (share){.body = body,
                        .context = context,
                        .begin = count * i / threads,
                        .end = count * (i + 1) / threads};
        part->started =
            i + 1 < threads && pthread_create(&part->thread, NULL, run_share, part) == 0;
        if (!part->started) {
            run_share(part);
        }
    }
    for (uint64_t i = 0; i < threads; i++) {
        if (shares[i].started) {
            pthread_join(shares[i].thread, NULL);
        }
    }
}
