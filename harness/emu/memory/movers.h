/* Moves one element of each lane between memory and a slot. */
#ifndef WM_EMU_MEMORY_MOVERS_H
#define WM_EMU_MEMORY_MOVERS_H

#include "emu/fast/contract.h"

enum {
    WM_GROUP_LANES = 8
};

/* How each group of lanes lies. */
typedef enum {
    WM_SIDE_BY_SIDE,
    WM_TOGETHER,
    WM_SCATTERED,
    WM_LAYOUT_COUNT
} wm_layout;

/* By the CPU's width, whether it stores, the log2 of the element's bytes, and the layout. Elements
 * of fewer than 4 bytes have a word each in the slot. */
extern wm_mover *const wm_movers[2][2][4][WM_LAYOUT_COUNT];

#endif
