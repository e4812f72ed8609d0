/* What the checks know about each granule of a block's shared memory. */
#ifndef WM_EMU_OBSERVE_CELLS_H
#define WM_EMU_OBSERVE_CELLS_H

#include "emu/fault.h"
#include "emu/lanes.h"
#include "emu/observe/ordering.h"

/* Flags above the thread number in a cell's writer and reader. */
enum {
    WM_CELL_THREAD = WM_BLOCK_THREADS - 1,
    WM_CELL_STRONG = 1 << 10,    /* of a reader: every read so far was strong */
    WM_CELL_IN_FLIGHT = 1 << 11, /* a copy that nobody has waited for */
    WM_CELL_BY_COPY = 1 << 12,   /* of a writer: a finished copy */
    /* Other lanes of the reader's warp read it, or other threads wrote the same. */
    WM_CELL_SEVERAL = 1 << 13,
    WM_CELL_BY_MBARRIER = 1 << 14 /* of a writer: its time is on the mbarriers' clock */
        ,
    WM_CELL_SITE_SHIFT = 15 /* above the flags: 1 + the operation, or 0 if that is not known */
};

typedef struct {
    uint32_t write_time;
    uint32_t writer;
    uint32_t read_time; /* of the earliest read that may still race */
    uint32_t readers;   /* a bit for each warp */
    uint32_t reader;    /* the latest */
} wm_cell;

/* An array for each field of a wm_cell. Each has a margin at both ends, for a row's idle lanes. */
typedef struct {
    uint32_t *write_time;
    uint32_t *writer;
    uint32_t *read_time;
    uint32_t *readers;
    uint32_t *reader;
} wm_cells;

typedef struct {
    uint32_t first;
    uint32_t end;
} wm_cell_range;

/* See backlog.h. */
typedef struct {
    struct wm_listed_load *loads;
    uint32_t count;
    uint32_t room;
    uint32_t settled;    /* the time of the barrier that they follow */
    uint32_t applied_in; /* the same, when the list was last needed */
    wm_cell_range range;
} wm_backlog;

/* The observer's state for one block. */
typedef struct {
    wm_cells cells;
    wm_backlog backlog;
    wm_ordering order;
    uint32_t unwritten; /* the lanes of the latest event that met an unwritten cell */
} wm_shadow;

WM_INLINE wm_shadow *wm_shadow_of(const wm_block *block) {
    return block->observed[WM_OBSERVER_shadow];
}

WM_INLINE wm_warp_clocks *wm_clocks_of(const wm_warp *warp) {
    return &wm_shadow_of(warp->block)->order.warps[warp->index];
}

WM_INLINE bool wm_cell_is_unwritten(const wm_block *block, uint32_t index) {
    return wm_shadow_of(block)->cells.write_time[index] < wm_shadow_of(block)->order.started;
}

WM_INLINE uint32_t wm_cell_site(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t site = wm_pc_to_blame(warp, op, mask) + 1;
    return site >> (32 - WM_CELL_SITE_SHIFT) == 0 ? site << WM_CELL_SITE_SHIFT : 0;
}

WM_INLINE wm_cell wm_cell_at(const wm_cells *cells, size_t index) {
    return (wm_cell){cells->write_time[index], cells->writer[index], cells->read_time[index],
                     cells->readers[index], cells->reader[index]};
}

WM_INLINE void wm_cell_put_reads(const wm_cells *cells, size_t index, wm_cell cell) {
    cells->read_time[index] = cell.read_time;
    cells->readers[index] = cell.readers;
    cells->reader[index] = cell.reader;
}

WM_INLINE void wm_cell_put(const wm_cells *cells, size_t index, wm_cell cell) {
    cells->write_time[index] = cell.write_time;
    cells->writer[index] = cell.writer;
    wm_cell_put_reads(cells, index, cell);
}

/* A block's clocks, copied so that a loop keeps them in registers. */
typedef struct {
    uint32_t started;
    uint32_t settled;
    uint32_t now;
    uint32_t awaited; /* a warp's time on the mbarriers' clock */
} wm_moment;

