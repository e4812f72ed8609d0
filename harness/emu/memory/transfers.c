/* Lists of the copies that are in flight. */
#include "emu/memory/async.h"

enum {
    MOST_TRANSFERS = 1 << 18
};

bool wm_transfers_add(wm_culprit culprit, wm_transfers *transfers, wm_transfer transfer) {
    if (transfers->count == MOST_TRANSFERS) {
        wm_fault(culprit, "has started %d asynchronous copies without waiting for them",
                 MOST_TRANSFERS);
        return false;
    }
    if (transfers->count == transfers->capacity) {
        WM_PUSH(&culprit.warp->launch->arena, transfers->items, transfers->capacity, transfer);
    }
    transfers->items[transfers->count++] = transfer;
    return true;
}
