/* Items that are handled in their order, on a second thread once there are many. */
#ifndef WM_BASE_CONVEYOR_H
#define WM_BASE_CONVEYOR_H

#include "base/arena.h"

#include <glib.h>
#include <stdbool.h>

enum {
    WM_BATCH_BYTES = 1 << 18,
    WM_BATCHES = 6
};

typedef struct {
    _Alignas(uint64_t) uint8_t items[WM_BATCH_BYTES];
    size_t bytes;
} wm_batch;

/* Its owner sets the members up to `batches`, and the rest start as 0. */
typedef struct {
    size_t (*handle)(void *context, const void *item); /* returns the item's bytes */
    void *context;
    bool alone;        /* it starts no thread */
    wm_batch *batches; /* WM_BATCHES of them */

    size_t sent;
    GThreadPool *helper;
    GAsyncQueue *handled;
} wm_conveyor;

void wm_conveyor_send(wm_conveyor *conveyor);

/* Room for one item, whose bytes are a multiple of 8. It must be filled before the next call. */
static inline void *wm_conveyor_place(wm_conveyor *conveyor, size_t bytes) {
    if (conveyor->batches[conveyor->sent % WM_BATCHES].bytes + bytes > WM_BATCH_BYTES) {
        wm_conveyor_send(conveyor);
    }
    wm_batch *batch = &conveyor->batches[conveyor->sent % WM_BATCHES];
    batch->bytes += bytes;
    return batch->items + batch->bytes - bytes;
}

/* Returns once every item has been handled, and leaves no thread. */
void wm_conveyor_drain(wm_conveyor *conveyor);

#endif
