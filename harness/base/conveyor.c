#include "base/conveyor.h"

#include "base/parallel.h"

static void handle_batch(const wm_conveyor *conveyor, wm_batch *batch) {
    const wm_conveyor own = {conveyor->handle, conveyor->context};
    const size_t bytes = batch->bytes;
    for (size_t at = 0; at < bytes;) {
        at += own.handle(own.context, batch->items + at);
    }
    batch->bytes = 0;
}

static void help(void *batch, void *context) {
    const wm_conveyor *conveyor = context;
    handle_batch(conveyor, batch);
    g_async_queue_push(conveyor->handled, batch);
}

void wm_conveyor_send(wm_conveyor *conveyor) {
    wm_batch *batch = &conveyor->batches[conveyor->sent % WM_BATCHES];
    if (conveyor->helper == NULL && (conveyor->alone || wm_parallel_cpus() == 1)) {
        handle_batch(conveyor, batch);
        return;
    }
    if (conveyor->helper == NULL) {
        conveyor->handled = g_async_queue_new();
        conveyor->helper = wm_parallel_pool(help, conveyor, 1);
    }
    g_thread_pool_push(conveyor->helper, batch, NULL);
    if (++conveyor->sent >= WM_BATCHES) {
        g_async_queue_pop(conveyor->handled);
    }
}

void wm_conveyor_drain(wm_conveyor *conveyor) {
    if (conveyor->helper != NULL) {
        g_thread_pool_free(conveyor->helper, FALSE, TRUE);
        g_async_queue_unref(conveyor->handled);
        conveyor->helper = NULL;
    }
    handle_batch(conveyor, &conveyor->batches[conveyor->sent % WM_BATCHES]);
    conveyor->sent = 0;
}
