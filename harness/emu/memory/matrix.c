/* ldmatrix, stmatrix, wmma.load and wmma.store. Each is a few ordinary requests, one for each tile
 * or element. The warp acts as one, so its lanes' accesses before and after are ordered with it. */
#include "emu/exec/fragment.h"
#include "emu/handlers.h"
#include "emu/masks.h"
#include "emu/memory/landing.h"
#include "emu/memory/resolve.h"

#include <inttypes.h>

enum {
    ROW_BYTES = 16, /* of a tile, and what a row of any matrix is aligned to */
    ROW_LANES = 4,
    LANE_BYTES = 16 /* the most that one moves */
};

static uint64_t address_in(const wm_warp *warp, const wm_op *op, uint32_t lane) {
    return wm_generic_address(op->source->spaces[0],
                              wm_read(warp, op->in[0], lane) + op->displacement);
}

/* Carries out one request. `values` has each lane's bytes, side by side. */
static bool move(wm_warp *warp, const wm_op *op, wm_landing *places, uint8_t *values) {
    const bool store = !op->source->writes;
    const size_t bytes = places->bytes;
    places->values = values;
    if (!wm_land(warp, op, WM_ALL_LANES, places)) {
        return false;
    }
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++, values += bytes) {
        memcpy(store ? places->memory[lane] : values, store ? values : places->memory[lane], bytes);
    }
    return true;
}

static bool move_tile(wm_warp *warp, const wm_op *op, const uint64_t *rows, uint32_t tile) {
    const bool store = !op->source->writes;
    const bool turns = WM_PTX_HAS(op->source, TRANS);
    uint32_t words[WM_WARP_SIZE];
    wm_landing places;
    places.bytes = sizeof *words;
    places.request = tile;
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        places.addresses[lane] = rows[lane / ROW_LANES] + lane % ROW_LANES * sizeof *words;
        words[lane] = store ? (uint32_t)wm_read(warp, op->in[1 + tile], lane) : 0;
    }
    if (store && turns) {
        wm_tile_transpose(words);
    }
    if (!move(warp, op, &places, (uint8_t *)words)) {
        return false;
    }
    if (!store && turns) {
        wm_tile_transpose(words);
    }
    for (uint32_t lane = 0; lane < WM_WARP_SIZE && !store; lane++) {
        wm_write(warp, op->out[tile], lane, words[lane]);
    }
    return true;
}

/* With nobody to tell of requests. False, with nothing done, unless one array holds every row. */
static bool load_tiles_unwatched(wm_warp *warp, const wm_op *op) {
    const uint32_t tiles = wm_matrix_tiles(op->source);
    const size_t rows = tiles * WM_WARP_SIZE / ROW_LANES;
    const wm_extent array = wm_extent_at(warp, WM_PTX_GENERIC, address_in(warp, op, 0), false);
    uint32_t words[4][WM_WARP_SIZE];
    for (uint32_t lane = 0; lane < rows; lane++) {
        const uint64_t address = address_in(warp, op, lane);
        if (address % ROW_BYTES != 0 || !wm_extent_holds(array, address, ROW_BYTES) ||
            wm_window_of(address) != WM_WINDOW_SHARED) {
            return false;
        }
        memcpy((uint8_t *)words + (size_t)lane * ROW_BYTES, array.memory + (address - array.start),
               ROW_BYTES);
    }
    for (uint32_t tile = 0; tile < tiles; tile++) {
        if (WM_PTX_HAS(op->source, TRANS)) {
            wm_tile_transpose(words[tile]);
        }
        if (op->out[tile].bits != 0) {
            memcpy(wm_words(warp, op->out[tile].offset), words[tile], sizeof words[tile]);
        }
    }
    return true;
}

wm_control wm_run_tile_access(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
    }
    if (!wm_is_watched(warp) && op->source->writes && load_tiles_unwatched(warp, op)) {
        return WM_CONTROL_NEXT;
    }
    const uint32_t tiles = wm_matrix_tiles(op->source);
    const size_t tile_rows = WM_WARP_SIZE / ROW_LANES;
    uint64_t rows[WM_WARP_SIZE] = {0};
    for (uint32_t lane = 0; lane < tiles * tile_rows; lane++) {
        uint32_t offset = 0;
        rows[lane] = address_in(warp, op, lane);
        if (!wm_resolve_shared((wm_culprit){warp, op, lane},
                               (wm_range){rows[lane], ROW_BYTES, ROW_BYTES, !op->source->writes},
                               &offset)) {
            return WM_CONTROL_FAULT;
        }
    }
    wm_emit_sync(warp, op, WM_ORDER_LANES, mask);
    for (uint32_t tile = 0; tile < tiles; tile++) {
        if (!move_tile(warp, op, &rows[tile * tile_rows], tile)) {
            return WM_CONTROL_FAULT;
        }
    }
    wm_emit_sync(warp, op, WM_ORDER_LANES, mask);
    return WM_CONTROL_NEXT;
}

