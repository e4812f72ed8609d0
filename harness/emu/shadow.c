#include "emu/shadow.h"

#include "emu/ordering.h"

/* Flags above the thread number in a cell's writer and reader. */
enum {
    THREAD_BITS = WM_BLOCK_THREADS - 1,
    STRONG = 1 << 10,    /* of a reader: every read so far was strong */
    IN_FLIGHT = 1 << 11, /* a copy that nobody has waited for */
    BY_COPY = 1 << 12,   /* of a writer: a finished copy */
    SEVERAL =
        1 << 13 /* other lanes of the reader's warp read it, or other threads wrote the same */
};

static wm_cell *first_cell(const wm_block *block, uint32_t offset) {
    return &block->cells[offset >> block->launch->kernel->granule_shift];
}

static uint32_t cell_count(const wm_block *block, uint32_t bytes) {
    return bytes >> block->launch->kernel->granule_shift;
}

static bool report(wm_culprit culprit, wm_emu_check check, const wm_cell *cell, const char *verb,
                   const char *cause, uint32_t other) {
    const wm_launch_state *launch = culprit.warp->launch;
    const wm_emu_kernel *kernel = launch->kernel;
    const uint32_t offset = (uint32_t)(cell - culprit.warp->block->cells) << kernel->granule_shift;
    wm_shared_array array = {.name = "shared memory"};
    for (uint32_t i = 0; i < kernel->array_count; i++) {
        if (offset >= kernel->arrays[i].offset &&
            offset - kernel->arrays[i].offset < kernel->arrays[i].bytes) {
            array = kernel->arrays[i];
        }
    }
    if (check != WM_EMU_CHECK_RACE) {
        return wm_trip(culprit, check, "%s byte %u of shared \"%s\" %s", verb,
                       offset - array.offset, array.name, cause);
    }
    const wm_dim3 thread = wm_dim3_at(launch->shape.block, other & THREAD_BITS);
    return wm_trip(culprit, check,
                   "%s byte %u of shared \"%s\" in a race with %s by thread (%u,%u,%u); a barrier "
                   "or wait is missing",
                   verb, offset - array.offset, array.name, cause, thread.x, thread.y, thread.z);
}

static inline bool follows_write(wm_culprit culprit, const wm_cell *cell, uint32_t excusing_flags) {
    return (cell->writer & excusing_flags) ||
           wm_is_ordered(culprit.warp, culprit.lane, cell->writer & THREAD_BITS, cell->write_time);
}

static inline bool check_read(wm_culprit culprit, const wm_cell *cell, uint32_t strong) {
    if (cell->write_time < culprit.warp->block->started) {
        return report(culprit, WM_EMU_CHECK_UNWRITTEN, cell, "reads",
                      "before any thread has written it", 0);
    }
    if (cell->writer & IN_FLIGHT) {
        return report(culprit, WM_EMU_CHECK_ASYNC, cell, "reads",
                      "before the wait for the asynchronous copy that fills it", 0);
    }
    return follows_write(culprit, cell, strong | SEVERAL) ||
           report(culprit, WM_EMU_CHECK_RACE, cell, "reads", "a write", cell->writer);
}

static inline void note_read(const wm_block *block, wm_cell *cell, uint32_t thread,
                             uint32_t strong) {
    const uint32_t warp_bit = 1U << (thread / WM_WARP_SIZE);
    const uint32_t last = cell->reader;
    const uint32_t draining = cell->read_time >= block->started ? last & IN_FLIGHT : 0;
    if (cell->read_time < block->settled || cell->readers == 0) {
        cell->read_time = block->now;
        cell->readers = warp_bit;
        cell->reader = (uint16_t)(thread | strong | draining);
        return;
    }
    const bool several = (cell->readers & warp_bit) && (last & (THREAD_BITS | SEVERAL)) != thread;
    if (cell->readers == warp_bit && !several) {
        cell->read_time = block->now;
    }
    cell->readers |= warp_bit;
    cell->reader = (uint16_t)(thread | (last & strong) | draining | (several ? SEVERAL : 0));
}

bool wm_shadow_load(wm_warp *warp, const wm_op *op, const uint32_t *offsets, uint32_t mask,
                    uint32_t bytes, wm_touch touch) {
    const wm_block *block = warp->block;
    const uint32_t count = cell_count(block, bytes);
    const uint32_t strong = touch == WM_TOUCH_STRONG ? STRONG : 0;
    WM_EACH_LANE (lane, mask) {
        wm_cell *cells = first_cell(block, offsets[lane]);
        for (uint32_t i = 0; i < count; i++) {
            if (!check_read((wm_culprit){warp, op, lane}, &cells[i], strong)) {
                return false;
            }
            note_read(block, &cells[i], wm_thread_of(warp, lane), strong);
        }
    }
    return true;
}

/* A thread whose read may be unordered with the lane's write, or WM_PTX_NO_INDEX. Where the thread
 * is no longer known, another of its warp stands for it. */
