#include "emu/exec/fragment.h"

#include "base/sizes.h"
#include "emu/exec/settle.h"
#include "emu/fault.h"
#include "emu/paths.h"

static uint32_t per_register(const wm_fragment *layout) {
    return (uint32_t)wm_max(32 / wm_ptx_bits(layout->type), 1);
}

wm_fragment_seat wm_fragment_seat_of(const wm_held_fragment *fragment, uint32_t element) {
    const uint32_t packed = per_register(&fragment->layout);
    return (wm_fragment_seat){fragment->slots[element / packed],
                              element % packed * wm_ptx_bits(fragment->layout.type)};
}

void wm_fragment_gather(const wm_warp *warp, const wm_held_fragment *fragment,
                        wm_matrix_bits bits) {
    const uint32_t width = wm_ptx_bits(fragment->layout.type);
    const uint16_t *place = fragment->places;
    for (uint32_t element = 0; element < fragment->layout.elements; element++) {
        const wm_fragment_seat seat = wm_fragment_seat_of(fragment, element);
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            bits[*place++] = (wm_read(warp, seat.slot, lane) >> seat.shift) & wm_low_bits(width);
        }
    }
}

void wm_fragment_scatter(const wm_warp *warp, const wm_held_fragment *fragment,
                         const wm_matrix_bits bits) {
    const uint32_t width = wm_ptx_bits(fragment->layout.type);
    const uint32_t packed = per_register(&fragment->layout);
    for (size_t i = 0; i < fragment->layout.registers; i++) {
        const uint16_t *places =
            &fragment->places[i * packed % fragment->layout.elements * WM_WARP_SIZE];
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            uint64_t word = 0;
            for (uint32_t part = 0; part < packed; part++) {
                word |= bits[places[part * WM_WARP_SIZE + lane]] << (part * width);
            }
            wm_write(warp, fragment->slots[i], lane, word);
        }
    }
}

void wm_tile_transpose(uint32_t words[WM_WARP_SIZE]) {
    uint16_t before[8][8];
    uint16_t after[8][8];
    memcpy(before, words, sizeof before);
    for (size_t row = 0; row < 8; row++) {
        for (size_t column = 0; column < 8; column++) {
            after[row][column] = before[column][row];
        }
    }
    memcpy(words, after, sizeof after);
}

wm_control wm_await_warp(wm_warp *warp, const wm_op *op, uint32_t mask) {
    if (warp->live != WM_ALL_LANES) {
        return wm_fault((wm_culprit){warp, op, wm_first_lane(mask)},
                        "executes %s, which needs all 32 lanes, in a warp that has %d",
                        op->source->mnemonic, __builtin_popcount(warp->live));
    }
    wm_path_retract(warp, op, mask);
    wm_path_split(warp, mask)->wait = WM_WAIT_WARP;
    wm_collectives_settle(warp);
    return WM_CONTROL_SWITCH;
}
