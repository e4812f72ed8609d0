#include "emu/block.h"

#include "base/sizes.h"
#include "emu/call.h"
#include "emu/cells.h"
#include "emu/paths.h"

#include <inttypes.h>

enum {
    MOST_TIMEOUTS = 4096,
    CLOCK_RESTART = 1 << 30,
    CELL_MARGIN = WM_WARP_SIZE * WM_OP_RESULTS * 8 /* the most cells in a row */
};

static uint32_t axis(wm_dim3 size, uint32_t index) {
    return index == 0 ? size.x : index == 1 ? size.y : size.z;
}

static uint32_t special_value(const wm_warp *warp, wm_ptx_special special, uint32_t lane) {
    const wm_launch_state *launch = warp->launch;
    const uint32_t below = (1U << lane) - 1;
    if (special <= WM_PTX_NCTAID_Z) {
        const wm_dim3 vectors[] = {wm_dim3_at(launch->shape.block, wm_thread_of(warp, lane)),
                                   launch->shape.block, warp->block->index, launch->shape.grid};
        return axis(vectors[special / 3], special % 3);
    }
    switch (special) {
    case WM_PTX_LANEID:
        return lane;
    case WM_PTX_WARPID:
        return warp->index;
    case WM_PTX_NWARPID:
        return launch->emu->card.threads_per_sm / WM_WARP_SIZE;
    case WM_PTX_SMID:
        return warp->block->sm;
    case WM_PTX_NSMID:
        return launch->emu->card.sms;
    case WM_PTX_LANEMASK_EQ:
        return below + 1;
    case WM_PTX_LANEMASK_LE:
        return 2 * below + 1;
    case WM_PTX_LANEMASK_LT:
        return below;
    case WM_PTX_LANEMASK_GE:
        return ~below;
    case WM_PTX_LANEMASK_GT:
        return ~(2 * below + 1);
    case WM_PTX_DYNAMIC_SMEM_SIZE:
        return launch->shape.shared_bytes;
    case WM_PTX_RESERVED_SMEM:
        return launch->kernel->reserved_address;
    default:
        return launch->shared_bytes;
    }
}

static bool varies_by_block(wm_ptx_special special) {
    return special == WM_PTX_SMID || (special >= WM_PTX_CTAID_X && special <= WM_PTX_CTAID_Z);
}

static wm_status create_warp(wm_block *block, uint32_t index) {
    wm_launch_state *launch = block->launch;
    const wm_emu_kernel *kernel = launch->kernel;
    wm_warp *warp = &block->warps[index];
    *warp = (wm_warp){.block = block, .launch = launch, .index = index};
    WM_NEW(&launch->arena, warp->file, kernel->file_bytes, launch->error);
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

static uint64_t cell_count(const wm_launch_state *launch) {
    return ((uint64_t)launch->shared_bytes >> launch->kernel->granule_shift) + 1;
}

static wm_status create_cells(wm_launch_state *launch, wm_cells *cells) {
    uint32_t **const fields[] = {&cells->write_time, &cells->writer, &cells->read_time,
                                 &cells->readers, &cells->reader};
    /* One array's margin may be the next one's too. The few words more keep them in different sets
     * of the CPU's cache. */
    const uint64_t stride = wm_round_up(cell_count(launch), CELL_MARGIN) + CELL_MARGIN + 48;
    uint32_t *words = NULL;
    WM_NEW(&launch->arena, words, WM_COUNT(fields) * stride + CELL_MARGIN, launch->error);
    for (size_t i = 0; i < WM_COUNT(fields); i++) {
        *fields[i] = words + CELL_MARGIN + i * stride;
    }
    return WM_OK;
}

wm_status wm_block_create(wm_launch_state *launch, wm_block **block) {
    wm_block *made = NULL;
    WM_NEW(&launch->arena, made, 1, launch->error);
    made->launch = launch;
    WM_NEW(&launch->arena, made->warps, launch->warp_count, launch->error);
    WM_NEW(&launch->arena, made->shared, launch->shared_bytes, launch->error);
    WM_TRY(create_cells(launch, &made->cells));
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        WM_TRY(create_warp(made, i));
    }
    *block = made;
    return WM_OK;
}

static void start_warp(wm_warp *warp) {
    const wm_emu_kernel *kernel = warp->launch->kernel;
    warp->live = (uint32_t)wm_low_bits(warp->launch->threads - warp->index * WM_WARP_SIZE);
    warp->paths[0] =
        (wm_path){.pc = kernel->routines[kernel->function - kernel->module->ptx->functions].entry,
                  .mask = warp->live};
    warp->path_count = 1;
    warp->polls = 0;
    warp->attempt = 0;
    warp->timed_out = false;
    warp->copies.transfers.count = 0;
    warp->bulk_stores.transfers.count = 0;
    if (kernel->local_bytes > 0) {
        wm_call_abandon(warp);
        for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            wm_wide_words(warp, WM_FILE_FRAME)[lane] = wm_window_base(WM_WINDOW_LOCAL);
        }
    }
    for (size_t i = 0; i < kernel->special_count; i++) {
        const wm_ptx_special special = (wm_ptx_special)kernel->specials[i].value;
        if (varies_by_block(special)) {
            const uint32_t value = special == WM_PTX_SMID
                                       ? warp->block->sm
                                       : axis(warp->block->index, special - WM_PTX_CTAID_X);
            uint32_t *lanes = wm_words(warp, kernel->specials[i].slot.offset);
            for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
                lanes[lane] = value;
            }
        }
    }
}

