/* What translated code and the emulator share. Translated kernels are compiled with this text. */
#ifndef WM_EMU_FAST_CONTRACT_H
#define WM_EMU_FAST_CONTRACT_H

#include "emu/masks.h"
#include "ptx/semantics/shuffle.h"

#include <stdbool.h>

/* A term's value in each lane of one warp. */
typedef struct wm_term_lanes {
    _Alignas(32) uint32_t words[32];
    uint64_t wides[32]; /* extended by their sign */
    int64_t least;
    uint64_t range; /* from the least to the greatest */
} wm_term_lanes;

/* Between a slot and the elements at signed offsets from `memory`. A load reads every lane's, and
 * keeps those of the mask. */
typedef void wm_mover(void *slot, uint8_t *memory, const uint32_t *offsets, uint32_t mask);

/* Where an access last went. While its address's uniform part is `low` plus fewer than `count`
 * whole requests, every lane is aligned and inside that buffer or array. */
typedef struct {
    uint64_t low;
    uint64_t count;
    uint8_t *memory;
    wm_mover *move;
} wm_aim;

/* One warp. Its aims, its scalars and its waiting lanes follow it in memory. */
typedef struct wm_native {
    uint8_t *file;
    const wm_term_lanes *terms;
    /* Has the emulator carry out one operation. If that returns true, the code returns too. */
    bool (*help)(struct wm_native *native, uint32_t pc, uint32_t active, uint32_t mask);
    uint32_t
        pc; /* this and the mask on entry and on return; side by side, a load of both would stall */
    int64_t skipped; /* the steps so far, less the way from the entry to the present operation */
    int64_t limit;   /* of pc + skipped, at which the turn is over */
    uint32_t mask;
} wm_native;

/* Returns true if the turn is over. */
typedef bool wm_native_code(wm_native *native);

#define WM_LANES WM_INDEPENDENT for (size_t i = 0; i < 32; i++)
#define WM_KEEP(old, new, mask) ((old) ^ (((old) ^ (new)) & (mask)))
#define WM_USUALLY(condition) __builtin_expect(condition, true)

WM_INLINE bool wm_aim_holds(const wm_aim *aim, uint64_t distance, uint32_t shift) {
    return (distance >> shift | distance << (-shift & 63)) < aim->count;
}

/* Of a whole warp, with constants that the compiler folds. Returns the lanes that are in range. */
WM_INLINE uint32_t wm_shuffle_warp(void *into, const void *from, wm_shuffle_way way,
                                   uint32_t distance, uint32_t control) {
    typedef uint32_t eight __attribute__((vector_size(32), aligned(4), may_alias));
    eight results[4];
    uint32_t valid = 0;
#pragma GCC unroll 32
    for (uint32_t lane = 0; lane < 32; lane++) {
        const int32_t source = wm_shuffle_source(way, lane, distance, control);
        const uint32_t taken = source < 0 ? lane : (uint32_t)source;
        results[lane / 8][lane % 8] = ((const eight *)from)[taken / 8][taken % 8];
        valid |= (uint32_t)(source >= 0) << lane;
    }
#pragma GCC unroll 4
    for (uint32_t i = 0; i < 4; i++) {
        ((eight *)into)[i] = results[i];
    }
    return valid;
}

/* The uniform part of a 32-bit sum, as 64 bits. False if some lanes wrap round and others do not.
 */
WM_INLINE bool wm_widen(uint32_t uniform, const wm_term_lanes *term, bool is_signed,
                        uint64_t *wide) {
    const uint32_t word = uniform + (uint32_t)term->least;
    const int64_t lowest = is_signed ? (int64_t)(int32_t)word : (int64_t)word;
    *wide = (uint64_t)(lowest - term->least);
    return lowest + (int64_t)term->range <= (is_signed ? (int64_t)INT32_MAX : (int64_t)UINT32_MAX);
}

#endif
