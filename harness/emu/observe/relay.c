/* Passes global requests on to the emulator's caller. */
#include "emu/observe/events.h"

typedef struct {
    uint32_t serial;
    uint32_t clocks[WM_BLOCK_WARPS];
} block_state;

static wm_status create(wm_emu *emu, wm_error *error) {
    uint32_t *started = NULL;
    WM_NEW(&emu->arena, started, 1, error);
    emu->observed[WM_OBSERVER_relay] = started;
    return WM_OK;
}

static wm_status create_block(wm_block *block) {
    block_state *state = NULL;
    WM_NEW(&block->launch->arena, state, 1, block->launch->error);
    block->observed[WM_OBSERVER_relay] = state;
    return WM_OK;
}

static void start_block(wm_block *block) {
    uint32_t *started = block->launch->emu->observed[WM_OBSERVER_relay];
    *(block_state *)block->observed[WM_OBSERVER_relay] = (block_state){.serial = ++*started};
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    const wm_warp *warp = event->warp;
    const wm_emu *emu = warp->launch->emu;
    if (emu->options.request == NULL || footprint->line_count == 0) {
        return true;
    }
    block_state *state = warp->block->observed[WM_OBSERVER_relay];
    const uint32_t buffer = wm_emu_buffer_of(footprint->lines[0] * WM_LINE_BYTES);
    const wm_emu_request request = {.instruction = event->op->source,
                                    .kind = event->kind,
                                    .mask = event->mask,
                                    .bytes = event->bytes,
                                    .addresses = event->addresses,
                                    .footprint = footprint,
                                    .block = state->serial,
                                    .number = warp->block->number,
                                    .weight = warp->block->tally->weight,
                                    .warp = warp->index,
                                    .clock = state->clocks[warp->index],
                                    .buffer = buffer,
                                    .buffer_bytes = emu->regions[buffer].bytes};
    emu->options.request(emu->options.context, &request);
    state->clocks[warp->index] += event->kind == WM_ACCESS_LOAD ? footprint->line_count : 0;
    return true;
}

const wm_observer wm_relay_observer = {.reach = WM_SAMPLED,
                                       .create = create,
                                       .create_block = create_block,
                                       .start_block = start_block,
                                       .global = hear_global};
