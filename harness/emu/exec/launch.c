/* A launch: its limits, its parameters, and which blocks are resident when. */
#include "base/limits.h"
#include "card/occupancy.h"
#include "emu/exec/block.h"
#include "emu/observe/events.h"
#include "emu/observe/spin.h"

#include <inttypes.h>

enum {
    INTERACTING_BLOCKS = 8,  /* resident at first, where blocks can see each other's work */
    POLLS_PER_BLOCK = 20000, /* with no block ending, before more are let in */
    ASSUMED_REGISTERS = 32,
    GRID_STATE_BYTES = 64
};

typedef struct {
    wm_block **blocks;
    size_t count;
    uint64_t wanted;
    uint64_t most;
    uint64_t next;
    uint64_t total;
    wm_spin_watch watch;
} residents;

static wm_status check_launch(const wm_emu_kernel *kernel, const wm_shape *shape, wm_error *error) {
    const wm_ptx_function *function = kernel->function;
    const wm_status status =
        wm_shape_check_card(shape, kernel->static_shared_bytes, &kernel->module->emu->card, error);
    if (status != WM_OK) {
        return status == WM_BAD_INPUT ? WM_FAULT : status;
    }
    const uint64_t threads = wm_dim3_volume(shape->block);
    const uint32_t *required = function->required_block;
    if ((function->most_threads != 0 && threads > function->most_threads) ||
        (required[0] != 0 && (required[0] != shape->block.x || required[1] != shape->block.y ||
                              required[2] != shape->block.z))) {
        return WM_FAIL(error, WM_FAULT,
                       "a block of %" PRIu64 " threads breaks the kernel's launch bounds", threads);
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
    WM_NEW(&launch->arena, launch->runs, kernel->op_count, launch->error);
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

/* One turn for every resident block; a place that is free takes the next block. */
static wm_status run_round(wm_launch_state *launch, residents *resident, bool *busy) {
    while (resident->count < resident->wanted) {
        wm_block *block = NULL;
        WM_TRY(wm_block_create(launch, &block));
        WM_PUSH(&launch->arena, resident->blocks, resident->count, block);
    }
    *busy = false;
    for (size_t i = 0; i < resident->count; i++) {
        wm_block *block = resident->blocks[i];
        if (!block->running && resident->next < resident->total) {
            wm_block_start(block, resident->next++);
            launch->polls = 0;
            wm_spin_reset(&resident->watch, launch);
        }
    }
    const size_t first =
        resident->count > 1 ? wm_random_below(&launch->random, resident->count) : 0;
    for (size_t i = 0; i < resident->count; i++) {
        wm_block *block = resident->blocks[(first + i) % resident->count];
        *busy |= block->running;
        if (block->running) {
            WM_TRY(wm_block_run(block));
        }
    }
    return WM_OK;
}

static wm_status run_blocks(wm_launch_state *launch, residents *resident) {
    wm_emu *emu = launch->emu;

    resident->most =
        wm_min(launch->blocks_per_sm * emu->card.sms, resident->total - resident->next);
    resident->wanted =
        wm_min(launch->kernel->blocks_interact ? INTERACTING_BLOCKS : 1, resident->most);
    if (launch->shape.cooperative) {
        resident->wanted = resident->most = resident->total;
    }
    const uint64_t start = emu->clock;
    for (bool busy = true; busy;) {
        WM_TRY(run_round(launch, resident, &busy));
        bool stuck = false;
        WM_TRY(wm_spin_look(&resident->watch, launch, resident->blocks, resident->count, &stuck));
        if (stuck && (resident->wanted == resident->most || resident->next == resident->total ||
                      !launch->kernel->blocks_interact || !resident->watch.reads_memory)) {
            return wm_blocks_blame_spin(resident->blocks, resident->total - resident->next);
        }
        launch->was_stuck |= stuck;
        /* Blocks that only spin may be waiting for one that a card would have resident. */
        if (stuck || (launch->kernel->blocks_interact &&
                      launch->polls > resident->count * POLLS_PER_BLOCK)) {
            resident->wanted =
                stuck ? resident->most : wm_min(4 * resident->wanted, resident->most);
            launch->polls = 0;
        }
        if (emu->clock - start > WM_LIMIT_LAUNCH_INSTRUCTIONS) {
            return WM_FAIL(
                launch->error, WM_SKIPPED,
                "%s: the launch takes more warp instructions than the emulator's limit of %" PRIu64,
                launch->kernel->name, WM_LIMIT_LAUNCH_INSTRUCTIONS);
        }
    }
    return WM_OK;
}

static void add_tallies(const wm_launch_state *launch, wm_counts *counts) {
    const wm_emu_options *options = &launch->emu->options;
    counts->of[WM_COUNT_LAUNCHES]++;
    for (uint32_t i = 0; i < launch->kernel->op_count; i++) {
        const wm_site *site = &launch->sites[i];
        if (site->instruction != NULL && site->counts.of[WM_COUNT_WARP_INSTRUCTIONS] != 0) {
            wm_counts_add(counts, &site->counts);
            if (options->site != NULL) {
                options->site(options->context, site);
            }
        }
    }
}

static wm_status launch_blocks(wm_emu_kernel *kernel, const wm_shape *shape,
                               const void *const *arguments, residents resident, wm_counts *counts,
                               wm_error *error) {
    WM_TRY_AT(check_launch(kernel, shape, error), error, "%s", kernel->name);
    wm_launch_state launch = {
        .emu = kernel->module->emu, .kernel = kernel, .shape = *shape, .error = error};

    wm_status status = set_up(&launch, arguments);
    if (status == WM_OK) {
        status = run_blocks(&launch, &resident);
    }
    if (status == WM_OK) {
        wm_observers_end_launch(&launch);
        add_tallies(&launch, counts);
    }
    for (size_t i = 0; i < resident.count; i++) {
        wm_block_abandon(resident.blocks[i]);
    }
    wm_arena_free(&resident.watch.loop.arena);
    wm_emu_release(launch.emu, launch.grid_state);
    wm_arena_free(&launch.arena);
    return status;
}

wm_status wm_emu_launch(wm_emu_kernel *kernel, const wm_shape *shape, const void *const *arguments,
                        wm_counts *counts, wm_error *error) {
    return launch_blocks(kernel, shape, arguments,
                         (residents){.total = wm_dim3_volume(shape->grid)}, counts, error);
}

wm_status wm_emu_launch_block(wm_emu_kernel *kernel, const wm_shape *shape,
                              const void *const *arguments, uint64_t index, wm_error *error) {
    return launch_blocks(kernel, shape, arguments, (residents){.next = index, .total = index + 1},
                         &(wm_counts){{0}}, error);
}
