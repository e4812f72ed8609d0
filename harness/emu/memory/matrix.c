/* ldmatrix, stmatrix, wmma.load and wmma.store. Each is a few ordinary requests, one for each tile
 * or element. The warp acts as one, so its lanes' accesses before and after are ordered with it. */
#include "emu/exec/fragment.h"
#include "emu/handlers.h"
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

wm_control wm_run_tile_access(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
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

/* Between a request's values and the matrix. */
static void exchange(const wm_fragment *layout, const wm_fragment_request *request, uint8_t *values,
                     wm_matrix_bits bits, bool into_values) {
    const size_t size = wm_ptx_bits(layout->type) / 8;
    const size_t step = layout->by_column ? layout->columns : 1;
    const size_t line_step = layout->by_column ? 1 : layout->columns;
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        uint64_t *element = &bits[request->line[lane] * line_step + request->along[lane] * step];
        for (size_t done = 0; done < request->bytes; done += size, values += size) {
            element += done == 0 ? 0 : step;
            if (into_values) {
                wm_move_element(values, element, size);
            } else {
                *element = 0;
                wm_move_element(element, values, size);
            }
        }
    }
}

wm_control wm_run_fragment_access(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (mask != WM_ALL_LANES) {
        return wm_await_warp(warp, op, mask);
    }
    if (!check_matrix(warp, op)) {
        return WM_CONTROL_FAULT;
    }
    const wm_fragment *layout = &op->fragments->layout;
    const bool store = !op->source->writes;
    const uint64_t start = address_in(warp, op, 0);
    const uint32_t stride = stride_in(warp, op, 0);
    wm_matrix_bits bits;
    wm_fragment_request request;
    if (store) {
        wm_fragment_gather(warp, op->fragments, bits);
    }
    wm_emit_sync(warp, op, WM_ORDER_LANES, mask);
    for (uint32_t i = 0; wm_fragment_request_at(layout, i, &request); i++) {
        uint8_t values[WM_WARP_SIZE * LANE_BYTES];
        wm_landing places;
        places.bytes = request.bytes;
        places.request = i;
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            places.addresses[lane] = start + wm_fragment_offset(layout, &request, lane, stride);
        }
        if (store) {
            exchange(layout, &request, values, bits, true);
        }
        if (!move(warp, op, &places, values)) {
            return WM_CONTROL_FAULT;
        }
        if (!store) {
            exchange(layout, &request, values, bits, false);
        }
    }
    wm_emit_sync(warp, op, WM_ORDER_LANES, mask);
    if (!store) {
        wm_fragment_scatter(warp, op->fragments, bits);
    }
    return WM_CONTROL_NEXT;
}
