#include "emu/observe/backlog.h"

#include "base/sizes.h"

enum {
    FIRST_ROOM = 16,
    MOST_ROOM = 4096,       /* loads of one block */
    LAUNCH_BUDGET = 1 << 16 /* and of all resident ones */
};

typedef struct wm_listed_load {
    uint32_t cells[WM_WARP_SIZE]; /* each lane's first */
    uint32_t cell_count;          /* of a lane */
    uint32_t mask;
    uint32_t warp;
    uint32_t time;
    uint32_t site;
} listed_load;

/* With no memory for a longer list, loads go straight to their cells. */
static bool grow(wm_launch_state *launch, wm_backlog *list) {
    uint32_t *spent = launch->observed[WM_OBSERVER_shadow];
    const uint32_t room = (uint32_t)wm_max(4 * (uint64_t)list->room, FIRST_ROOM);
    listed_load *loads = room > MOST_ROOM || *spent + room > LAUNCH_BUDGET
                             ? NULL
                             : wm_arena_take(&launch->arena, room, sizeof *loads);
    if (loads == NULL) {
        return false;
    }
    if (list->count > 0) {
        memcpy(loads, list->loads, list->count * sizeof *loads);
    }
    *spent += room;
    list->loads = loads;
    list->room = room;
    return true;
}

static void drop_if_settled(wm_shadow *shadow) {
    if (shadow->backlog.settled != shadow->order.settled) {
        shadow->backlog.settled = shadow->order.settled;
        shadow->backlog.count = 0;
    }
}

WM_INLINE uint32_t unsettled(const wm_shadow *shadow, size_t cell) {
    const wm_ordering *order = &shadow->order;
    return (shadow->cells.write_time[cell] - order->started >= order->settled - order->started) |
           (shadow->cells.writer[cell] & WM_CELL_IN_FLIGHT);
}

/* Idle lanes stand where the first active one does. */
WM_INLINE wm_cell_range locate(const wm_shared_event *event, uint32_t *restrict cells) {
    const uint32_t shift = event->warp->launch->kernel->granule_shift;
    const uint32_t *offsets = event->lanes->offsets;
    const uint32_t first = offsets[wm_first_lane(event->mask)];
    const uint32_t mask = event->mask;
    wm_cell_range range = {UINT32_MAX, 0};
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        cells[i] = wm_blend(wm_lane_mask(mask, i), offsets[i], first) >> shift;
        range.first = cells[i] < range.first ? cells[i] : range.first;
        range.end = cells[i] > range.end ? cells[i] : range.end;
    }
    range.end += (uint32_t)wm_divide_up(event->bytes, 1U << shift);
    return range;
}

/* Where the lanes lie close, it is quicker to look at all that is between them. */
WM_INLINE bool is_settled(const wm_shadow *shadow, const listed_load *load, wm_cell_range range) {
    uint32_t doubt = 0;
    if (range.end - range.first <= 4 * WM_WARP_SIZE * load->cell_count) {
        for (size_t cell = range.first; cell < range.end; cell++) {
            doubt |= unsettled(shadow, cell);
        }
        if (doubt == 0) {
            return true;
        }
    }
    doubt = 0;
    for (uint32_t part = 0; part < load->cell_count && doubt == 0; part++) {
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            doubt |= unsettled(shadow, load->cells[i] + part);
        }
    }
    return doubt == 0;
}

WM_INLINE bool add(const wm_shared_event *event) {
    const wm_warp *warp = event->warp;
    wm_shadow *shadow = wm_shadow_of(warp->block);
    wm_backlog *list = &shadow->backlog;
    drop_if_settled(shadow);
    if (list->count == list->room && !grow(warp->launch, list)) {
        return false;
    }
    listed_load *load = &list->loads[list->count];
    const wm_cell_range range = locate(event, load->cells);
    load->cell_count = event->bytes >> warp->launch->kernel->granule_shift;
    if (!is_settled(shadow, load, range)) {
        return false;
    }
    /* Where all lanes read one address, the first and the last leave the same trace as all. */
    load->mask = event->lanes->uniform ? wm_outer_lanes(event->mask) : event->mask;
    load->warp = warp->index;
    load->time = shadow->order.now;
    load->site = wm_cell_site(event->warp, event->op, event->mask);
    list->range = list->count++ == 0
                      ? range
                      : (wm_cell_range){(uint32_t)wm_min(list->range.first, range.first),
                                        (uint32_t)wm_max(list->range.end, range.end)};
    return true;
}

WM_WIDE static bool add_wide(const wm_shared_event *event) {
    return add(event);
}

static __attribute__((noinline)) bool add_plain(const wm_shared_event *event) {
    return add(event);
}

bool wm_backlog_add(const wm_shared_event *event) {
    return WM_PICK(add, event->warp->launch->emu->wide)(event);
}

static void apply(const wm_block *block, const listed_load *load) {
    const wm_cells cells = wm_shadow_of(block)->cells;
    wm_moment moment = wm_moment_of(block);
    moment.now = load->time;
    WM_EACH_LANE (lane, load->mask) {
        for (size_t i = load->cells[lane]; i < load->cells[lane] + load->cell_count; i++) {
            wm_cell_put_reads(&cells, i,
                              wm_cell_read(wm_cell_at(&cells, i), moment, 1U << load->warp,
                                           load->warp * WM_WARP_SIZE + lane, 0, load->site));
        }
    }
}

void wm_backlog_apply(const wm_shared_event *event) {
    wm_shadow *shadow = wm_shadow_of(event->warp->block);
    wm_backlog *list = &shadow->backlog;
    drop_if_settled(shadow);
    if (list->count == 0) {
        return;
    }
    uint32_t cells[WM_WARP_SIZE];
    const wm_cell_range range = locate(event, cells);
    if (range.first < list->range.end && list->range.first < range.end) {
        for (uint32_t i = 0; i < list->count; i++) {
            apply(event->warp->block, &list->loads[i]);
        }
        list->count = 0;
        list->applied_in = shadow->order.settled;
    }
}
