/* Runs global requests through the cache model, and counts hits and DRAM bytes. */
#include "card/cache.h"
#include "card/occupancy.h"
#include "emu/observe/events.h"

static wm_status create(wm_emu *emu, wm_error *error) {
    wm_cache *cache = NULL;
    WM_NEW(&emu->arena, cache, 1, error);
    emu->observed[WM_OBSERVER_caches] = cache;
    wm_cache_create(&emu->arena, &emu->card, cache);
    return WM_OK;
}

void wm_emu_flush_caches(wm_emu *emu) {
    if (!emu->options.sampling) {
        wm_cache_empty_l2(emu->observed[WM_OBSERVER_caches]);
    }
}

static wm_status begin_launch(wm_launch_state *launch) {
    wm_cache_start_launch(
        launch->emu->observed[WM_OBSERVER_caches],
        wm_occupancy_l1_bytes(&launch->emu->card, launch->blocks_per_sm, launch->shared_bytes));
    return WM_OK;
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    const wm_warp *warp = event->warp;
    const wm_cache_access load = event->op->source->passes_l1 ? WM_CACHE_LOAD_L2 : WM_CACHE_LOAD;
    const wm_cache_access write = event->kind == WM_ACCESS_STORE ? WM_CACHE_STORE : WM_CACHE_ATOMIC;
    const wm_cache_traffic traffic =
        wm_cache_touch(warp->launch->emu->observed[WM_OBSERVER_caches], warp->block->sm, footprint,
                       event->kind == WM_ACCESS_LOAD ? load : write);
    uint64_t *counts = wm_site_of(warp, event->op)->counts.of;
    counts[WM_COUNT_L1_HIT_SECTORS] += traffic.l1_hits;
    counts[WM_COUNT_L2_HIT_SECTORS] += traffic.l2_hits;
    counts[WM_COUNT_DRAM_BYTES] += traffic.dram * WM_SECTOR_BYTES;
    return true;
}

const wm_observer wm_caches_observer = {
    .create = create, .begin_launch = begin_launch, .global = hear_global};
