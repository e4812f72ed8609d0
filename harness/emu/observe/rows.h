/* The checks of races.c for a whole warp at once, in the usual case that they plainly pass. A row
 * is lanes that lie side by side in shared memory. Each returns false if
 * the lanes must be looked at one by one. */
#ifndef WM_EMU_OBSERVE_ROWS_H
#define WM_EMU_OBSERVE_ROWS_H

#include "emu/observe/cells.h"

typedef struct {
    wm_cells cells;  /* from the row's first on */
    uint32_t spread; /* log2 of the cells that a lane covers */
    uint32_t mask;
    uint32_t thread; /* of lane 0 */
    uint32_t site;
    wm_moment moment;
} wm_row_of_cells;

WM_INLINE wm_row_of_cells wm_row_at(const wm_shared_event *event) {
    const wm_warp *warp = event->warp;
    const uint32_t shift = warp->launch->kernel->granule_shift;
    const wm_cells *all = &wm_shadow_of(warp->block)->cells;
    const int32_t index = (int32_t)event->lanes->origin >> shift;
    return (wm_row_of_cells){{all->write_time + index, all->writer + index, all->read_time + index,
                              all->readers + index, all->reader + index},
                             (uint32_t)__builtin_ctz(event->bytes) - shift,
                             event->mask,
                             wm_thread_of(warp, 0),
                             wm_cell_site(event->warp, event->op, event->mask),
                             wm_moment_in(warp)};
}

WM_INLINE size_t wm_row_length(const wm_row_of_cells *row) {
    return (size_t)WM_WARP_SIZE << row->spread;
}

WM_INLINE uint32_t wm_row_active(const wm_row_of_cells *row, uint32_t lane) {
    return 0 - ((row->mask >> lane) & 1);
}

WM_INLINE bool wm_row_load(const wm_shared_event *event) {
    const wm_row_of_cells row = wm_row_at(event);
    const uint32_t warp_bit = 1U << event->warp->index;
    uint32_t doubt = 0;
    for (size_t part = 0; part < wm_row_length(&row); part += WM_WARP_SIZE) {
        WM_INDEPENDENT
        for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
            const uint32_t lane = ((uint32_t)part + i) >> row.spread;
            doubt |=
                wm_row_active(&row, lane) & ~wm_cell_is_readable(wm_cell_at(&row.cells, part + i),
                                                                 row.moment, row.thread + lane);
        }
    }
    if (doubt != 0) {
        return false;
    }
    for (size_t part = 0; part < wm_row_length(&row); part += WM_WARP_SIZE) {
        WM_INDEPENDENT
        for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
            const uint32_t lane = ((uint32_t)part + i) >> row.spread;
            const uint32_t active = wm_row_active(&row, lane);
            const wm_cell old = wm_cell_at(&row.cells, part + i);
            wm_cell cell = wm_cell_read(old, row.moment, warp_bit, row.thread + lane, 0, row.site);
            cell.read_time = wm_blend(active, cell.read_time, old.read_time);
            cell.readers = wm_blend(active, cell.readers, old.readers);
            cell.reader = wm_blend(active, cell.reader, old.reader);
            wm_cell_put_reads(&row.cells, part + i, cell);
        }
    }
    return true;
}

/* Whether each lane changes a word of its own. To store the same again would be no write. */
WM_INLINE bool wm_row_is_updated(const wm_shared_event *event, const wm_row_of_cells *row) {
    const wm_slot source = event->op->in[1];
    uint32_t doubt = 0;
    if (event->values != NULL || event->bytes != 4 || source.bits != 32 || row->spread != 0 ||
        event->op->source->vector != 1) {
        return false;
    }
    WM_EACH_LANE (lane, row->mask) {
        uint32_t held = 0;
        memcpy(&held, event->warp->block->shared + event->lanes->offsets[lane], sizeof held);
        doubt |= held == wm_words(event->warp, source.offset)[lane];
    }
    for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
        doubt |= wm_row_active(row, i) &
                 ~wm_cell_is_own(wm_cell_at(&row->cells, i), row->moment, row->thread + i);
    }
    return doubt == 0;
}

WM_INLINE bool wm_row_store(const wm_shared_event *event) {
    const wm_row_of_cells row = wm_row_at(event);
    uint32_t doubt = 0;
    for (size_t part = 0; part < wm_row_length(&row); part += WM_WARP_SIZE) {
        WM_INDEPENDENT
        for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
            doubt |= wm_row_active(&row, ((uint32_t)part + i) >> row.spread) &
                     ~wm_cell_is_quiet(wm_cell_at(&row.cells, part + i), row.moment);
        }
    }
    if (doubt != 0 && !wm_row_is_updated(event, &row)) {
        return false;
    }
    for (size_t part = 0; part < wm_row_length(&row); part += WM_WARP_SIZE) {
        WM_INDEPENDENT
        for (uint32_t i = 0; i < WM_WARP_SIZE; i++) {
            const uint32_t lane = ((uint32_t)part + i) >> row.spread;
            const uint32_t active = wm_row_active(&row, lane);
            const wm_cell old = wm_cell_at(&row.cells, part + i);
            wm_cell_put(&row.cells, part + i,
                        (wm_cell){wm_blend(active, row.moment.now, old.write_time),
                                  wm_blend(active, (row.thread + lane) | row.site, old.writer),
                                  old.read_time & ~active, old.readers & ~active,
                                  old.reader & ~active});
        }
    }
    return true;
}

/* The chunks of a wgmma's factor, which count as read by the warp once it is done with them. */
WM_INLINE bool wm_row_factor(const wm_shared_event *event) {
    const wm_warp *warp = event->warp;
    const wm_shadow *shadow = wm_shadow_of(warp->block);
    const wm_cells cells = shadow->cells;
    const wm_moment moment = wm_moment_in(warp);
    const uint32_t shift = warp->launch->kernel->granule_shift;
    const uint32_t site = wm_cell_site(event->warp, event->op, event->mask);
    const uint32_t fenced = shadow->order.proxy_fence;
    const uint32_t flight = wm_ones_if(event->kind == WM_SHARED_FACTOR) & WM_CELL_IN_FLIGHT;
    uint32_t doubt = 0;
    WM_EACH_LANE (lane, event->mask) {
        const size_t first = event->lanes->offsets[lane] >> shift;
        for (size_t part = first; part < first + (WM_CHUNK_BYTES >> shift); part += 4) {
            WM_INDEPENDENT
            for (size_t i = 0; i < 4; i++) {
                wm_cell cell = wm_cell_at(&cells, part + i);
                doubt |= ~(wm_cell_is_readable(cell, moment, WM_PTX_NO_INDEX) &
                           (wm_ones_if((cell.writer & WM_CELL_BY_COPY) != 0) |
                            wm_ones_if(fenced > cell.write_time)));
                cell =
                    wm_cell_read(cell, moment, 1U << warp->index, wm_thread_of(warp, 0), 0, site);
                cell.reader = (cell.reader & ~(uint32_t)WM_CELL_IN_FLIGHT) | flight;
                wm_cell_put_reads(&cells, part + i, cell);
            }
        }
    }
    return (doubt & flight) == 0;
}

#endif
