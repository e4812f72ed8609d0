/* The observer behind the checks on shared memory, but for its bounds. It keeps a block's cells and
 * clocks, and hands each event to rows.h where that settles it, and otherwise to races.c. */
#include "base/sizes.h"
#include "emu/observe/backlog.h"
#include "emu/observe/races.h"
#include "emu/observe/rows.h"

enum {
    CLOCK_RESTART = 1 << 30,
    LANE_BYTES = WM_VECTOR_ELEMENTS * sizeof(uint64_t),
    CELL_MARGIN = WM_WARP_SIZE * LANE_BYTES /* the most cells in a row */
};

static uint64_t cell_count(const wm_launch_state *launch) {
    return ((uint64_t)launch->shared_bytes >> launch->kernel->granule_shift) + 1;
}

/* The room that the blocks' backlogs have taken. */
static wm_status begin_launch(wm_launch_state *launch) {
    uint32_t *spent = wm_arena_claim(&launch->arena, 1, sizeof *spent);
    launch->observed[WM_OBSERVER_shadow] = spent;
    return WM_OK;
}

static wm_status create_block(wm_block *block) {
    wm_launch_state *launch = block->launch;
    wm_shadow *shadow = wm_arena_claim(&launch->arena, 1, sizeof *shadow);
    block->observed[WM_OBSERVER_shadow] = shadow;
    wm_cells *cells = &shadow->cells;
    uint32_t **const fields[] = {&cells->write_time, &cells->writer, &cells->read_time,
                                 &cells->readers, &cells->reader};
    /* One array's margin may be the next one's too. The few words more keep them in different sets
     * of the CPU's cache. */
    const uint64_t stride = wm_round_up(cell_count(launch), CELL_MARGIN) + CELL_MARGIN + 48;
    uint32_t *words = NULL;
    WM_NEW(&launch->arena, words, WM_COUNT(fields) * stride + CELL_MARGIN, launch->error);
    for (size_t i = 0; i < WM_COUNT(fields); i++) {
        *fields[i] = words + CELL_MARGIN + i * stride;
    }
    return WM_OK;
}

/* The clock runs on between blocks, so that nothing needs clearing, until it nears its end. */
static void start_block(wm_block *block) {
    const wm_emu_kernel *kernel = block->launch->kernel;
    wm_shadow *shadow = wm_shadow_of(block);
    wm_ordering *order = &shadow->order;
    if (order->now > CLOCK_RESTART) {
        for (size_t i = 0; i < cell_count(block->launch); i++) {
            wm_cell_put(&shadow->cells, i, (wm_cell){0});
        }
        *order = (wm_ordering){0};
    }
    order->started = order->settled = ++order->now;
    order->has_published = false;
    shadow->backlog.count = 0;
    if (kernel->reserved_address != 0) {
        const uint32_t offset = kernel->reserved_address % WM_ARRAY_BIAS;
        for (uint32_t i = 0; i < WM_RESERVED_BYTES; i += 1U << kernel->granule_shift) {
            wm_cell_put(&shadow->cells, (offset + i) >> kernel->granule_shift,
                        (wm_cell){.write_time = order->now});
        }
    }
    order->settled = ++order->now;
}

static wm_touch touch_of(const wm_op *op) {
    return op->source->strong || op->guesses ? WM_TOUCH_STRONG : WM_TOUCH_WEAK;
}

/* Spare elements may be in another thread's hands. */
static void load_elements(const wm_shared_event *event) {
    const wm_op *op = event->op;
    const uint32_t size = event->bytes / op->source->vector;
    for (uint32_t i = 0; i < op->source->vector; i++) {
        uint32_t offsets[WM_WARP_SIZE];
        WM_EACH_LANE (lane, event->mask) {
            offsets[lane] = event->lanes->offsets[lane] + i * size;
        }
        if (!wm_op_drops(op, i)) {
            wm_shadow_load(event->warp, op, offsets, event->mask, size, touch_of(op));
        }
    }
}

