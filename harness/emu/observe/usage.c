/* Which bytes of global memory a launch uses, for the order among a program's streams. */
#include "base/map.h"
#include "base/sizes.h"
#include "emu/observe/events.h"

#include <stdlib.h>

enum {
    WORD_BITS = 64,
    KIND_SHIFT = 60,
    REMEMBERED = 256
};

typedef struct {
    uint64_t key; /* its kind, and then its number */
    const wm_ptx_location *place;
    wm_page_bits used;
} page;

typedef struct {
    wm_map page_at; /* a key to 1 + an index */
    page **pages;
    size_t count;
    page *latest[REMEMBERED]; /* by the top byte of a hash */
} of_launch;

static wm_status begin_launch(wm_launch_state *launch) {
    launch->observed[WM_OBSERVER_usage] = launch->emu->options.of_program
                                              ? wm_arena_claim(&launch->arena, 1, sizeof(of_launch))
                                              : NULL;
    return WM_OK;
}

/* A block's own state says whether it has waited. */
static void start_block(wm_block *block) {
    block->observed[WM_OBSERVER_usage] = NULL;
}

static bool hear_order(const wm_order_event *event) {
    if (event->kind == WM_ORDER_GRID_WAIT) {
        event->warp->block->observed[WM_OBSERVER_usage] = event->warp->block;
    }
    return true;
}

static page *page_for(const wm_global_event *event, uint64_t key) {
    wm_launch_state *launch = event->warp->launch;
    of_launch *state = launch->observed[WM_OBSERVER_usage];
    uint64_t *place = wm_map_insert_number(&state->page_at, &launch->arena, key);
    if (*place == 0) {
        page *made = wm_arena_claim(&launch->arena, 1, sizeof *made);
        made->key = key;
        made->place = &launch->kernel->ops[wm_pc_to_blame(event->warp, event->op, event->mask)]
                           .source->location;
        WM_PUSH(&launch->arena, state->pages, state->count, made);
        *place = state->count;
    }
    return state->pages[*place - 1];
}

static inline void mark(const wm_global_event *event, uint64_t kind, uint64_t start,
                        uint64_t bytes) {
    of_launch *state = event->warp->launch->observed[WM_OBSERVER_usage];
    for (const uint64_t end = start + bytes; start < end; start += WORD_BITS - start % WORD_BITS) {
        const uint64_t key = kind << KIND_SHIFT | start / WM_PATTERN_BYTES;
        page **known = &state->latest[key * WM_GOLDEN_RATIO >> 56];
        *known = *known != NULL && (*known)->key == key ? *known : page_for(event, key);
        (*known)->used.words[start % WM_PATTERN_BYTES / WORD_BITS] |=
            wm_low_bits((uint32_t)wm_min(end - start, WORD_BITS)) << start % WORD_BITS;
    }
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    if (event->warp->launch->observed[WM_OBSERVER_usage] == NULL) {
        return true;
    }
    const bool signals = event->kind == WM_ACCESS_STORE ? event->op->source->strong
                                                        : event->kind == WM_ACCESS_ATOMIC &&
                                                              WM_PTX_HAS(event->op->source, SYS);
    const uint64_t kind =
        (signals ? WM_TOUCHED_SIGNALS : 0) |
        (event->kind == WM_ACCESS_LOAD ? 0 : WM_TOUCHED_WRITES) |
        (event->op->source->strong || event->kind == WM_ACCESS_ATOMIC ? WM_TOUCHED_STRONG : 0) |
        (event->warp->block->observed[WM_OBSERVER_usage] != NULL ? WM_TOUCHED_AWAITED : 0);
    if (event->addresses == NULL) {
        mark(event, kind, event->run_start, event->run_bytes);
        return true;
    }
    WM_EACH_LANE (lane, event->mask & ~event->partial & ~footprint->repeats) {
        mark(event, kind, event->addresses[lane], event->bytes);
    }
    return true;
}

static void hear_constant(const wm_global_event *event, const wm_spread *lanes) {
    if (event->warp->launch->observed[WM_OBSERVER_usage] == NULL) {
        return;
    }
    WM_EACH_LANE (lane, lanes->uniform ? 1 : event->mask) {
        mark(event,
             event->warp->block->observed[WM_OBSERVER_usage] != NULL ? WM_TOUCHED_AWAITED : 0,
             event->run_start + lanes->offsets[lane], event->bytes);
    }
}

static int by_key(const void *left, const void *right) {
    const uint64_t a = (*(const page *const *)left)->key;
    const uint64_t b = (*(const page *const *)right)->key;
    return (a > b) - (a < b);
}

static void end_launch(wm_launch_state *launch) {
    const of_launch *state = launch->observed[WM_OBSERVER_usage];
    wm_emu *emu = launch->emu;
    wm_arena_free(&emu->touch_arena);
    launch->totals.touches = (wm_touches){0};
    if (state == NULL || state->count == 0) {
        return;
    }
    qsort(state->pages, state->count, sizeof(page *), by_key);
    for (size_t i = 0; i < state->count; i++) {
        const page *own = state->pages[i];
        const wm_touched span = {(own->key & wm_low_bits(KIND_SHIFT)) * WM_PATTERN_BYTES,
                                 .kind = (uint32_t)(own->key >> KIND_SHIFT), .place = own->place};
        wm_touches_add_page(&launch->totals.touches, &emu->touch_arena, span, &own->used);
    }
}

const wm_observer wm_usage_observer = {.begin_launch = begin_launch,
                                       .end_launch = end_launch,
                                       .start_block = start_block,
                                       .global = hear_global,
                                       .constant = hear_constant,
                                       .order = hear_order};
