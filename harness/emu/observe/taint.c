#include "emu/observe/taint.h"

#include "base/sizes.h"

#include <inttypes.h>

typedef struct wm_tainted_slot {
    uint32_t lanes;
    uint32_t computed;
    uint32_t with_fields;
    wm_taint_origin origin; /* of one of them */
} tainted_slot;

static size_t word_count(const wm_warp *warp) {
    return warp->launch->kernel->file_bytes / sizeof(uint32_t);
}

static tainted_slot *slot_at(const wm_warp *warp, wm_slot slot) {
    return &wm_warp_taints_of(warp)->slots[slot.offset / sizeof(uint32_t)];
}

/* Makes room for a warp's first taint. */
static bool begin_watching(wm_warp *warp) {
    wm_warp_taints *own = wm_warp_taints_of(warp);
    wm_arena *arena = &warp->launch->arena;
    if (own->slots == NULL) {
        own->file = wm_arena_take(arena, word_count(warp), sizeof(uint32_t));
        own->slots =
            own->file == NULL ? NULL : wm_arena_take(arena, word_count(warp), sizeof *own->slots);
    }
    if (own->slots == NULL) {
        wm_fault_no_memory(warp);
        return false;
    }
    warp->watchers |= 1U << WM_OBSERVER_undefined;
    return true;
}

void wm_taints_start_block(wm_block *block) {
    wm_taints_of(block)->shared.count = 0;
    for (wm_warp *warp = block->warps; warp < block->warps + block->launch->warp_count; warp++) {
        if (!wm_holds_taint(warp)) {
            continue;
        }
        wm_warp_taints *own = wm_warp_taints_of(warp);
        memset(own->slots, 0, word_count(warp) * sizeof *own->slots);
        WM_EACH_LANE (lane, own->tainted_stacks) {
            own->stacks[lane].count = 0;
        }
        own->tainted_slots = own->tainted_stacks = 0;
        warp->watchers &= ~(1U << WM_OBSERVER_undefined);
    }
}

uint32_t wm_tainted_lanes(const wm_warp *warp, wm_slot slot) {
    return wm_holds_taint(warp) ? slot_at(warp, slot)->lanes : 0;
}

/* A lane's undefined bits; a predicate has just the one. */
static void *bits_at(const wm_warp *warp, wm_slot slot, uint32_t lane) {
    return wm_warp_taints_of(warp)->file + slot.offset + (size_t)lane * (slot.bits == 64 ? 8 : 4);
}

wm_taint wm_taint_of(const wm_warp *warp, wm_slot slot, uint32_t lane) {
    if (((wm_tainted_lanes(warp, slot) >> lane) & 1) == 0) {
        return (wm_taint){0};
    }
    const tainted_slot *whole = slot_at(warp, slot);
    wm_taint taint = {1, (whole->computed >> lane) & 1, whole->origin,
                      (whole->with_fields >> lane) & 1};
    if (slot.bits > 1) {
        wm_move_element(&taint.bits, bits_at(warp, slot, lane), slot.bits == 64 ? 8 : 4);
    }
    return taint;
}

void wm_taint_add(wm_warp *warp, wm_slot slot, uint32_t lane, wm_taint taint) {
    if ((taint.bits & wm_low_bits(slot.bits)) == 0 || slot.unread || !begin_watching(warp)) {
        return;
    }
    tainted_slot *whole = slot_at(warp, slot);
    const uint64_t bits =
        (taint.bits | wm_taint_of(warp, slot, lane).bits) & wm_low_bits(slot.bits);
    if (slot.bits > 1) {
        wm_move_element(bits_at(warp, slot, lane), &bits, slot.bits == 64 ? 8 : 4);
    }
    if (whole->lanes == 0) {
        wm_warp_taints_of(warp)->tainted_slots++;
        whole->origin = taint.origin;
    }
    whole->lanes |= 1U << lane;
    whole->computed |= (uint32_t)taint.computed << lane;
    whole->with_fields |= (uint32_t)taint.has_fields << lane;
}

