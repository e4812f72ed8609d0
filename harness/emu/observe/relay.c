#include "emu/observe/relay.h"

#include "base/conveyor.h"
#include "card/occupancy.h"
#include "emu/observe/events.h"

/* What the second thread reads. */
typedef struct {
    wm_emu_options options;
    wm_cache cache;
} listeners;

typedef struct {
    wm_conveyor conveyor;
    uint32_t started; /* blocks */
} of_emu;

typedef struct {
    uint32_t serial;
    uint32_t clocks[WM_BLOCK_WARPS];
} of_block;

typedef struct {
    wm_cache_traffic *traffic; /* NULL, which tells it from a request */
    uint64_t steps;
    uint64_t longest;
    double weight;
} block_end;

/* Its footprint follows it, and then any addresses. */
typedef struct {
    wm_cache_traffic *traffic;
    uint32_t sm;
    uint32_t bytes; /* with what follows */
    wm_emu_request request;
} parcel;

static size_t deliver(void *context, const void *item) {
    listeners *all = context;
    const wm_emu_options *options = &all->options;
    if (*(wm_cache_traffic *const *)item == NULL) {
        const block_end *end = item;
        options->block(options->context, end->steps, end->longest, end->weight);
        return sizeof *end;
    }
    const parcel *own = item;
    const wm_emu_request *request = &own->request;
    if (!options->sampling) {
        wm_cache_touch(&all->cache, own->sm, request->footprint,
                       request->kind == WM_ACCESS_STORE    ? WM_CACHE_STORE
                       : request->kind == WM_ACCESS_ATOMIC ? WM_CACHE_ATOMIC
                       : request->instruction->passes_l1   ? WM_CACHE_LOAD_L2
                                                           : WM_CACHE_LOAD,
                       own->traffic);
    }
    if (options->request != NULL) {
        options->request(options->context, request);
    }
    return own->bytes;
}

static of_emu *state_of(const wm_emu *emu) {
    return emu->observed[WM_OBSERVER_relay];
}

static wm_cache *cache_of(const wm_emu *emu) {
    return &((listeners *)state_of(emu)->conveyor.context)->cache;
}

/* A sample's blocks are launches of their own, too short to share. */
static wm_status create(wm_emu *emu, wm_error *error) {
    wm_batch *batches = NULL;
    listeners *all = wm_arena_claim(&emu->arena, 1, sizeof *all);
    all->options = emu->options;
    if (!emu->options.sampling) {
        wm_cache_create(&emu->arena, &emu->card, &all->cache);
    }
    WM_NEW(&emu->arena, batches, WM_BATCHES, error);
    emu->observed[WM_OBSERVER_relay] = wm_arena_claim(&emu->arena, 1, sizeof(of_emu));
    state_of(emu)->conveyor = (wm_conveyor){deliver, all, emu->options.sampling, batches};
    return WM_OK;
}

void wm_emu_flush_caches(wm_emu *emu) {
    if (!emu->options.sampling) {
        wm_cache_empty_l2(cache_of(emu));
    }
}

static wm_status begin_launch(wm_launch_state *launch) {
    const wm_emu *emu = launch->emu;
    if (!emu->options.sampling) {
        wm_cache_start_launch(
            cache_of(emu),
            wm_occupancy_l1_bytes(&emu->card, launch->blocks_per_sm, launch->shared_bytes));
    }
    return WM_OK;
}

static wm_status create_block(wm_block *block) {
    block->observed[WM_OBSERVER_relay] = wm_arena_claim(&block->launch->arena, 1, sizeof(of_block));
    return WM_OK;
}

static void start_block(wm_block *block) {
    *(of_block *)block->observed[WM_OBSERVER_relay] =
        (of_block){.serial = ++state_of(block->launch->emu)->started};
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    const wm_warp *warp = event->warp;
    const wm_emu *emu = warp->launch->emu;
    if (footprint->line_count == 0) {
        return true;
    }
    of_block *state = warp->block->observed[WM_OBSERVER_relay];
    const uint32_t buffer = wm_emu_buffer_of(footprint->lines[0] * WM_LINE_BYTES);
    const size_t head = offsetof(wm_footprint, lines[1]);
    const size_t known = head + (footprint->line_count - 1) * sizeof *footprint->lines;
    const size_t lanes = event->addresses == NULL ? 0 : WM_WARP_SIZE * sizeof *event->addresses;
    parcel *made = wm_conveyor_place(&state_of(emu)->conveyor, sizeof *made + known + lanes);
    uint8_t *tail = memcpy(made + 1, footprint, head);
    if (known > head) {
        memcpy(tail + head, &footprint->lines[1], known - head);
    }
    *made =
        (parcel){&warp->block->tally->traffic[wm_pc_of(warp, event->op)],
                 warp->block->sm,
                 (uint32_t)(sizeof *made + known + lanes),
                 {.instruction = event->op->source,
                  .kind = event->kind,
                  .mask = event->mask,
                  .bytes = event->bytes,
                  .addresses = lanes == 0 ? NULL : memcpy(tail + known, event->addresses, lanes),
                  .run_start = event->run_start,
                  .footprint = (const void *)tail,
                  .block = state->serial,
                  .number = warp->block->number,
                  .weight = warp->block->tally->weight,
                  .warp = warp->index,
                  .clock = state->clocks[warp->index],
                  .buffer = buffer,
                  .buffer_bytes = emu->regions[buffer].bytes}};
    state->clocks[warp->index] += event->kind == WM_ACCESS_LOAD ? footprint->line_count : 0;
    return true;
}

void wm_relay_end_block(const wm_block *block, uint64_t steps, uint64_t longest) {
    const wm_emu *emu = block->launch->emu;
    if (emu->options.block != NULL) {
        *(block_end *)wm_conveyor_place(&state_of(emu)->conveyor, sizeof(block_end)) =
            (block_end){NULL, steps, longest, block->tally->weight};
    }
}

void wm_relay_catch_up(const wm_emu *emu) {
    wm_conveyor_drain(&state_of(emu)->conveyor);
}

const wm_observer wm_relay_observer = {.reach = WM_SAMPLED,
                                       .create = create,
                                       .begin_launch = begin_launch,
                                       .create_block = create_block,
                                       .start_block = start_block,
                                       .global = hear_global};
