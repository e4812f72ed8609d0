/* A matrix in a warp's registers, as the decoder has worked it out. */
#ifndef WM_EMU_EXEC_FRAGMENT_H
#define WM_EMU_EXEC_FRAGMENT_H

#include "emu/state.h"
#include "ptx/semantics/matrix.h"

typedef struct wm_held_fragment {
    wm_fragment layout;
    const wm_slot *slots;
    uint16_t places[WM_MATRIX_MOST_ELEMENTS];  /* by element, then lane */
    uint32_t offsets[WM_MATRIX_MOST_ELEMENTS]; /* in the register file, row by row */
} wm_held_fragment;

/* The slots must have been filled in. */
void wm_fragment_hold(wm_held_fragment *held, wm_fragment layout, const wm_slot *slots);

/* Where a lane holds its element of this number. */
typedef struct {
    wm_slot slot;
    uint32_t shift;
} wm_fragment_seat;

wm_fragment_seat wm_fragment_seat_of(const wm_held_fragment *fragment, uint32_t element);

/* Fills the registers that only repeat others. */
void wm_fragment_repeat(const wm_warp *warp, const wm_held_fragment *fragment);

/* Transposes a tile of 16-bit elements, of which each lane holds two. */
void wm_tile_transpose(uint32_t words[WM_WARP_SIZE]);

/* For an instruction that needs the whole warp, when only `mask` has come to it. */
wm_control wm_await_warp(wm_warp *warp, const wm_op *op, uint32_t mask);

#endif