void wm_taint_forget(wm_warp *warp, wm_slot slot, uint32_t lanes) {
    if ((wm_tainted_lanes(warp, slot) & lanes) == 0) {
        return;
    }
    wm_warp_taints *own = wm_warp_taints_of(warp);
    tainted_slot *whole = slot_at(warp, slot);
    whole->lanes &= ~lanes;
    whole->computed &= ~lanes;
    whole->with_fields &= ~lanes;
    own->tainted_slots -= whole->lanes == 0;
    if (own->tainted_slots == 0 && own->tainted_stacks == 0) {
        warp->watchers &= ~(1U << WM_OBSERVER_undefined);
    }
}

static wm_tainted_memory *memory_of(wm_culprit culprit, uint64_t place) {
    return wm_window_of(place) == WM_WINDOW_SHARED
               ? &wm_taints_of(culprit.warp->block)->shared
               : &wm_warp_taints_of(culprit.warp)->stacks[culprit.lane];
}

wm_taint wm_taint_at(wm_culprit culprit, uint64_t place) {
    const wm_tainted_memory *memory = memory_of(culprit, place);
    const uint64_t offset = wm_window_offset(place);
    return offset < memory->count ? memory->bytes[offset] : (wm_taint){0};
}

static bool extend(wm_warp *warp, wm_tainted_memory *memory, uint64_t count) {
    if (count > memory->room) {
        wm_taint *bytes = wm_arena_take(&warp->launch->arena, 2 * count, sizeof *bytes);
        if (bytes == NULL) {
            wm_fault_no_memory(warp);
            return false;
        }
        if (memory->count > 0) {
            memcpy(bytes, memory->bytes, memory->count * sizeof *bytes);
        }
        *memory = (wm_tainted_memory){bytes, memory->count, 2 * count};
    }
    memset(memory->bytes + memory->count, 0, (count - memory->count) * sizeof *memory->bytes);
    memory->count = count;
    return true;
}

void wm_taint_store(wm_culprit culprit, uint64_t place, wm_taint taint) {
    wm_tainted_memory *memory = memory_of(culprit, place);
    const uint64_t offset = wm_window_offset(place);
    taint.bits &= UINT8_MAX;
    if (offset >= memory->count && (taint.bits == 0 || !extend(culprit.warp, memory, offset + 1))) {
        return;
    }
    memory->bytes[offset] = taint;
    if (wm_window_of(place) == WM_WINDOW_LOCAL && begin_watching(culprit.warp)) {
        wm_warp_taints_of(culprit.warp)->tainted_stacks |= 1U << culprit.lane;
    }
}

wm_check wm_taint_check(const wm_taint_origin *origin) {
    return origin->place == 0                                ? WM_CHECK_ABSENT_LANE
           : wm_window_of(origin->place) == WM_WINDOW_SHARED ? WM_CHECK_UNWRITTEN
                                                             : WM_CHECK_UNWRITTEN_GLOBAL;
}

void wm_taint_report(wm_culprit culprit, const wm_taint_origin *origin, const char *does) {
    const wm_launch_state *launch = culprit.warp->launch;
    const wm_check check = wm_taint_check(origin);
    const wm_culprit reader = {&culprit.warp->block->warps[origin->thread / WM_WARP_SIZE],
                               origin->site, origin->thread % WM_WARP_SIZE};
    if (!wm_is_news(reader, check, NULL)) {
        return;
    }
    const wm_ptx_location *use = &wm_site_to_blame(culprit)->source->location;
    const uint64_t offset = wm_window_offset(origin->place);
    wm_error read = {"shuffles from a lane that is absent, or not in its mask"};
    if (check == WM_CHECK_UNWRITTEN) {
        const wm_shared_array array = wm_array_at(launch->kernel, (uint32_t)offset);
        wm_error_set(&read,
                     "reads byte %" PRIu64 " of shared \"%s\" before any thread has written it",
                     offset - array.offset, array.name);
    } else if (check == WM_CHECK_UNWRITTEN_GLOBAL) {
        wm_error_set(&read, "reads byte %" PRIu64 " of \"%s\" before anything has written it",
                     offset, wm_region_at(launch->emu, origin->place)->name);
    }
    wm_report(reader, check, NULL, "%s, and %s:%u %s", read.text, use->file, use->line, does);
}
