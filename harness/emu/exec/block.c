#include "emu/exec/block.h"

#include "base/sizes.h"
#include "emu/exec/warp.h"
#include "emu/observe/events.h"
#include "emu/observe/relay.h"
#include "emu/paths.h"
#include "ptx/semantics/warp.h"

#include <inttypes.h>

enum {
    MOST_TIMEOUTS = 4096,
    SURE_POLLS = 4 /* that show a spin, once others of the launch have been found in one */
};

static uint32_t special_value(const wm_warp *warp, wm_ptx_special special, uint32_t lane) {
    const wm_launch_state *launch = warp->launch;
    switch (special) {
    case WM_PTX_WARPID:
        return warp->index;
    case WM_PTX_NWARPID:
        return launch->emu->card.threads_per_sm / WM_WARP_SIZE;
    case WM_PTX_SMID:
        return warp->block->sm;
    case WM_PTX_NSMID:
        return launch->emu->card.sms;
    case WM_PTX_RESERVED_SMEM:
        return launch->kernel->reserved_address;
    case WM_PTX_GRID_STATE_HIGH:
        return (uint32_t)(launch->grid_state >> 32);
    case WM_PTX_GRID_STATE_LOW:
        return (uint32_t)launch->grid_state;
    case WM_PTX_TOTAL_SMEM_SIZE:
        return launch->shared_bytes;
    default:
        return wm_special_value(special, &launch->shape, warp->block->index,
                                wm_thread_of(warp, lane));
    }
}

static bool varies_by_block(wm_ptx_special special) {
    return special == WM_PTX_SMID || wm_special_scope_of(special) == WM_SPECIAL_OF_BLOCK;
}

static wm_status create_warp(wm_block *block, uint32_t index) {
    wm_launch_state *launch = block->launch;
    const wm_emu_kernel *kernel = launch->kernel;
    wm_warp *warp = &block->warps[index];
    *warp = (wm_warp){.block = block, .launch = launch, .index = index};
    /* A whole word may be read at any element. */
    WM_NEW(&launch->arena, warp->file, kernel->file_bytes + sizeof(uint32_t), launch->error);
    WM_NEW(&launch->arena, warp->local, (uint64_t)kernel->local_bytes * WM_WARP_SIZE,
           launch->error);
    *wm_words(warp, WM_FILE_TRUE) = WM_ALL_LANES;
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        for (size_t i = 0; i < kernel->literal_count; i++) {
            wm_write(warp, kernel->literals[i].slot, lane, kernel->literals[i].value);
        }
        for (size_t i = 0; i < kernel->special_count; i++) {
            wm_write(warp, kernel->specials[i].slot, lane,
                     special_value(warp, (wm_ptx_special)kernel->specials[i].value, lane));
        }
    }
    return WM_OK;
}

wm_status wm_block_create(wm_block *block) {
    wm_launch_state *launch = block->launch;
    WM_NEW(&launch->arena, block->warps, launch->warp_count, launch->error);
    WM_NEW(&launch->arena, block->shared, launch->shared_bytes, launch->error);
    if (launch->crew == NULL) {
        WM_TRY(wm_observers_create_block(block));
    }
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        WM_TRY(create_warp(block, i));
    }
    return WM_OK;
}

static void tell_place(wm_block *block) {
    const wm_emu_kernel *kernel = block->launch->kernel;
    for (const wm_preset *own = kernel->specials; own < kernel->specials + kernel->special_count;
         own++) {
        if (!varies_by_block((wm_ptx_special)own->value)) {
            continue;
        }
        const uint32_t value = special_value(block->warps, (wm_ptx_special)own->value, 0);
        for (const wm_warp *warp = block->warps; warp < block->warps + block->launch->warp_count;
             warp++) {
            uint32_t *lanes = wm_words(warp, own->slot.offset);
            for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
                lanes[lane] = value;
            }
        }
    }
}

