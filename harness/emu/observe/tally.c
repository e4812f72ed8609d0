/* Counts instructions, requests, sectors, wavefronts and barriers, for each operation. */
#include "emu/observe/events.h"

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    uint64_t *counts = wm_site_of(event->warp, event->op)->counts.of;
    const bool store = event->kind == WM_ACCESS_STORE;
    if (event->kind == WM_ACCESS_ATOMIC) {
        counts[WM_COUNT_ATOMICS] += (uint64_t)__builtin_popcount(event->mask);
        return true;
    }
    counts[store ? WM_COUNT_GLOBAL_STORE_REQUESTS : WM_COUNT_GLOBAL_LOAD_REQUESTS] +=
        !event->continues;
    counts[store ? WM_COUNT_GLOBAL_STORE_SECTORS : WM_COUNT_GLOBAL_LOAD_SECTORS] +=
        footprint->sector_count;
    counts[store ? WM_COUNT_GLOBAL_STORE_BYTES : WM_COUNT_GLOBAL_LOAD_BYTES] += footprint->bytes;
    return true;
}

static wm_bank_cost cost_at_own_width(const wm_shared_event *event) {
    const wm_spread *lanes = event->lanes;
    if (lanes->consecutive || (event->bytes <= 4 && (lanes->row || lanes->uniform))) {
        return (wm_bank_cost){(event->bytes + 3) / 4, 0};
    }
    return wm_traffic_shared(lanes->offsets, event->mask, event->bytes,
                             event->kind == WM_SHARED_LOAD);
}

static wm_bank_cost cost_at_width(const wm_shared_event *event, uint32_t width) {
    uint32_t offsets[WM_WARP_SIZE];
    WM_EACH_LANE (lane, event->mask) {
        offsets[lane] = event->lanes->offsets[lane] & ~(width - 1);
    }
    return wm_traffic_shared(offsets, event->mask, width, event->kind == WM_SHARED_LOAD);
}

/* Lanes that update one word take turns too, so only their banks matter. */
static uint32_t atomic_wavefronts(const wm_shared_event *event) {
    if (event->op->fusion.merged) {
        return cost_at_own_width(event).wavefronts;
    }
    uint8_t lanes[WM_SHARED_BANKS] = {0};
    uint32_t most = 1;
    WM_EACH_LANE (lane, event->mask) {
        const uint32_t depth = ++lanes[event->lanes->offsets[lane] / 4 % WM_SHARED_BANKS];
        most = depth > most ? depth : most;
    }
    return most;
}

static bool hear_shared(const wm_shared_event *event) {
    wm_site *site = wm_site_of(event->warp, event->op);
    const wm_shared_kind kind = event->kind;
    if (kind == WM_SHARED_ATOMIC) {
        site->counts.of[WM_COUNT_ATOMICS] += (uint64_t)__builtin_popcount(event->mask);
        const uint32_t wavefronts = atomic_wavefronts(event);
        const uint32_t least = event->bytes > 4 && wavefronts > 1 ? 2 : 1;
        site->wavefronts += wavefronts;
        site->conflicts += wavefronts - least;
    } else if (kind == WM_SHARED_LOAD || kind == WM_SHARED_STORE || kind == WM_SHARED_COPY_IN) {
        wm_bank_cost cost = cost_at_own_width(event);
        site->counts.of[kind == WM_SHARED_LOAD ? WM_COUNT_SHARED_LOAD_WAVEFRONTS
                                               : WM_COUNT_SHARED_STORE_WAVEFRONTS] +=
            cost.wavefronts;
        site->counts.of[WM_COUNT_SHARED_BANK_CONFLICTS] += cost.conflicts;
        if (event->op->fusion.width != 0 && event->op->fusion.width != event->bytes) {
            cost = cost_at_width(event, event->op->fusion.width);
        }
        site->wavefronts += cost.wavefronts;
        site->conflicts += cost.conflicts;
    }
    return true;
}

static void hear_local(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_counts *counts = &wm_site_of(warp, op)->counts;
    counts->of[WM_COUNT_LOCAL_REQUESTS]++;
    if (op->source->accesses[0].kind == WM_ACCESS_ATOMIC) {
        counts->of[WM_COUNT_ATOMICS] += (uint64_t)__builtin_popcount(mask);
    }
}

static bool hear_order(const wm_order_event *event) {
    if (event->kind == WM_ORDER_BARRIER_ARRIVE) {
        wm_site_of(event->warp, event->op)->counts.of[WM_COUNT_BARRIERS]++;
    }
    return true;
}

static wm_status begin_launch(wm_launch_state *launch) {
    WM_NEW(&launch->arena, launch->sites, launch->kernel->op_count, launch->error);
    return WM_OK;
}

static void end_launch(wm_launch_state *launch) {
    for (uint32_t pc = 0; pc < launch->kernel->op_count; pc++) {
        const wm_op *op = &launch->kernel->ops[pc];
        const wm_runs *runs = launch->runs;
        wm_site *site = &launch->sites[pc];
        site->instruction = op->source;
        site->counts.of[WM_COUNT_WARP_INSTRUCTIONS] = runs[pc].warps;
        site->counts.of[WM_COUNT_THREAD_INSTRUCTIONS] = runs[pc].threads;
        if (op->latch && runs[op->detail].warps > runs[pc].warps) {
            launch->sites[op->detail].loop_entries = runs[op->detail].warps - runs[pc].warps;
        }
    }
}

const wm_observer wm_tally_observer = {.in_samples = true,
                                       .begin_launch = begin_launch,
                                       .global = hear_global,
                                       .shared = hear_shared,
                                       .local = hear_local,
                                       .order = hear_order,
                                       .end_launch = end_launch};