static uint32_t stride_in(const wm_warp *warp, const wm_op *op, uint32_t lane) {
    return op->source->operand_count == 3 ? (uint32_t)wm_read(warp, op->in[op->in_count - 1], lane)
                                          : wm_fragment_width(&op->fragments->layout);
}

static bool check_matrix(wm_warp *warp, const wm_op *op) {
    const uint64_t start = address_in(warp, op, 0);
    const uint32_t stride = stride_in(warp, op, 0);
    for (uint32_t lane = 1; lane < WM_WARP_SIZE; lane++) {
        if (address_in(warp, op, lane) != start || stride_in(warp, op, lane) != stride) {
            wm_fault((wm_culprit){warp, op, lane},
                     "gives wmma another address or stride than lane 0 of its warp does");
            return false;
        }
    }
    const wm_fragment *layout = &op->fragments->layout;
    const uint64_t size = wm_ptx_bits(layout->type) / 8;
    const uint64_t width = wm_fragment_width(layout) * size;
    const uint64_t unit = width < ROW_BYTES ? width : ROW_BYTES;
    if ((start | stride * size) % unit != 0) {
        wm_fault((wm_culprit){warp, op, 0},
                 "gives wmma a misaligned matrix: its address, and its stride of %" PRIu64
                 " bytes, must be multiples of %" PRIu64,
                 stride * size, unit);
        return false;
    }
    return true;
}

/* Between `count` elements that lie together in memory, from this place in a line, and their
 * registers. */
WM_INLINE void exchange(const wm_warp *warp, const wm_op *op, size_t line, size_t along,
                        size_t count, uint8_t *memory, size_t size) {
    const wm_fragment *layout = &op->fragments->layout;
    const size_t step = layout->by_column ? layout->columns : 1;
    const uint32_t *offset =
        &op->fragments->offsets[line * (layout->by_column ? 1 : layout->columns) + along * step];
    uint8_t *file = warp->file;
    const bool loads = op->source->writes;
    for (size_t i = 0; i < count; i++, offset += step, memory += size) {
        wm_move_element(loads ? file + *offset : memory, loads ? memory : file + *offset, size);
    }
}

static void exchange_request(const wm_warp *warp, const wm_op *op,
                             const wm_fragment_request *request, uint8_t *values) {
    const size_t size = wm_ptx_bits(op->fragments->layout.type) / 8;
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        exchange(warp, op, request->line[lane], request->along[lane], request->bytes / size,
                 values + lane * request->bytes, size);
    }
}

static bool move_by_requests(wm_warp *warp, const wm_op *op, uint64_t start, uint32_t stride) {
    const wm_fragment *layout = &op->fragments->layout;
    wm_fragment_request request;
    wm_emit_sync(warp, op, WM_ORDER_LANES, WM_ALL_LANES);
    for (uint32_t i = 0; wm_fragment_request_at(layout, i, &request); i++) {
        uint8_t values[WM_WARP_SIZE * LANE_BYTES];
        wm_landing places;
        places.bytes = request.bytes;
        places.request = i;
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            places.addresses[lane] = start + wm_fragment_offset(layout, &request, lane, stride);
        }
        if (!op->source->writes) {
            exchange_request(warp, op, &request, values);
        }
        if (!move(warp, op, &places, values)) {
            return false;
        }
        if (op->source->writes) {
            exchange_request(warp, op, &request, values);
        }
    }
    wm_emit_sync(warp, op, WM_ORDER_LANES, WM_ALL_LANES);
    return true;
}

/* With nobody to tell of requests. False, with nothing done, unless its lines lie apart in one
 * buffer or array. */
static bool move_unwatched(wm_warp *warp, const wm_op *op, uint64_t start, uint64_t stride) {
    const wm_fragment *layout = &op->fragments->layout;
    const size_t size = wm_ptx_bits(layout->type) / 8;
    const size_t width = wm_fragment_width(layout);
    const size_t lines = layout->by_column ? layout->columns : layout->rows;
    const wm_extent extent = wm_extent_at(warp, WM_PTX_GENERIC, start, !op->source->writes);
    if (stride < width || !wm_extent_holds(extent, start, ((lines - 1) * stride + width) * size)) {
        return false;
    }
    for (size_t line = 0; line < lines; line++) {
        uint8_t *memory = extent.memory + (start - extent.start) + line * stride * size;
        if (size == 2) {
            exchange(warp, op, line, 0, width, memory, 2);
        } else {
            exchange(warp, op, line, 0, width, memory, size);
        }
    }
    return true;
}

wm_control wm_run_fragment_access(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
    }
    if (!check_matrix(warp, op)) {
        return WM_CONTROL_FAULT;
    }
    const uint64_t start = address_in(warp, op, 0);
    const uint32_t stride = stride_in(warp, op, 0);
    if ((wm_is_watched(warp) || !move_unwatched(warp, op, start, stride)) &&
        !move_by_requests(warp, op, start, stride)) {
        return WM_CONTROL_FAULT;
    }
    if (op->source->writes) {
        wm_fragment_repeat(warp, op->fragments);
    }
    return WM_CONTROL_NEXT;
}