static void start_warp(wm_warp *warp) {
    const wm_emu_kernel *kernel = warp->launch->kernel;
    warp->live = (uint32_t)wm_low_bits(warp->launch->threads - warp->index * WM_WARP_SIZE);
    warp->paths[0] =
        (wm_path){.pc = kernel->routines[kernel->function - kernel->module->ptx->functions].entry,
                  .mask = warp->live};
    warp->path_count = 1;
    warp->steps = 0;
    warp->polls = warp->launch->was_stuck ? WM_POLLS_BEFORE_PARKING - SURE_POLLS : 0;
    warp->attempt = 0;
    warp->timed_out = false;
    warp->translated = !wm_is_watched(warp) && warp->launch->terms != NULL;
    warp->copies.transfers.count = 0;
    warp->bulk_stores.transfers.count = 0;
    warp->at_cluster = warp->product_groups = 0;
    warp->block->groups[warp->index / WM_GROUP_WARPS].factor_count = 0;
    if (kernel->local_bytes > 0) {
        for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            wm_wide_words(warp, WM_FILE_FRAME)[lane] = wm_window_base(WM_WINDOW_LOCAL);
        }
    }
}

static wm_tally *tally_for(wm_launch_state *launch, double weight) {
    wm_tally *tally = launch->tallies;
    while (tally != NULL && tally->weight != weight) {
        tally = tally->next;
    }
    if (tally == NULL) {
        const uint32_t count = launch->kernel->op_count;
        tally = wm_arena_claim(&launch->arena, 1, sizeof *tally);
        *tally = (wm_tally){
            launch->tallies, weight, wm_arena_claim(&launch->arena, count, sizeof(wm_runs)),
            weight < 0 ? NULL : wm_arena_claim(&launch->arena, count, sizeof(wm_site)),
            weight < 0 ? NULL : wm_arena_claim(&launch->arena, count, sizeof(wm_cache_traffic))};
        launch->tallies = tally;
    }
    return tally;
}

void wm_block_start(wm_block *block, uint64_t index, double weight) {
    wm_launch_state *launch = block->launch;
    block->attention = weight < 0 ? WM_UNWATCHED : wm_attention_of(launch->emu);
    block->tally = tally_for(launch, weight);
    block->random = wm_random_start(launch->emu->options.seed, index);
    launch->has_gaps |= weight < 0;

    block->index = wm_dim3_at(launch->shape.grid, index);
    block->number = index;
    block->sm = (uint32_t)(index % launch->emu->card.sms);
    block->running = true;
    block->live_warps = launch->warp_count;
    block->steps = 0;
    block->timeouts = 0;
    block->mbarrier_count = 0;
    /* The driver's part starts as zeros, and no block may depend on which ran here before it. */
    memset(block->shared, 0, launch->shared_bytes);
    if (launch->crew == NULL) {
        wm_observers_start_block(block);
    }
    WM_EACH_LANE (number, block->open_barriers) {
        block->barriers[number] = (wm_barrier){0};
    }
    block->open_barriers = 0;
    tell_place(block);
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        start_warp(&block->warps[i]);
    }
}

/* A thread to blame: of those that have not exited, one whose wait says most. */
static wm_culprit stuck_thread(wm_block *blocks, size_t count, wm_wait *wait) {
    static const uint8_t rank[] = {
        [WM_WAIT_CLUSTER] = 1, [WM_WAIT_BARRIER] = 2, [WM_WAIT_GROUP] = 3, [WM_WAIT_MBARRIER] = 4,
        [WM_WAIT_WARP] = 5,    [WM_WAIT_PARKED] = 6,  [WM_WAIT_NONE] = 6};
    const uint32_t warps = blocks->launch->warp_count;
    wm_culprit culprit = {0};
    for (size_t index = 0; index < count * warps; index++) {
        wm_warp *warp = &blocks[index / warps].warps[index % warps];
        for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (culprit.warp == NULL || rank[path->wait] > rank[*wait]) {
                culprit = (wm_culprit){warp, wm_path_op(warp, path), wm_first_lane(path->mask)};
                *wait = path->wait;
            }
        }
    }
    return culprit;
}

bool wm_block_time_out(wm_block *block) {
    bool woken = false;
    for (uint32_t index = 0; index < block->launch->warp_count && block->timeouts < MOST_TIMEOUTS;
         index++) {
        wm_warp *warp = &block->warps[index];
        for (wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (path->wait == WM_WAIT_MBARRIER) {
                path->wait = WM_WAIT_NONE;
                warp->timed_out = woken = true;
            }
        }
    }
    block->timeouts++;
    return woken;
}

