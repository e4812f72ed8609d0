/* A launch: its limits, its parameters, and its counts. */
#include "base/limits.h"
#include "card/occupancy.h"
#include "emu/exec/schedule.h"
#include "emu/observe/events.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    ASSUMED_REGISTERS = 32,
    GRID_STATE_BYTES = 64
};

static wm_status check_launch(const wm_emu_kernel *kernel, wm_shape *shape, wm_error *error) {
    const wm_ptx_function *function = kernel->function;
    if (wm_shape_settle_cluster(shape, function->required_cluster, function->needs_cluster,
                                error) != WM_OK) {
        return WM_FAULT;
    }
    const wm_status status =
        wm_shape_check_card(shape, kernel->static_shared_bytes, &kernel->module->emu->card, error);
    if (status != WM_OK) {
        return status == WM_BAD_INPUT ? WM_FAULT : status;
    }
    const uint64_t threads = wm_dim3_volume(shape->block);
    const uint32_t *required = function->required_block;
    if (function->most_threads != 0 && threads > function->most_threads) {
        return WM_FAIL(error, WM_FAULT,
                       "a block of %" PRIu64
                       " threads breaks the kernel's launch bounds, of %" PRIu64,
                       threads, function->most_threads);
    }
    if (required[0] != 0 && (required[0] != shape->block.x || required[1] != shape->block.y ||
                             required[2] != shape->block.z)) {
        return WM_FAIL(error, WM_FAULT, "the kernel's launch bounds require a block of (%u,%u,%u)",
                       required[0], required[1], required[2]);
    }
    if (!kernel->module->emu->options.sampling &&
        wm_size_product(wm_dim3_volume(shape->grid), wm_divide_up(threads, WM_WARP_SIZE)) >
            WM_LIMIT_EMULATED_WARPS) {
        return WM_FAIL(error, WM_SKIPPED,
                       "the launch has more warps than the emulator's limit of %" PRIu64,
                       WM_LIMIT_EMULATED_WARPS);
    }
    return WM_OK;
}

/* Cooperative groups keep their barrier in a few zeroed words that the driver provides. */
static wm_status prepare_grid_sync(wm_launch_state *launch) {
    WM_TRY_AT(wm_occupancy_check_cooperative(&launch->emu->card, &launch->shape, 1,
                                             launch->kernel->static_shared_bytes, launch->error),
              launch->error, "%s", launch->kernel->name);
    uint8_t *words = NULL;
    WM_NEW(&launch->arena, words, GRID_STATE_BYTES, launch->error);
    return wm_emu_map(launch->emu, "the grid's barrier", words, GRID_STATE_BYTES,
                      &launch->grid_state, launch->error);
}

static wm_status set_up(wm_launch_state *launch, const void *const *arguments) {
    const wm_emu_kernel *kernel = launch->kernel;
    launch->threads = (uint32_t)wm_dim3_volume(launch->shape.block);
    launch->warp_count = (uint32_t)wm_divide_up(launch->threads, WM_WARP_SIZE);
    launch->shared_bytes = (uint32_t)kernel->dynamic_shared_offset + launch->shape.shared_bytes;
    launch->random = wm_random_start(launch->emu->options.seed, wm_dim3_volume(launch->shape.grid));
    launch->blocks_per_sm = wm_max(wm_occupancy_blocks(&launch->emu->card, launch->threads,
                                                       ASSUMED_REGISTERS, launch->shared_bytes),
                                   1);
    launch->clock = launch->emu->clock;
    while (launch->emu->used_count > 0) {
        launch->emu->regions[launch->emu->used[--launch->emu->used_count]].uses = 0;
    }
    WM_NEW(&launch->arena, launch->params, kernel->param_bytes, launch->error);
    for (uint32_t i = 0; i < kernel->function->param_count; i++) {
        const uint32_t variable = kernel->function->params[i];
        memcpy(launch->params + (kernel->places[variable] - wm_window_base(WM_WINDOW_PARAM)),
               arguments[i], kernel->module->ptx->variables[variable].bytes);
    }
    if (launch->shape.cooperative) {
        WM_TRY(prepare_grid_sync(launch));
    }
    return wm_observers_begin_launch(launch);
}

static uint64_t weigh(double weight, uint64_t count) {
    return weight == 1 ? count : (uint64_t)llround(weight * (double)count);
}

static void add_tally(const wm_launch_state *launch, const wm_tally *tally, double weight,
                      wm_site *sites) {
    for (uint32_t pc = 0; pc < launch->kernel->op_count; pc++) {
        const wm_op *op = &launch->kernel->ops[pc];
        const wm_runs *runs = tally->runs;
        wm_site *own = &tally->sites[pc];
        if (op->latch && runs[op->detail].warps > runs[pc].warps) {
            sites[op->detail].loop_entries +=
                weigh(weight, runs[op->detail].warps - runs[pc].warps);
        }
        if (runs[pc].warps == 0) {
            continue;
        }
        const wm_cache_traffic *traffic = &tally->traffic[pc];
        own->counts.of[WM_COUNT_L1_HIT_SECTORS] = traffic->l1_hits;
        own->counts.of[WM_COUNT_L2_HIT_SECTORS] = traffic->l2_hits;
        own->counts.of[WM_COUNT_DRAM_BYTES] = traffic->dram * WM_SECTOR_BYTES;
        own->counts.of[WM_COUNT_WARP_INSTRUCTIONS] = runs[pc].warps;
        own->counts.of[WM_COUNT_THREAD_INSTRUCTIONS] = runs[pc].threads;
        for (size_t i = 0; i < WM_COUNTER_COUNT; i++) {
            sites[pc].counts.of[i] += weigh(weight, own->counts.of[i]);
        }
        sites[pc].wavefronts += weigh(weight, own->wavefronts);
        sites[pc].conflicts += weigh(weight, own->conflicts);
        sites[pc].turns += weigh(weight, own->turns);
    }
}