/* The clock runs on between blocks, so that nothing needs clearing, until it nears its end. */
static void restart_clock(wm_block *block) {
    for (size_t i = 0; i < cell_count(block->launch); i++) {
        wm_cell_put(&block->cells, i, (wm_cell){0});
    }
    block->now = block->proxy_fence = 0;
    block->published = (wm_clocks){{0}};
    for (uint32_t i = 0; i < block->launch->warp_count; i++) {
        block->warps[i].seen = (wm_clocks){{0}};
        memset(block->warps[i].lane_synced, 0, sizeof block->warps[i].lane_synced);
    }
}

/* The driver's part of shared memory starts as zeros. */
static void clear_reserved(wm_block *block) {
    const wm_emu_kernel *kernel = block->launch->kernel;
    const uint32_t offset = kernel->reserved_address % WM_ARRAY_BIAS;
    memset(block->shared + offset, 0, WM_RESERVED_BYTES);
    for (uint32_t i = 0; i < WM_RESERVED_BYTES; i += 1U << kernel->granule_shift) {
        wm_cell_put(&block->cells, (offset + i) >> kernel->granule_shift,
                    (wm_cell){.write_time = block->now});
    }
    block->settled = ++block->now;
}

void wm_block_start(wm_block *block, uint64_t index) {
    const wm_launch_state *launch = block->launch;
    if (block->now > CLOCK_RESTART) {
        restart_clock(block);
    }
    block->index = wm_dim3_at(launch->shape.grid, index);
    block->sm = (uint32_t)(index % launch->emu->card.sms);
    block->running = true;
    block->live_warps = launch->warp_count;
    block->steps = 0;
    block->timeouts = 0;
    block->mbarrier_count = 0;
    block->started = block->settled = ++block->now;
    block->has_published = false;
    if (launch->kernel->reserved_address != 0) {
        clear_reserved(block);
    }
    for (size_t i = 0; i < WM_NAMED_BARRIERS; i++) {
        if (block->barriers[i].arrived != 0) {
            block->barriers[i] = (wm_barrier){0};
        }
    }
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        start_warp(&block->warps[i]);
    }
}

/* A thread to blame: of those that have not exited, one whose wait says most. */
static wm_culprit stuck_thread(wm_block *block, wm_wait *wait) {
    static const uint8_t rank[] = {[WM_WAIT_BARRIER] = 1,
                                   [WM_WAIT_MBARRIER] = 2,
                                   [WM_WAIT_WARP] = 3,
                                   [WM_WAIT_PARKED] = 4,
                                   [WM_WAIT_NONE] = 4};
    wm_culprit culprit = {0};
    for (uint32_t index = 0; index < block->launch->warp_count; index++) {
        wm_warp *warp = &block->warps[index];
        for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (culprit.warp == NULL || rank[path->wait] > rank[*wait]) {
                culprit = (wm_culprit){warp, wm_path_op(warp, path), wm_first_lane(path->mask)};
                *wait = path->wait;
            }
        }
    }
    return culprit;
}

/* Nothing can run. A wait on an mbarrier may give up and do something else; any other is final. */
static wm_status break_standstill(wm_block *block) {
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
    if (woken) {
        return WM_OK;
    }
    wm_wait wait = WM_WAIT_BARRIER;
    const wm_culprit culprit = stuck_thread(block, &wait);
    wm_fault(culprit, "deadlocks: it waits %s",
             wait == WM_WAIT_MBARRIER ? "on an mbarrier whose phase never ends"
             : wait == WM_WAIT_WARP   ? "for lanes of its mask that never come"
                                      : "at a barrier that too few threads reach");
    return WM_FAULT;
}

wm_status wm_block_run(wm_block *block) {
    wm_launch_state *launch = block->launch;
    uint32_t order[WM_BLOCK_WARPS];
    wm_random_permutation(&launch->random, order, launch->warp_count);
    bool ran = false;
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        wm_warp *warp = &block->warps[order[i]];
        if (warp->live != 0 && !warp->arrived && wm_warp_run(warp, &ran) == WM_FLOW_FAULT) {
            return launch->failure;
        }
    }
    block->running = block->live_warps > 0;
    if (block->running && block->steps > launch->emu->options.block_instruction_limit) {
        wm_wait wait = WM_WAIT_BARRIER;
        wm_fault(stuck_thread(block, &wait),
                 "is in a runaway loop: its block has passed the limit of %" PRIu64
                 " warp instructions",
                 launch->emu->options.block_instruction_limit);
        return WM_FAULT;
    }
    return ran ? WM_OK : break_standstill(block);
}

void wm_block_abandon(wm_block *block) {
    for (uint32_t i = 0; i < block->launch->warp_count; i++) {
        wm_call_abandon(&block->warps[i]);
    }
}

wm_status wm_blocks_blame_spin(wm_block *const *blocks, uint64_t waiting) {
    wm_wait wait = WM_WAIT_BARRIER;
    while (!(*blocks)->running) {
        blocks++;
    }
    wm_fault(stuck_thread(*blocks, &wait),
             "is in a runaway loop: it spins, and no running thread will change what it waits for");
    if (waiting > 0) {
        wm_error_append((*blocks)->launch->error, " (%" PRIu64 " blocks have not started)",
                        waiting);
    }
    return WM_FAULT;
}
