#include "emu/observe/races.h"

#include "base/invariant.h"
#include "emu/observe/cells.h"

#include <stdio.h>

enum {
    CELLS_AT_ONCE = 4 /* in one vector of any CPU, and in a 16-byte copy */
};

static uint32_t first_cell(const wm_block *block, uint32_t offset) {
    return offset >> block->launch->kernel->granule_shift;
}

static uint32_t cell_count(const wm_block *block, uint32_t bytes) {
    return bytes >> block->launch->kernel->granule_shift;
}

/* The operation of a cell's writer or reader, or NULL. */
static const wm_op *op_of(wm_culprit culprit, uint32_t other) {
    const uint32_t site = other >> WM_CELL_SITE_SHIFT;
    return site == 0 ? NULL : &culprit.warp->launch->kernel->ops[site - 1];
}

static void report(wm_culprit culprit, wm_check check, uint32_t index, const char *verb,
                   const char *cause, uint32_t other) {
    const wm_op *op = op_of(culprit, other);
    if (!wm_is_news(culprit, check, op)) {
        return;
    }
    const wm_launch_state *launch = culprit.warp->launch;
    const wm_emu_kernel *kernel = launch->kernel;
    const uint32_t offset = index << kernel->granule_shift;
    const wm_shared_array array = wm_array_at(kernel, offset);
    if (check == WM_CHECK_ASYNC) {
        wm_report(culprit, check, op, "%s byte %u of shared \"%s\" %s", verb, offset - array.offset,
                  array.name, cause);
        return;
    }
    const wm_dim3 thread = wm_dim3_at(launch->shape.block, other & WM_CELL_THREAD);
    wm_phrase place = {""};
    if (op != NULL) {
        snprintf(place.text, sizeof place.text, " at %s:%u", op->source->location.file,
                 op->source->location.line);
    }
    wm_report(culprit, check, op,
              "%s byte %u of shared \"%s\" in a race with %s%s by thread (%u,%u,%u); %s", verb,
              offset - array.offset, array.name, cause, place.text, thread.x, thread.y, thread.z,
              check == WM_CHECK_RACE         ? "a barrier or wait is missing"
              : check == WM_CHECK_WARP_ORDER ? WM_MEETING_ADVICE
                                             : "volatile does not order warps, so a "
                                               "barrier is missing");
}

static inline wm_order order_of(wm_culprit culprit, uint32_t other, uint32_t time) {
    const wm_warp *warp = culprit.warp;
    const wm_ordering *order = &wm_shadow_of(warp->block)->order;
    if (other & WM_CELL_BY_MBARRIER) {
        return time < order->settled || time < wm_clocks_of(warp)->seen.of[WM_MBARRIER_CLOCK]
                   ? WM_ORDERED
                   : WM_UNORDERED;
    }
    return wm_order_of(order, warp->index, culprit.lane, other & WM_CELL_THREAD, time);
}

static bool is_volatile_data(const wm_op *op) {
    return op != NULL && WM_PTX_HAS(op->source, VOLATILE) && !op->polls && !op->guesses;
}

/* Of two strong accesses. Volatile ones in different warps race, unless one is a poll, or this warp
 * has since polled. */
static void check_volatile(wm_culprit culprit, uint32_t index, const char *cause, uint32_t other,
                           uint32_t time) {
    if (is_volatile_data(culprit.op) && is_volatile_data(op_of(culprit, other)) &&
        (other & WM_CELL_THREAD) / WM_WARP_SIZE != culprit.warp->index &&
        wm_clocks_of(culprit.warp)->polled <= time &&
        order_of(culprit, other, time) == WM_UNORDERED) {
        report(culprit, WM_CHECK_VOLATILE_RACE, index,
               culprit.op->source->writes ? "reads" : "writes", cause, other);
    }
}

static void judge(wm_culprit culprit, wm_order order, uint32_t index, const char *verb,
                  const char *cause, uint32_t other) {
    if (order != WM_ORDERED) {
        report(culprit, order == WM_UNORDERED ? WM_CHECK_RACE : WM_CHECK_WARP_ORDER, index, verb,
               cause, other);
    }
}

