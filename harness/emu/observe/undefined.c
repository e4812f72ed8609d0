/* The check "unwritten-global": a read of memory whose content a card leaves undefined. */
#include "base/sizes.h"
#include "emu/observe/events.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    WORD_BITS = 64
};

/* The bits of a range that lie in the word of its first. */
static uint64_t bits_from(uint64_t first, uint64_t end) {
    return wm_low_bits((uint32_t)wm_min(end - first, WORD_BITS)) << first % WORD_BITS;
}

static void define(const wm_region *region, uint64_t first, uint64_t end) {
    for (; first < end; first = (first / WORD_BITS + 1) * WORD_BITS) {
        region->written[first / WORD_BITS] |= bits_from(first, end);
    }
}

/* Whether any byte of the range is written, or with `wanted` false, is not. */
static bool has_any(const wm_region *region, uint64_t first, uint64_t end, bool wanted) {
    for (; first < end; first = (first / WORD_BITS + 1) * WORD_BITS) {
        const uint64_t word = region->written[first / WORD_BITS];
        if ((wanted ? word : ~word) & bits_from(first, end)) {
            return true;
        }
    }
    return false;
}

/* The analyser loses a pointer that is stored in a region. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wanalyzer-malloc-leak"
#endif
wm_status wm_emu_undefine(wm_emu *emu, uint64_t address, wm_error *error) {
    wm_region *region = wm_region_at(emu, address);
    if (region->memory == NULL || emu->options.sampling ||
        ((emu->options.tolerated >> WM_EMU_CHECK_UNWRITTEN_GLOBAL) & 1)) {
        return WM_OK;
    }
    free(region->written);
    WM_NEED(region->written = calloc(region->bytes / WORD_BITS + 1, sizeof(uint64_t)), error);
    return WM_OK;
}

void wm_emu_define(wm_emu *emu, uint64_t address, uint64_t bytes) {
    wm_region *region = wm_region_at(emu, address);
    const uint64_t offset = wm_window_offset(address);
    if (bytes == region->bytes) {
        free(region->written);
        region->written = NULL;
    } else if (region->written != NULL && wm_is_inside(offset, bytes, region->bytes)) {
        define(region, offset, offset + bytes);
    }
}

static bool reads(const wm_global_event *event) {
    return event->kind == WM_ACCESS_LOAD ||
           (event->kind == WM_ACCESS_ATOMIC &&
            (!WM_PTX_HAS(event->op->source, EXCH) || wm_op_observes(event->op)));
}

/* What is partly written may be a struct with padding, or the end of an array in a wide load. */
static void touch(const wm_global_event *event, uint32_t lane) {
    const uint64_t address = wm_lane_address(event, lane);
    const wm_region *region = wm_region_at(event->warp->launch->emu, address);
    const uint64_t offset = wm_window_offset(address);
    if (region->written == NULL) {
        return;
    }
    const uint64_t end = wm_min(offset + event->bytes, region->bytes);
    if (reads(event) && !has_any(region, offset, end, true)) {
        wm_trip((wm_culprit){event->warp, event->op, lane}, WM_EMU_CHECK_UNWRITTEN_GLOBAL,
                "reads byte %" PRIu64 " of \"%s\" before anything has written it", offset,
                region->name);
    }
    if (event->kind != WM_ACCESS_LOAD) {
        define(region, offset, end);
    }
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    wm_emu *emu = event->warp->launch->emu;
    bool wanted = false;
    for (uint32_t i = 0; !wanted && i < footprint->line_count; i++) {
        wanted = wm_region_at(emu, footprint->lines[i] * WM_LINE_BYTES)->written != NULL;
    }
    if (wanted && event->addresses == NULL) {
        const wm_region *region = wm_region_at(emu, event->run_start);
        const uint64_t offset = wm_window_offset(event->run_start);
        if (event->kind == WM_ACCESS_STORE) {
            define(region, offset, offset + event->run_bytes);
        }
        wanted = has_any(region, offset, offset + event->run_bytes, false);
    }
    WM_EACH_LANE (lane, wanted ? event->mask : 0) {
        touch(event, lane);
    }
    return true;
}

const wm_observer wm_undefined_observer = {.global = hear_global};
