#include "emu/observe/events.h"

static const wm_observer *const observers[WM_OBSERVER_COUNT] = {
#define WM_OBSERVER(name) &wm_##name##_observer,
#include "emu/observe/observers.def"
};

enum {
    FOOTPRINTS = 256 /* that are remembered, by operation and place in a line */
};

#define HEARS(emu, index, hook)                                                                    \
    (observers[index]->hook != NULL && observers[index]->reach >= wm_attention_of(emu))
#define HEARS_OF(warp, index, hook)                                                                \
    (observers[index]->hook != NULL && observers[index]->reach >= (warp)->block->attention)

wm_status wm_observers_create(wm_emu *emu, wm_error *error) {
    WM_NEW(&emu->arena, emu->footprints, FOOTPRINTS, error);
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS(emu, i, create)) {
            WM_TRY(observers[i]->create(emu, error));
        }
    }
    return WM_OK;
}

wm_status wm_observers_begin_launch(wm_launch_state *launch) {
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS(launch->emu, i, begin_launch)) {
            WM_TRY(observers[i]->begin_launch(launch));
        }
    }
    return WM_OK;
}

void wm_observers_end_launch(wm_launch_state *launch) {
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS(launch->emu, i, end_launch)) {
            observers[i]->end_launch(launch);
        }
    }
}

wm_status wm_observers_create_block(wm_block *block) {
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS(block->launch->emu, i, create_block)) {
            WM_TRY(observers[i]->create_block(block));
        }
    }
    return WM_OK;
}

void wm_observers_start_block(wm_block *block) {
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS(block->launch->emu, i, start_block)) {
            observers[i]->start_block(block);
        }
    }
}

bool wm_emit_global(const wm_global_event *event) {
    if (!wm_is_watched(event->warp)) {
        return true;
    }
    wm_footprint run;
    const wm_footprint *footprint = &run;
    if (event->addresses == NULL) {
        wm_traffic_run(event->run_start, event->run_bytes, &run);
    } else {
        const size_t place = 37 * wm_pc_of(event->warp, event->op) + 11 * (size_t)event->request +
                             event->addresses[wm_first_lane(event->mask)] % WM_LINE_BYTES / 4;
        footprint = wm_traffic_recall(&event->warp->launch->emu->footprints[place % FOOTPRINTS],
                                      event->addresses, event->mask, event->bytes);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->warp, i, global) && !observers[i]->global(event, footprint)) {
            return false;
        }
    }
    return true;
}

bool wm_emit_shared(const wm_shared_event *event) {
#pragma GCC unroll 16
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->warp, i, shared) && !observers[i]->shared(event)) {
            return false;
        }
    }
    return true;
}

void wm_emit_remote(const wm_remote_event *event) {
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->culprit.warp, i, remote)) {
            observers[i]->remote(event);
        }
    }
}

void wm_emit_local(wm_warp *warp, const wm_op *op, uint32_t mask) {
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(warp, i, local)) {
            observers[i]->local(warp, op, mask);
        }
    }
}

void wm_emit_constant(const wm_global_event *event, const wm_spread *lanes) {
#pragma GCC unroll 16
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->warp, i, constant)) {
            observers[i]->constant(event, lanes);
        }
    }
}

bool wm_emit_watched_order(const wm_order_event *event) {
#pragma GCC unroll 16
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->warp, i, order) && !observers[i]->order(event)) {
            return false;
        }
    }
    return true;
}

bool wm_emit_meeting(const wm_meeting_event *event) {
#pragma GCC unroll 16
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->warp, i, meeting) && !observers[i]->meeting(event)) {
            return false;
        }
    }
    return true;
}

void wm_emit_copy(const wm_copy_event *event) {
#pragma GCC unroll 16
    for (size_t i = 0; i < WM_OBSERVER_COUNT; i++) {
        if (HEARS_OF(event->culprit.warp, i, copy)) {
            observers[i]->copy(event);
        }
    }
}

void wm_emit_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask) {
    WM_EACH_LANE (i, warp->watchers) {
        observers[i]->step(warp, op, active, mask);
    }
}

bool wm_emit_lane(wm_culprit culprit, wm_block *owner, wm_shared_kind kind, uint64_t address,
                  uint32_t offset, uint32_t bytes) {
    if (owner != culprit.warp->block) {
        wm_emit_remote(&(wm_remote_event){culprit, owner, kind, offset, bytes});
        return true;
    }
    wm_spread lanes = {0};
    uint64_t addresses[WM_WARP_SIZE];
    lanes.offsets[culprit.lane] = offset;
    addresses[culprit.lane] = address;
    return wm_emit_shared(&(wm_shared_event){culprit.warp, culprit.op, kind, 1U << culprit.lane,
                                             bytes, &lanes, addresses, 0});
}