/* Where every lane may read one address, the first and the last leave the same trace as all. */
WM_INLINE uint32_t telling_lanes(const wm_shared_event *event) {
    const wm_warp *warp = event->warp;
    const uint32_t mask = event->mask;
    const uint32_t shift = warp->launch->kernel->granule_shift;
    uint32_t readable = wm_ones_if(event->lanes->uniform);
    for (uint32_t done = 0; readable != 0 && done < event->bytes; done += 1U << shift) {
        readable = wm_cell_is_readable(wm_cell_at(&wm_shadow_of(warp->block)->cells,
                                                  (event->lanes->offsets[0] + done) >> shift),
                                       wm_moment_in(warp), WM_PTX_NO_INDEX);
    }
    return readable != 0 ? wm_outer_lanes(mask) : mask;
}

/* What a lane's store replaces: memory, unless an earlier lane of the request has stored there. */
static const uint8_t *held_under(const wm_shared_event *event, uint32_t lane,
                                 uint8_t values[][LANE_BYTES]) {
    const wm_block *block = event->warp->block;
    const uint32_t *offsets = event->lanes->offsets;
    const wm_cell cell = wm_cell_at(&wm_shadow_of(block)->cells,
                                    offsets[lane] >> block->launch->kernel->granule_shift);
    const uint32_t earlier = event->lanes->row || wm_cell_is_quiet(cell, wm_moment_of(block))
                                 ? 0
                                 : event->mask & (uint32_t)wm_low_bits(lane);
    const uint8_t *held = block->shared + offsets[lane];
    WM_EACH_LANE (other, earlier) {
        held = offsets[other] == offsets[lane] ? values[other] : held;
    }
    return held;
}

static void store_lanes(const wm_shared_event *event) {
    wm_warp *warp = event->warp;
    const wm_op *op = event->op;
    uint8_t values[WM_WARP_SIZE][LANE_BYTES];
    WM_EACH_LANE (lane, event->mask) {
        const uint32_t offset = event->lanes->offsets[lane];
        if (event->values != NULL) {
            memcpy(values[lane], event->values + (size_t)lane * event->bytes, event->bytes);
        } else {
            wm_stored_value(warp, op, lane, values[lane]);
        }
        wm_shadow_store((wm_culprit){warp, op, lane}, offset, event->bytes,
                        (wm_replacement){values[lane], held_under(event, lane, values)},
                        touch_of(op));
    }
}

static void hear_lane(const wm_shared_event *event, uint32_t lane) {
    const wm_culprit culprit = {event->warp, event->op, lane};
    const uint32_t offset = event->lanes->offsets[lane];
    const uint8_t *held = event->warp->block->shared + offset;
    switch (event->kind) {
    case WM_SHARED_UPDATED:
        wm_shadow_store(culprit, offset, event->bytes,
                        (wm_replacement){(event->unchanged >> lane) & 1 ? held : NULL, held},
                        WM_TOUCH_STRONG);
        break;
    case WM_SHARED_OBJECT_MADE:
        wm_shadow_store(culprit, offset, event->bytes, (wm_replacement){0}, WM_TOUCH_WEAK);
        break;
    case WM_SHARED_BULK_OUT:
        wm_shadow_begin_drain(culprit, offset, event->bytes);
        break;
    default:
        wm_shadow_begin_fill(culprit, offset, event->bytes);
        break;
    }
}

/* An atomic that changes what only atomics have touched just leaves its write, which stands for its
 * read too. Returns the other lanes. */
static uint32_t update_plainly(const wm_shared_event *event) {
    const wm_warp *warp = event->warp;
    const wm_cells cells = wm_shadow_of(warp->block)->cells;
    const wm_moment moment = wm_moment_of(warp->block);
    const uint32_t shift = warp->launch->kernel->granule_shift;
    const uint32_t writer =
        wm_thread_of(warp, 0) | WM_CELL_STRONG | wm_cell_site(event->warp, event->op, event->mask);
    const uint32_t *offsets = event->lanes->offsets;
    uint32_t doubtful = event->unchanged;
    for (uint32_t part = 0; part < event->bytes >> shift; part++) {
        WM_EACH_LANE (lane, event->mask & ~doubtful) {
            const size_t i = (offsets[lane] >> shift) + part;
            if ((cells.writer[i] & WM_CELL_STRONG) && cells.write_time[i] >= moment.started &&
                cells.read_time[i] == 0) {
                cells.write_time[i] = moment.now;
                cells.writer[i] = writer | lane;
            } else {
                doubtful |= 1U << lane;
            }
        }
    }
    return doubtful;
}