static void check_read(wm_culprit culprit, uint32_t index, uint32_t strong) {
    const wm_cell cell = wm_cell_at(&wm_shadow_of(culprit.warp->block)->cells, index);
    WM_INVARIANT(cell.write_time <= wm_moment_in(culprit.warp).now &&
                 cell.read_time <= wm_moment_in(culprit.warp).now);
    if (wm_cell_is_unwritten(culprit.warp->block, index)) {
        wm_shadow_of(culprit.warp->block)->unwritten |= 1U << culprit.lane;
        return;
    }
    const bool landed = (cell.writer & WM_CELL_IN_FLIGHT) == 0;
    if (landed && (cell.writer & WM_CELL_SEVERAL)) {
        return;
    }
    if (landed && (cell.writer & strong)) {
        check_volatile(culprit, index, "a write", cell.writer, cell.write_time);
        return;
    }
    const wm_order order = order_of(culprit, cell.writer, cell.write_time);
    if (!landed || (order != WM_ORDERED && (cell.writer & WM_CELL_BY_MBARRIER))) {
        report(culprit, WM_CHECK_ASYNC, index, "reads",
               "before the wait for the asynchronous copy that fills it", 0);
        return;
    }
    judge(culprit, order, index, "reads", "a write", cell.writer);
}

static wm_cell after_read(const wm_block *block, wm_cell cell, uint32_t thread) {
    return wm_cell_read(cell, wm_moment_of(block), 1U << (thread / WM_WARP_SIZE), thread, 0, 0);
}

void wm_shadow_load(wm_warp *warp, const wm_op *op, const uint32_t *offsets, uint32_t mask,
                    uint32_t bytes, wm_touch touch) {
    const wm_cells cells = wm_shadow_of(warp->block)->cells;
    const wm_moment moment = wm_moment_in(warp);
    const uint32_t shift = warp->launch->kernel->granule_shift;
    const uint32_t warp_bit = 1U << warp->index;
    const uint32_t first_thread = wm_thread_of(warp, 0);
    const uint32_t strong = touch == WM_TOUCH_STRONG ? WM_CELL_STRONG : 0;
    const uint32_t site = wm_cell_site(warp, op, mask);
    WM_EACH_LANE (lane, mask) {
        const uint32_t end = (offsets[lane] + bytes) >> shift;
        for (uint32_t index = offsets[lane] >> shift; index < end; index++) {
            const wm_cell cell = wm_cell_at(&cells, index);
            const bool settled =
                cell.write_time - moment.started < moment.settled - moment.started &&
                (cell.writer & WM_CELL_IN_FLIGHT) == 0;
            if (!settled && !wm_cell_is_readable(cell, moment, first_thread + lane)) {
                check_read((wm_culprit){warp, op, lane}, index, strong);
            }
            wm_cell_put_reads(
                &cells, index,
                wm_cell_read(cell, moment, warp_bit, first_thread + lane, strong, site));
        }
    }
}

/* How the reads stand to the lane's write, and in *reader, a thread to blame. Where that is no
 * longer known, another of its warp stands for it. */
static wm_order order_of_reads(wm_culprit culprit, const wm_cell *cell, uint32_t *reader) {
    const wm_warp *warp = culprit.warp;
    const wm_warp_clocks *clocks = wm_clocks_of(warp);
    const uint32_t last = cell->reader & WM_CELL_THREAD;
    *reader = cell->reader;
    WM_EACH_LANE (other, cell->readers & ~(1U << warp->index)) {
        if (clocks->seen.of[other] <= cell->read_time) {
            *reader ^= last / WM_WARP_SIZE == other ? 0 : last ^ other * WM_WARP_SIZE;
            return WM_UNORDERED;
        }
    }
    if (last / WM_WARP_SIZE != warp->index) {
        return WM_ORDERED;
    }
    const wm_order order = order_of(culprit, last, cell->read_time);
    if (order != WM_ORDERED || !(cell->reader & WM_CELL_SEVERAL) ||
        clocks->lane_synced[culprit.lane] > cell->read_time) {
        return order;
    }
    *reader ^= last ^ wm_thread_of(warp, culprit.lane ^ 1);
    return clocks->lane_met[culprit.lane] > cell->read_time ? WM_ORDERED_BY_MEETING : WM_UNORDERED;
}