static void add_counts(wm_launch_state *launch, wm_counts *counts) {
    const wm_emu_options *options = &launch->emu->options;
    wm_site *sites = wm_arena_claim(&launch->arena, launch->kernel->op_count, sizeof *sites);
    for (const wm_tally *tally = launch->tallies; tally != NULL; tally = tally->next) {
        if (tally->weight > 0) {
            add_tally(launch, tally, tally->weight * launch->totals.correction, sites);
        }
    }
    counts->of[WM_COUNT_LAUNCHES]++;
    for (uint32_t pc = 0; pc < launch->kernel->op_count; pc++) {
        wm_site *site = &sites[pc];
        site->instruction = launch->kernel->ops[pc].source;
        site->index = pc;
        if (site->instruction != NULL && site->counts.of[WM_COUNT_WARP_INSTRUCTIONS] != 0) {
            wm_counts_add(counts, &site->counts);
            if (options->site != NULL) {
                options->site(options->context, site);
            }
        }
    }
}

void wm_emu_totals_add(wm_emu_totals *total, const wm_emu_totals *more) {
    total->blocks += more->blocks;
    total->steps += more->steps;
    total->watched_steps += more->watched_steps;
    total->heaviest_block = wm_max(total->heaviest_block, more->heaviest_block);
    total->longest_warp = wm_max(total->longest_warp, more->longest_warp);
    total->printed_bytes += more->printed_bytes;
}

static int by_window(const void *left, const void *right) {
    return (int)*(const uint32_t *)left - (int)*(const uint32_t *)right;
}

static void finish(wm_launch_state *launch) {
    wm_emu *emu = launch->emu;
    emu->clock = launch->clock;
    wm_emu_release(emu, launch->grid_state);
    qsort(emu->used, emu->used_count, sizeof *emu->used, by_window);
    for (uint32_t i = 0; i < emu->used_count; i++) {
        wm_region *region = &emu->regions[emu->used[i]];
        region->digest = region->uses > WM_USE_READ ? 0 : region->digest;
        region->uses = region->uses & WM_USE_WRITTEN_UNSEEN ? WM_USE_WRITTEN : region->uses;
    }
    wm_arena_free(&launch->arena);
}

typedef struct {
    uint64_t first;
    uint64_t end;
    const wm_emu_watch *watch;
    wm_counts *counts;
    wm_emu_totals *totals;
    bool is_excerpt;
} extent;

static wm_status launch_blocks(wm_emu_kernel *kernel, const wm_shape *shape,
                               const void *const *arguments, extent wanted, wm_error *error) {
    wm_launch_state launch = {.emu = kernel->module->emu,
                              .kernel = kernel,
                              .shape = *shape,
                              .is_excerpt = wanted.is_excerpt,
                              .error = error};
    WM_TRY_AT(check_launch(kernel, &launch.shape, error), error, "%s", kernel->name);
    wm_status status = set_up(&launch, arguments);
    if (status == WM_OK) {
        status = wm_schedule_blocks(&launch, kernel, wanted.first, wanted.end, wanted.watch);
    }
    if (status == WM_OK) {
        launch.totals.correction = launch.weighted_steps > 0 && !launch.is_excerpt
                                       ? (double)launch.totals.steps / launch.weighted_steps
                                       : 1;
        launch.totals.repeatable = !kernel->keeps_state && launch.totals.printed_bytes == 0 &&
                                   launch.emu->heap.used_bytes == 0;
        wm_observers_end_launch(&launch);
        add_counts(&launch, wanted.counts);
    }
    *wanted.totals = launch.totals;
    finish(&launch);
    return status;
}

wm_status wm_emu_launch_watching(wm_emu_kernel *kernel, const wm_shape *shape,
                                 const void *const *arguments, const wm_emu_watch *watch,
                                 wm_counts *counts, wm_emu_totals *totals, wm_error *error) {
    return launch_blocks(kernel, shape, arguments,
                         (extent){0, wm_dim3_volume(shape->grid), watch, counts, totals}, error);
}

wm_status wm_emu_launch(wm_emu_kernel *kernel, const wm_shape *shape, const void *const *arguments,
                        wm_counts *counts, wm_error *error) {
    return wm_emu_launch_watching(kernel, shape, arguments, NULL, counts, &(wm_emu_totals){0},
                                  error);
}

wm_status wm_emu_launch_block(wm_emu_kernel *kernel, const wm_shape *shape,
                              const void *const *arguments, uint64_t index, wm_error *error) {
    return launch_blocks(
        kernel, shape, arguments,
        (extent){index, index + 1, NULL, &(wm_counts){{0}}, &(wm_emu_totals){0}, true}, error);
}
