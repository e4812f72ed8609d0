/* Counts instructions, requests, sectors, wavefronts and barriers, for each operation. */
#include "emu/lanes.h"
#include "emu/observe/events.h"

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    uint64_t *counts = wm_site_of(event->warp, event->op)->counts.of;
    const bool store = event->kind == WM_ACCESS_STORE;
    if (event->kind == WM_ACCESS_ATOMIC) {
        counts[WM_COUNT_ATOMICS] += (uint64_t)__builtin_popcount(event->mask);
        event->warp->launch->atomic_requests++;
        return true;
    }
    counts[store ? WM_COUNT_GLOBAL_STORE_REQUESTS : WM_COUNT_GLOBAL_LOAD_REQUESTS] +=
        !event->continues;
    counts[store ? WM_COUNT_GLOBAL_STORE_SECTORS : WM_COUNT_GLOBAL_LOAD_SECTORS] +=
        footprint->sector_count;
    counts[store ? WM_COUNT_GLOBAL_STORE_BYTES : WM_COUNT_GLOBAL_LOAD_BYTES] += footprint->bytes;
    return true;
}

/* Lanes that lie alike cost alike, wherever the first of them is. */
typedef struct {
    uint32_t offsets[WM_WARP_SIZE]; /* from the word of the first active lane */
    uint32_t mask;
    uint32_t bytes;
    bool load;
    wm_bank_cost cost;
} pattern;

enum {
    PATTERNS = 512 /* that are remembered, by operation */
};

static wm_bank_cost cost_at_width(const wm_shared_event *event, uint32_t width) {
    const size_t place = 2 * wm_pc_of(event->warp, event->op) + (width != event->bytes);
    pattern *known =
        (pattern *)event->warp->launch->emu->observed[WM_OBSERVER_tally] + place % PATTERNS;
    const uint32_t *offsets = event->lanes->offsets;
    const uint32_t mask = event->mask;
    const uint32_t origin = offsets[wm_first_lane(mask)] & ~((width - 1) | 3);
    const bool load = event->kind == WM_SHARED_LOAD;
    uint32_t different = known->mask != mask || known->bytes != width || known->load != load;
    WM_INDEPENDENT
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        const uint32_t offset = ((offsets[i] & ~(width - 1)) - origin) & wm_lane_mask(mask, i);
        different |= offset ^ known->offsets[i];
        known->offsets[i] = offset;
    }
    if (different != 0) {
        known->mask = mask;
        known->bytes = width;
        known->load = load;
        known->cost = wm_traffic_shared(known->offsets, mask, width, load);
    }
    return known->cost;
}

static wm_bank_cost cost_at_own_width(const wm_shared_event *event) {
    const wm_spread *lanes = event->lanes;
    if (lanes->consecutive || (event->bytes <= 4 && (lanes->row || lanes->uniform))) {
        return (wm_bank_cost){(event->bytes + 3) / 4, 0};
    }
    return cost_at_width(event, event->bytes);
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

static wm_status create(wm_emu *emu, wm_error *error) {
    pattern *known = NULL;
    WM_NEW(&emu->arena, known, PATTERNS, error);
    emu->observed[WM_OBSERVER_tally] = known;
    return WM_OK;
}

const wm_observer wm_tally_observer = {.reach = WM_SAMPLED,
                                       .create = create,
                                       .global = hear_global,
                                       .shared = hear_shared,
                                       .local = hear_local,
                                       .order = hear_order};