static inline void check_write(wm_culprit culprit, const wm_cell *cell, uint32_t index,
                               uint32_t strong, bool same_value) {
    const wm_block *block = culprit.warp->block;
    if ((cell->write_time >= wm_shadow_of(block)->order.started &&
         (cell->writer & WM_CELL_IN_FLIGHT)) ||
        (cell->read_time >= wm_shadow_of(block)->order.started &&
         (cell->reader & WM_CELL_IN_FLIGHT))) {
        report(culprit, WM_CHECK_ASYNC, index, "writes",
               "before the wait for an asynchronous copy or a wgmma that uses it", 0);
        return;
    }
    if (same_value) {
        return;
    }
    if (cell->writer & strong) {
        check_volatile(culprit, index, "a write", cell->writer, cell->write_time);
    } else {
        judge(culprit, order_of(culprit, cell->writer, cell->write_time), index, "writes",
              "a write", cell->writer);
    }
    if (cell->read_time < wm_shadow_of(block)->order.settled || cell->readers == 0) {
        return;
    }
    if (cell->reader & strong) {
        check_volatile(culprit, index, "a read", cell->reader, cell->read_time);
        return;
    }
    uint32_t reader = 0;
    const wm_order order = order_of_reads(culprit, cell, &reader);
    judge(culprit, order, index, "writes", "a read", reader);
}

static bool holds(const uint8_t *memory, const uint8_t *value, uint32_t shift) {
    return shift == 2 ? memcmp(memory, value, 4) == 0
                      : memory[0] == value[0] && memory[shift] == value[shift];
}

static void write_cells(wm_culprit culprit, uint32_t offset, uint32_t bytes, wm_replacement change,
                        uint32_t flags) {
    const wm_block *block = culprit.warp->block;
    const uint32_t shift = block->launch->kernel->granule_shift;
    const wm_cell written = {.write_time = wm_shadow_of(block)->order.now,
                             .writer = wm_thread_of(culprit.warp, culprit.lane) | flags |
                                       wm_cell_site(culprit.warp, culprit.op, 1U << culprit.lane)};
    for (uint32_t done = 0; done < bytes; done += 1U << shift) {
        const uint32_t index = (offset + done) >> shift;
        const wm_cell cell = wm_cell_at(&wm_shadow_of(block)->cells, index);
        if (!wm_cell_is_quiet(cell, wm_moment_of(block))) {
            const bool same = change.value != NULL &&
                              cell.write_time >= wm_shadow_of(block)->order.started &&
                              holds(change.held + done, change.value + done, shift);
            check_write(culprit, &cell, index, flags & WM_CELL_STRONG, same);
            if (same) {
                /* Each of several threads that store one value may read it back. */
                wm_shadow_of(block)->cells.writer[index] |=
                    order_of(culprit, cell.writer, cell.write_time) == WM_ORDERED ? 0
                                                                                  : WM_CELL_SEVERAL;
                continue;
            }
        }
        wm_cell_put(&wm_shadow_of(block)->cells, index, written);
    }
}

void wm_shadow_store(wm_culprit culprit, uint32_t offset, uint32_t bytes, wm_replacement change,
                     wm_touch touch) {
    write_cells(culprit, offset, bytes, change, touch == WM_TOUCH_STRONG ? WM_CELL_STRONG : 0);
}

static void fill_cells(const wm_block *block, const wm_transfer *transfer, wm_cell cell) {
    const wm_cells cells = wm_shadow_of(block)->cells;
    const size_t first = first_cell(block, transfer->offset);
    const size_t end = first + cell_count(block, transfer->bytes);
    size_t index = first;
    for (; index + CELLS_AT_ONCE <= end; index += CELLS_AT_ONCE) {
        WM_INDEPENDENT
        for (size_t i = 0; i < CELLS_AT_ONCE; i++) {
            wm_cell_put(&cells, index + i, cell);
        }
    }
    for (; index < end; index++) {
        wm_cell_put(&cells, index, cell);
    }
}

