/* Which pieces of a buffer have been written since somebody last asked. */
#include "base/sizes.h"
#include "emu/observe/events.h"

#include <glib.h>

enum {
    PIECE_BYTES = 1 << 14
};

void wm_region_change(const wm_region *region, uint64_t offset, uint64_t bytes) {
    if (region->unchanged != NULL && bytes > 0) {
        memset(region->unchanged + offset / PIECE_BYTES, false,
               (offset + bytes - 1) / PIECE_BYTES - offset / PIECE_BYTES + 1);
    }
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    for (uint32_t i = 0; event->kind != WM_ACCESS_LOAD && i < footprint->line_count; i++) {
        const uint64_t address = footprint->lines[i] * WM_LINE_BYTES;
        wm_region_change(wm_region_at(event->warp->launch->emu, address), wm_window_offset(address),
                         1);
    }
    return true;
}

uint64_t wm_emu_take_change(wm_emu *emu, uint64_t *address) {
    wm_region *region = wm_region_at(emu, *address);
    const uint64_t pieces = wm_divide_up(region->bytes, PIECE_BYTES);
    const uint64_t from = wm_divide_up(wm_window_offset(*address), PIECE_BYTES);
    region->unchanged = region->unchanged != NULL ? region->unchanged : g_new0(bool, pieces);
    bool *first = memchr(region->unchanged + from, false, pieces - from);
    if (first == NULL) {
        return 0;
    }
    const uint64_t start = (uint64_t)(first - region->unchanged) * PIECE_BYTES;
    uint64_t end = start;
    for (; end < region->bytes && !*first; end += PIECE_BYTES) {
        *first++ = true;
    }
    *address += start - wm_window_offset(*address);
    return wm_min(end, region->bytes) - start;
}

const wm_observer wm_changes_observer = {.global = hear_global};
