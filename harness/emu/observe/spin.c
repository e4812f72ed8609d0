#include "emu/observe/spin.h"

#include "base/sizes.h"
#include "emu/lanes.h"
#include "emu/memory/resolve.h"
#include "emu/observe/cycle.h"
#include "emu/observe/events.h"
#include "emu/paths.h"

#define MIXER 0x9e3779b1U

enum {
    FIRST_PAUSE = 1 << 19, /* warp instructions */
    LONGEST_PAUSE = 1 << 23,
    FIRST_STRETCH = 16,
    SHORT_STRETCH = 1 << 10,
    LONGEST_STRETCH = 1 << 16
};

static const uint32_t own_bit = 1U << WM_OBSERVER_spin;

static wm_loop_op *entry_for(wm_watched_loop *loop, const wm_warp *warp, const wm_op *op) {
    wm_loop_op **entry = &loop->entry_at[wm_pc_of(warp, op)];
    if (*entry == NULL && loop->entry_count < WM_LONGEST_SPIN) {
        wm_warp_visits *warps = wm_arena_take(&loop->arena, loop->warp_count, sizeof *warps);
        if (warps != NULL) {
            *entry = &loop->entries[loop->entry_count++];
            **entry = (wm_loop_op){.op = op, .warps = warps, .first = UINT64_MAX};
        }
    }
    return *entry;
}

/* A change in any one word always shows. */
static void digest_sources(const wm_warp *warp, const wm_op *op, uint32_t *restrict digests) {
    for (const wm_slot *slot = op->in; slot < op->in + op->in_count; slot++) {
        const uint32_t *words = wm_words(warp, slot->offset);
        for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            const uint32_t word = slot->bits == 1    ? *words & wm_lane_bits[lane]
                                  : slot->bits == 64 ? words[2 * lane] * MIXER + words[2 * lane + 1]
                                                     : words[lane];
            digests[lane] = (digests[lane] + word) * MIXER;
        }
    }
}

static void hear_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask) {
    wm_watched_loop *loop = warp->launch->observed[WM_OBSERVER_spin];
    wm_loop_op *entry = loop->astray ? NULL : entry_for(loop, warp, op);
    if (entry == NULL) {
        loop->astray = true;
        warp->watchers &= ~own_bit;
        return;
    }
    if (loop->cycle != NULL) {
        wm_cycle_step(loop, warp, op);
    }
    wm_warp_visits *own = &entry->warps[warp->watched_as];
    const uint32_t known = own->lanes[0][1] | own->lanes[1][1];
    const bool accesses = op->source != NULL && op->source->unit == WM_PTX_UNIT_ACCESS;
    uint32_t digests[WM_WARP_SIZE] = {0};
    digest_sources(warp, op, digests);
    uint32_t changes = 0;
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        changes |= (digests[lane] ^ own->sources[lane]) & wm_lane_mask(mask & known, lane);
    }
    entry->varies |= changes != 0;
    wm_commit_32(own->sources, digests, mask);
    WM_EACH_LANE (lane, accesses ? mask & ~known : 0) {
        const uint64_t address = wm_generic_address(
            op->source->spaces[0], wm_read(warp, op->in[0], lane) + op->displacement);
        entry->first = wm_min(entry->first, address);
        entry->end = wm_max(entry->end, address + op->detail);
    }
    own->lanes[loop->stretch][0] |= active & ~mask;
    own->lanes[loop->stretch][1] |= mask;
}

const wm_observer wm_spin_observer = {.reach = WM_UNWATCHED, .step = hear_step};

static void stop_watching(wm_spin_watch *watch) {
    for (size_t i = 0; i < watch->loop.warp_count; i++) {
        watch->loop.warps[i]->watchers &= ~own_bit;
    }
    wm_arena_free(&watch->loop.arena);
    watch->loop = (wm_watched_loop){0};
}

void wm_spin_reset(wm_spin_watch *watch, wm_launch_state *launch) {
    if (watch->loop.warp_count > 0) {
        stop_watching(watch);
    }
    watch->pause = FIRST_PAUSE;
    watch->stretch = watch->was_stuck ? watch->stretch : FIRST_STRETCH;
    watch->next_look = launch->clock + FIRST_PAUSE;
}

static void start_stretch(wm_spin_watch *watch) {
    for (size_t i = 0; i < watch->loop.warp_count; i++) {
        watch->goals[i] = watch->loop.warps[i]->steps + watch->stretch;
    }
    watch->rounds = 0;
}