/* False also for a range that is no multiple of CELLS_AT_ONCE. */
static bool is_quiet(const wm_block *block, uint32_t offset, uint32_t bytes) {
    const wm_moment moment = wm_moment_of(block);
    const size_t first = first_cell(block, offset);
    const size_t count = cell_count(block, bytes);
    uint32_t quiet = wm_ones_if(count % CELLS_AT_ONCE == 0);
    for (size_t index = first; index + CELLS_AT_ONCE <= first + count; index += CELLS_AT_ONCE) {
        for (size_t i = 0; i < CELLS_AT_ONCE; i++) {
            quiet &= wm_cell_is_quiet(wm_cell_at(&wm_shadow_of(block)->cells, index + i), moment);
        }
    }
    return quiet != 0;
}

void wm_shadow_begin_fill(wm_culprit culprit, uint32_t offset, uint32_t bytes) {
    const wm_block *block = culprit.warp->block;
    if (!is_quiet(block, offset, bytes)) {
        write_cells(culprit, offset, bytes, (wm_replacement){0}, WM_CELL_IN_FLIGHT);
        return;
    }
    fill_cells(block, &(wm_transfer){.offset = offset, .bytes = bytes},
               (wm_cell){.write_time = wm_shadow_of(block)->order.now,
                         .writer = wm_thread_of(culprit.warp, culprit.lane) | WM_CELL_IN_FLIGHT});
}

void wm_shadow_begin_drain(wm_culprit culprit, uint32_t offset, uint32_t bytes) {
    const wm_block *block = culprit.warp->block;
    const uint32_t first = first_cell(block, offset);
    for (uint32_t index = first; index < first + cell_count(block, bytes); index++) {
        wm_cell cell = wm_cell_at(&wm_shadow_of(block)->cells, index);
        check_read(culprit, index, 0);
        if (wm_cell_is_unwritten(block, index)) {
            continue;
        }
        const bool fenced = (cell.writer & WM_CELL_BY_COPY) ||
                            wm_shadow_of(block)->order.proxy_fence > cell.write_time;
        if (!fenced) {
            report(culprit, WM_CHECK_ASYNC, index,
                   culprit.op->source->opcode == WM_PTX_WGMMA ? "gives wgmma"
                                                              : "starts a bulk copy from",
                   "with no fence.proxy.async since it was written", 0);
        }
        cell = after_read(block, cell, wm_thread_of(culprit.warp, culprit.lane));
        cell.reader |= WM_CELL_IN_FLIGHT;
        wm_cell_put_reads(&wm_shadow_of(block)->cells, index, cell);
    }
}

void wm_shadow_end_fill(wm_block *block, const wm_transfer *transfer) {
    fill_cells(block, transfer,
               (wm_cell){.write_time = wm_shadow_of(block)->order.now,
                         .writer = transfer->thread | WM_CELL_BY_COPY});
}

void wm_shadow_end_tracked_fill(wm_block *block, const wm_transfer *transfer) {
    fill_cells(block, transfer,
               (wm_cell){.write_time = wm_shadow_of(block)->order.now,
                         .writer = transfer->thread | WM_CELL_BY_COPY | WM_CELL_BY_MBARRIER});
}

void wm_shadow_end_drain(wm_block *block, const wm_transfer *transfer) {
    const uint32_t first = first_cell(block, transfer->offset);
    for (uint32_t index = first; index < first + cell_count(block, transfer->bytes); index++) {
        wm_cell cell = wm_cell_at(&wm_shadow_of(block)->cells, index);
        cell.reader &= ~(uint32_t)WM_CELL_IN_FLIGHT;
        wm_cell_put_reads(&wm_shadow_of(block)->cells, index,
                          after_read(block, cell, transfer->thread));
    }
}