static void check_atomic(const wm_shared_event *event) {
    const uint32_t doubtful = update_plainly(event);
    if (doubtful != 0) {
        wm_shadow_load(event->warp, event->op, event->lanes->offsets, doubtful, event->bytes,
                       WM_TOUCH_STRONG);
    }
    WM_EACH_LANE (lane, doubtful) {
        hear_lane(event, lane);
    }
}

WM_INLINE void check(const wm_shared_event *event) {
    wm_warp *warp = event->warp;
    const wm_spread *lanes = event->lanes;
    switch (event->kind) {
    case WM_SHARED_LOAD:
        if (event->op->spare) {
            load_elements(event);
        } else if (!lanes->row || !wm_row_load(event)) {
            wm_shadow_load(warp, event->op, lanes->offsets, telling_lanes(event), event->bytes,
                           touch_of(event->op));
        }
        break;
    case WM_SHARED_STORE:
        if (!lanes->row || !wm_row_store(event)) {
            store_lanes(event);
        }
        break;
    case WM_SHARED_UPDATED:
        check_atomic(event);
        break;
    case WM_SHARED_FACTOR:
    case WM_SHARED_FACTOR_DONE:
        if (!wm_row_factor(event)) {
            WM_EACH_LANE (lane, event->mask) {
                wm_shadow_begin_drain((wm_culprit){warp, event->op, lane}, lanes->offsets[lane],
                                      event->bytes);
            }
        }
        break;
    case WM_SHARED_OBJECT_USED:
        wm_shadow_load(warp, event->op, lanes->offsets, event->mask, event->bytes, WM_TOUCH_STRONG);
        break;
    default:
        WM_EACH_LANE (lane, event->mask) {
            hear_lane(event, lane);
        }
        break;
    }
}

WM_WIDE static void check_wide(const wm_shared_event *event) {
    check(event);
}

static __attribute__((noinline)) void check_plain(const wm_shared_event *event) {
    check(event);
}

static bool hear_shared(const wm_shared_event *event) {
    wm_shadow *shadow = wm_shadow_of(event->warp->block);
    shadow->unwritten = 0;
    /* Once a write has needed the list, others are likely to before the next barrier. */
    const bool listable = event->kind == WM_SHARED_LOAD && !event->op->spare &&
                          touch_of(event->op) == WM_TOUCH_WEAK &&
                          shadow->backlog.applied_in != shadow->order.settled;
    if (event->kind == WM_SHARED_ATOMIC || (listable && wm_backlog_add(event))) {
        return true;
    }
    wm_backlog_apply(event);
    WM_PICK(check, event->warp->launch->emu->wide)(event);
    return true;
}

/* peers.c judges it. Here a write counts as made before the block began, and a copy as in flight.
 */
static void hear_remote(const wm_remote_event *event) {
    const wm_shadow *shadow = wm_shadow_of(event->owner);
    const uint32_t shift = event->owner->launch->kernel->granule_shift;
    const bool writes = event->kind != WM_SHARED_LOAD && event->kind != WM_SHARED_OBJECT_USED;
    for (uint32_t i = event->offset >> shift; writes && i < (event->offset + event->bytes) >> shift;
         i++) {
        wm_cell_put(&shadow->cells, i,
                    (wm_cell){.write_time = shadow->order.started,
                              .writer = event->kind == WM_SHARED_BULK_IN ? WM_CELL_IN_FLIGHT
                                                                         : WM_CELL_BY_COPY});
    }
}

static bool hear_order(const wm_order_event *event) {
    wm_block *block = event->kind == WM_ORDER_MBARRIER_PHASE ? event->owner : event->warp->block;
    if (event->kind == WM_ORDER_COPY_IN) {
        wm_shadow_end_fill(block, event->transfer);
    } else if (event->kind == WM_ORDER_COPY_OUT) {
        wm_shadow_end_drain(block, event->transfer);
    } else if (event->kind == WM_ORDER_MBARRIER_COPY) {
        wm_shadow_end_tracked_fill(block, event->transfer);
    }
    wm_ordering_hear(&wm_shadow_of(block)->order, event);
    return true;
}

const wm_observer wm_shadow_observer = {.begin_launch = begin_launch,
                                        .create_block = create_block,
                                        .start_block = start_block,
                                        .shared = hear_shared,
                                        .remote = hear_remote,
                                        .order = hear_order};