static uint32_t racing_reader(wm_culprit culprit, const wm_cell *cell) {
    const wm_warp *warp = culprit.warp;
    const uint32_t last = cell->reader & THREAD_BITS;
    WM_EACH_LANE (other, cell->readers & ~(1U << warp->index)) {
        if (warp->seen.of[other] <= cell->read_time) {
            return last / WM_WARP_SIZE == other ? last : other * WM_WARP_SIZE;
        }
    }
    if (last / WM_WARP_SIZE != warp->index) {
        return WM_PTX_NO_INDEX;
    }
    if (!wm_is_ordered(warp, culprit.lane, last, cell->read_time)) {
        return last;
    }
    const bool unsynced =
        (cell->reader & SEVERAL) && warp->lane_synced[culprit.lane] <= cell->read_time;
    return unsynced ? wm_thread_of(warp, culprit.lane ^ 1) : WM_PTX_NO_INDEX;
}

static inline bool check_write(wm_culprit culprit, const wm_cell *cell, uint32_t strong,
                               bool same_value) {
    const wm_block *block = culprit.warp->block;
    if ((cell->write_time >= block->started && (cell->writer & IN_FLIGHT)) ||
        (cell->read_time >= block->started && (cell->reader & IN_FLIGHT))) {
        return report(culprit, WM_EMU_CHECK_ASYNC, cell, "writes",
                      "before the wait for an asynchronous copy that uses it", 0);
    }
    if (same_value) {
        return true;
    }
    if (!follows_write(culprit, cell, strong)) {
        return report(culprit, WM_EMU_CHECK_RACE, cell, "writes", "a write", cell->writer);
    }
    if (cell->read_time < block->settled || cell->readers == 0 || (cell->reader & strong)) {
        return true;
    }
    const uint32_t reader = racing_reader(culprit, cell);
    return reader == WM_PTX_NO_INDEX ||
           report(culprit, WM_EMU_CHECK_RACE, cell, "writes", "a read", reader);
}

static bool write_cells(wm_culprit culprit, uint32_t offset, uint32_t bytes, const uint8_t *value,
                        uint32_t flags) {
    const wm_block *block = culprit.warp->block;
    const uint32_t shift = block->launch->kernel->granule_shift;
    wm_cell *cells = first_cell(block, offset);
    for (uint32_t i = 0; i < cell_count(block, bytes); i++) {
        wm_cell *cell = &cells[i];
        const bool quiet = cell->write_time < block->settled && cell->read_time < block->settled &&
                           !((cell->writer | cell->reader) & IN_FLIGHT);
        if (!quiet) {
            const bool same = value != NULL && cell->write_time >= block->started &&
                              memcmp(value + (i << shift), block->shared + offset + (i << shift),
                                     (size_t)1 << shift) == 0;
            if (!check_write(culprit, cell, flags & STRONG, same)) {
                return false;
            }
            if (same) {
                /* Each of several threads that store one value may read it back. */
                cell->writer |= follows_write(culprit, cell, 0) ? 0 : SEVERAL;
                continue;
            }
        }
        *cell = (wm_cell){.write_time = block->now,
                          .writer = (uint16_t)(wm_thread_of(culprit.warp, culprit.lane) | flags)};
    }
    return true;
}

bool wm_shadow_store(wm_culprit culprit, uint32_t offset, uint32_t bytes, const void *value,
                     wm_touch touch) {
    return write_cells(culprit, offset, bytes, value, touch == WM_TOUCH_STRONG ? STRONG : 0);
}

bool wm_shadow_begin_fill(wm_culprit culprit, uint32_t offset, uint32_t bytes) {
    return write_cells(culprit, offset, bytes, NULL, IN_FLIGHT);
}

bool wm_shadow_begin_drain(wm_culprit culprit, uint32_t offset, uint32_t bytes) {
    const wm_block *block = culprit.warp->block;
    wm_cell *cells = first_cell(block, offset);
    for (uint32_t i = 0; i < cell_count(block, bytes); i++) {
        wm_cell *cell = &cells[i];
        /* A box may hold elements outside the tensor, which nobody writes and the copy drops. */
        if (cell->write_time < block->started) {
            continue;
        }
        const bool fenced = (cell->writer & BY_COPY) || block->proxy_fence > cell->write_time;
        if (!check_read(culprit, cell, 0) ||
            (!fenced && !report(culprit, WM_EMU_CHECK_ASYNC, cell, "starts a bulk copy from",
                                "with no fence.proxy.async since it was written", 0))) {
            return false;
        }
        note_read(block, cell, wm_thread_of(culprit.warp, culprit.lane), 0);
        cell->reader |= IN_FLIGHT;
    }
    return true;
}

void wm_shadow_end_fill(wm_block *block, const wm_transfer *transfer) {
    wm_cell *cells = first_cell(block, transfer->offset);
    for (uint32_t i = 0; i < cell_count(block, transfer->bytes); i++) {
        cells[i] = (wm_cell){.write_time = transfer->time,
                             .writer = (uint16_t)(transfer->thread | BY_COPY)};
    }
}

void wm_shadow_end_drain(wm_block *block, const wm_transfer *transfer) {
    wm_cell *cells = first_cell(block, transfer->offset);
    for (uint32_t i = 0; i < cell_count(block, transfer->bytes); i++) {
        cells[i].reader &= (uint16_t)~IN_FLIGHT;
        note_read(block, &cells[i], transfer->thread, 0);
    }
}