WM_INLINE wm_moment wm_moment_of(const wm_block *block) {
    const wm_ordering *order = &wm_shadow_of(block)->order;
    return (wm_moment){order->started, order->settled, order->now, 0};
}

WM_INLINE wm_moment wm_moment_in(const wm_warp *warp) {
    wm_moment moment = wm_moment_of(warp->block);
    moment.awaited = wm_clocks_of(warp)->seen.of[WM_MBARRIER_CLOCK];
    return moment;
}

/* The rules below have no branches, so that loops over them become vector code. */
WM_INLINE uint32_t wm_ones_if(bool condition) {
    return 0 - (uint32_t)condition;
}

WM_INLINE uint32_t wm_blend(uint32_t mask, uint32_t set, uint32_t clear) {
    return clear ^ ((clear ^ set) & mask);
}

/* All ones if it was written before the last barrier, by this thread, or by a copy that the warp
 * has waited for. */
WM_INLINE uint32_t wm_cell_is_readable(wm_cell cell, wm_moment moment, uint32_t thread) {
    return wm_ones_if(cell.write_time >= moment.started) &
           wm_ones_if((cell.writer & WM_CELL_IN_FLIGHT) == 0) &
           (wm_ones_if(cell.write_time < moment.settled) |
            wm_ones_if((cell.writer & ((1U << WM_CELL_SITE_SHIFT) - 1 - WM_CELL_BY_COPY)) ==
                       thread) |
            (wm_ones_if((cell.writer & WM_CELL_BY_MBARRIER) != 0) &
             wm_ones_if(cell.write_time < moment.awaited)));
}

/* All ones if nothing has touched it since the last barrier. */
WM_INLINE uint32_t wm_cell_is_quiet(wm_cell cell, wm_moment moment) {
    return wm_ones_if(cell.write_time < moment.settled) &
           wm_ones_if(cell.read_time < moment.settled) &
           wm_ones_if(((cell.writer | cell.reader) & WM_CELL_IN_FLIGHT) == 0);
}

/* All ones if only this thread has touched it since the last barrier. */
WM_INLINE uint32_t wm_cell_is_own(wm_cell cell, wm_moment moment, uint32_t thread) {
    const uint32_t flagged = (1U << WM_CELL_SITE_SHIFT) - 1;
    return wm_ones_if(((cell.writer | cell.reader) & WM_CELL_IN_FLIGHT) == 0) &
           (wm_ones_if(cell.write_time < moment.settled) |
            wm_ones_if((cell.writer & flagged) == thread)) &
           (wm_ones_if(cell.read_time < moment.settled) |
            (wm_ones_if((cell.reader & flagged) == thread) &
             wm_ones_if(cell.readers == 1U << thread / WM_WARP_SIZE)));
}

/* The cell after a read by `thread`, whose warp has the bit `warp_bit`. */
WM_INLINE wm_cell wm_cell_read(wm_cell cell, wm_moment moment, uint32_t warp_bit, uint32_t thread,
                               uint32_t strong, uint32_t site) {
    const uint32_t last = cell.reader;
    const uint32_t draining =
        wm_ones_if(cell.read_time >= moment.started) & last & WM_CELL_IN_FLIGHT;
    const uint32_t earlier = cell.readers & wm_ones_if(cell.read_time >= moment.settled);
    const uint32_t several = wm_ones_if((earlier & warp_bit) != 0) &
                             wm_ones_if((last & (WM_CELL_THREAD | WM_CELL_SEVERAL)) != thread);
    cell.readers = earlier | warp_bit;
    cell.read_time =
        wm_blend(wm_ones_if(cell.readers == warp_bit) & ~several, moment.now, cell.read_time);
    cell.reader = thread | site | ((last | wm_ones_if(earlier == 0)) & strong) | draining |
                  (several & WM_CELL_SEVERAL);
    return cell;
}

#endif