/* A wrong expect_tx is the usual cause. */
static void tell_pending_bytes(const wm_block *block) {
    for (size_t i = 0; i < block->mbarrier_count; i++) {
        const wm_mbarrier *barrier = &block->mbarriers[i];
        if (barrier->valid && barrier->pending == 0 && barrier->bytes != 0) {
            wm_error_append(block->launch->error,
                            "; copies bring %" PRId64 " bytes %s than expect_tx said",
                            imaxabs(barrier->bytes), barrier->bytes > 0 ? "fewer" : "more");
            return;
        }
    }
}

wm_status wm_blocks_blame_standstill(wm_block *blocks, size_t count) {
    wm_wait wait = WM_WAIT_BARRIER;
    const wm_culprit culprit = stuck_thread(blocks, count, &wait);
    wm_fault(culprit, "deadlocks: it waits %s",
             wait == WM_WAIT_MBARRIER ? "on an mbarrier whose phase never ends"
             : wait == WM_WAIT_WARP   ? "for lanes of its mask that never come"
             : wait == WM_WAIT_GROUP  ? "at a wgmma that not all four warps of its group reach"
                                      : "at a barrier that too few threads reach");
    tell_pending_bytes(culprit.warp->block);
    return WM_FAULT;
}

static void check_bulk_stores(wm_warp *warp) {
    const wm_copy_queue *stores = &warp->bulk_stores;
    if (stores->transfers.count > 0) {
        const wm_culprit culprit = {warp, stores->latest,
                                    stores->transfers.items->thread % WM_WARP_SIZE};
        WM_TRIP(culprit, WM_CHECK_ASYNC, NULL,
                "starts a bulk copy from shared memory, and its block exits before the "
                "cp.async.bulk.wait_group for it");
    }
}

static void end_block(wm_block *block) {
    wm_launch_state *launch = block->launch;
    wm_emu_totals own = {.blocks = 1};
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        check_bulk_stores(&block->warps[i]);
        own.steps += block->warps[i].steps;
        own.longest_warp = wm_max(own.longest_warp, block->warps[i].steps);
    }
    own.heaviest_block = own.steps;
    if (block->attention != WM_UNWATCHED) {
        own.watched_steps = own.steps;
        launch->weighted_steps += block->tally->weight * (double)own.steps;
        wm_relay_end_block(block, own.steps, own.longest_warp);
        wm_emit_sync(block->warps, NULL, WM_ORDER_BLOCK_END, 0);
    }
    wm_emu_totals_add(&launch->totals, &own);
}

wm_status wm_block_run(wm_block *block, bool *ran) {
    wm_launch_state *launch = block->launch;
    uint32_t order[WM_BLOCK_WARPS];
    wm_random_permutation(&block->random, order, launch->warp_count);
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        wm_warp *warp = &block->warps[order[i]];
        if (warp->live != 0 && !warp->arrived &&
            (wm_warp_run(warp, ran) == WM_CONTROL_FAULT || launch->failure != WM_OK)) {
            return launch->failure;
        }
    }
    block->running = block->live_warps > 0;
    if (!block->running) {
        end_block(block);
    }
    if (block->running && block->steps > launch->emu->options.block_instruction_limit) {
        wm_wait wait = WM_WAIT_BARRIER;
        wm_fault(stuck_thread(block, 1, &wait),
                 "is in a runaway loop: its block has passed the limit of %" PRIu64
                 " warp instructions",
                 launch->emu->options.block_instruction_limit);
        /* At a GPU's size, so long a block may be no mistake. */
        return launch->emu->options.sampling ? WM_SKIPPED : WM_FAULT;
    }
    return WM_OK;
}

wm_status wm_blocks_blame_spin(wm_block *const *blocks, uint64_t waiting) {
    wm_wait wait = WM_WAIT_BARRIER;
    while (!(*blocks)->running) {
        blocks++;
    }
    wm_fault(stuck_thread(*blocks, 1, &wait),
             "is in a runaway loop: it spins, and no running thread will change what it waits for");
    if (waiting > 0) {
        wm_error_append((*blocks)->launch->error, " (%" PRIu64 " blocks have not started)",
                        waiting);
    }
    return WM_FAULT;
}
