/* The check "input-written": a store or an atomic in a buffer that was declared `in`. */
#include "emu/observe/events.h"

#include <inttypes.h>

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    wm_emu *emu = event->warp->launch->emu;
    bool wanted = false;
    for (uint32_t i = 0; event->kind != WM_ACCESS_LOAD && i < footprint->line_count; i++) {
        wanted |= wm_region_at(emu, footprint->lines[i] * WM_LINE_BYTES)->input;
    }
    WM_EACH_LANE (lane, wanted ? event->mask : 0) {
        const wm_culprit culprit = {event->warp, event->op, lane};
        const uint64_t address = wm_lane_address(event, lane);
        const wm_region *region = wm_region_at(emu, address);
        if (region->input) {
            WM_TRIP(culprit, WM_CHECK_INPUT_WRITTEN, NULL,
                    "writes byte %" PRIu64 " of " WM_WRITTEN_INPUT, wm_window_offset(address),
                    region->name);
            break;
        }
    }
    return true;
}

void wm_emu_protect(wm_emu *emu, uint64_t address) {
    wm_region_at(emu, address)->input = true;
}

const wm_observer wm_inputs_observer = {.global = hear_global};
