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

void wm_fragment_hold(wm_held_fragment *held, wm_fragment layout, const wm_slot *slots) {
    held->layout = layout;
    held->slots = slots;
    for (uint32_t i = 0; i < layout.elements * WM_WARP_SIZE; i++) {
        const wm_fragment_seat seat = wm_fragment_seat_of(held, i / WM_WARP_SIZE);
        held->places[i] = (uint16_t)wm_fragment_place(&layout, i % WM_WARP_SIZE, i / WM_WARP_SIZE);
        held->offsets[held->places[i]] =
            seat.slot.offset + i % WM_WARP_SIZE * (seat.slot.bits == 64 ? 8 : 4) + seat.shift / 8;
    }
}

void wm_fragment_repeat(const wm_warp *warp, const wm_held_fragment *fragment) {
    const uint32_t distinct = fragment->layout.elements / per_register(&fragment->layout);
    for (uint32_t i = distinct; i < fragment->layout.registers; i++) {
        memmove(wm_words(warp, fragment->slots[i].offset),
                wm_words(warp, fragment->slots[i - distinct].offset),
                WM_WARP_SIZE * sizeof(uint32_t));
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