/* With `whole` false, just the first that can run. */
static wm_status start_watching(wm_spin_watch *watch, wm_launch_state *launch,
                                wm_block *const *blocks, size_t count, bool whole) {
    wm_watched_loop *loop = &watch->loop;
    const size_t most = whole ? count * launch->warp_count : 1;
    /* NOLINTBEGIN(bugprone-sizeof-expression): the elements are pointers. */
    WM_NEW(&loop->arena, loop->warps, most, launch->error);
    WM_NEW(&loop->arena, loop->entry_at, launch->kernel->op_count, launch->error);
    /* NOLINTEND(bugprone-sizeof-expression) */
    WM_NEW(&loop->arena, loop->entries, WM_LONGEST_SPIN, launch->error);
    WM_NEW(&loop->arena, watch->goals, most, launch->error);
    for (size_t i = 0; i < count * launch->warp_count && loop->warp_count < most; i++) {
        wm_block *block = blocks[i / launch->warp_count];
        wm_warp *warp = &block->warps[i % launch->warp_count];
        if (block->running && (whole ? warp->live != 0 : wm_paths_ready(warp) > 0)) {
            warp->watchers |= own_bit;
            warp->watched_as = (uint32_t)loop->warp_count;
            loop->warps[loop->warp_count++] = warp;
        }
    }
    launch->observed[WM_OBSERVER_spin] = loop;
    watch->whole = whole;
    start_stretch(watch);
    return WM_OK;
}

/* A warp that has not moved in this stretch, and cannot, is not waited for. */
static bool is_stretch_over(const wm_spin_watch *watch) {
    for (size_t i = 0; i < watch->loop.warp_count; i++) {
        const wm_warp *warp = watch->loop.warps[i];
        const bool idle =
            warp->steps + watch->stretch == watch->goals[i] && wm_paths_ready(warp) == 0;
        if (warp->steps < watch->goals[i] && !idle && warp->live != 0) {
            return false;
        }
    }
    return true;
}

static bool reads_memory(const wm_watched_loop *loop) {
    bool found = false;
    for (size_t i = 0; i < loop->entry_count; i++) {
        const wm_ptx_instruction *instruction = loop->entries[i].op->source;
        found |=
            instruction != NULL && instruction->writes && wm_ptx_global_access(instruction) != NULL;
    }
    return found;
}

/* A longer stretch finds a loop that looks only now and then, and short ones follow at once.
 * Watching all warps costs about as much as running them ten times as far, so in time that gets
 * rare. */
static void plan_next_look(wm_spin_watch *watch, const wm_launch_state *launch, size_t blocks) {
    const uint64_t cost = watch->whole ? 20 * watch->stretch * blocks * launch->warp_count : 0;
    watch->stretch = watch->stretch < LONGEST_STRETCH ? 4 * watch->stretch : FIRST_STRETCH;
    if (watch->whole || watch->stretch > SHORT_STRETCH) {
        watch->pause = wm_min(2 * watch->pause, LONGEST_PAUSE);
        watch->next_look =
            launch->clock + wm_max(watch->pause, 4 * cost * watch->pause / LONGEST_PAUSE);
    }
}

wm_status wm_spin_look(wm_spin_watch *watch, wm_launch_state *launch, wm_block *const *blocks,
                       size_t count, bool *stuck) {
    wm_watched_loop *loop = &watch->loop;
    *stuck = false;
    if (launch->clock < watch->next_look) {
        return WM_OK;
    }
    if (loop->warps == NULL) {
        return start_watching(watch, launch, blocks, count, watch->was_stuck);
    }
    watch->was_stuck = false;
    const bool hopeful = loop->warp_count > 0 && !loop->astray;
    if (hopeful && ++watch->rounds < watch->stretch && !is_stretch_over(watch)) {
        return WM_OK;
    }
    if (hopeful && loop->stretch++ == 0) {
        start_stretch(watch);
        return wm_cycle_begin(loop, launch->error);
    }
    bool endless = hopeful && wm_cycle_is_closed(loop);
    if (hopeful && !endless) {
        WM_TRY(wm_loop_is_invariant(loop, &endless, launch->error));
    }
    watch->reads_memory = reads_memory(loop);
    stop_watching(watch);
    if (endless && !watch->whole) {
        return start_watching(watch, launch, blocks, count, true);
    }
    *stuck = watch->was_stuck = endless;
    if (!endless) {
        plan_next_look(watch, launch, count);
    }
    return WM_OK;
}
