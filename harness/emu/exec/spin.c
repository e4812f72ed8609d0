#include "emu/exec/spin.h"

#include "base/hash.h"
#include "base/sizes.h"

enum {
    FIRST_PAUSE = 1 << 20, /* warp instructions */
    LONGEST_PAUSE = 1 << 23,
    LONGEST_LOOP = 256,
    NOTING_ROUNDS = 16
};

void wm_spin_reset(wm_spin_watch *watch, const wm_launch_state *launch) {
    watch->pause = FIRST_PAUSE;
    watch->next_look = launch->emu->clock + FIRST_PAUSE;
    watch->rounds = 0;
}

static void give_up(wm_spin_watch *watch, const wm_launch_state *launch) {
    watch->pause = wm_min(2 * watch->pause, LONGEST_PAUSE);
    watch->next_look = launch->emu->clock + watch->pause;
    watch->rounds = 0;
}

static bool has_run(const wm_spin_watch *watch, const wm_launch_state *launch, uint32_t pc) {
    return launch->runs[pc].warps != watch->tallies[pc];
}

static wm_status begin(wm_spin_watch *watch, wm_launch_state *launch) {
    const wm_emu_kernel *kernel = launch->kernel;
    if (watch->tallies == NULL) {
        WM_NEW(&launch->arena, watch->tallies, kernel->op_count, launch->error);
        WM_NEW(&launch->arena, watch->looping, kernel->op_count, launch->error);
        WM_NEW(&launch->arena, watch->deciding, kernel->file_bytes / sizeof(uint32_t),
               launch->error);
    }
    for (uint32_t pc = 0; pc < kernel->op_count; pc++) {
        watch->tallies[pc] = launch->runs[pc].warps;
    }
    return WM_OK;
}

static bool mark(wm_spin_watch *watch, wm_slot slot) {
    uint8_t *bits = &watch->deciding[slot.offset / sizeof(uint32_t)];
    const bool fresh = slot.bits != 0 && *bits == 0;
    *bits = fresh ? slot.bits : *bits;
    return fresh;
}

static bool decides(const wm_spin_watch *watch, const wm_op *op) {
    if (op->source == NULL) {
        return true;
    }
    const wm_ptx_opcode opcode = op->source->opcode;
    bool found = opcode == WM_PTX_ATOM || (op->out[0].bits == 0 && opcode != WM_PTX_NANOSLEEP);
    for (size_t i = 0; i < op->out_count; i++) {
        found |= op->out[i].bits != 0 && watch->deciding[op->out[i].offset / sizeof(uint32_t)] != 0;
    }
    return found;
}

static void find_deciding(wm_spin_watch *watch, const wm_emu_kernel *kernel) {
    memset(watch->deciding, 0, kernel->file_bytes / sizeof(uint32_t));
    watch->reads_memory = false;
    mark(watch, (wm_slot){.offset = WM_FILE_CARRY, .bits = 1});
    for (bool grown = true; grown;) {
        grown = false;
        for (const wm_op *op = kernel->ops; op < kernel->ops + kernel->op_count; op++) {
            if (!watch->looping[op - kernel->ops] || !decides(watch, op)) {
                continue;
            }
            watch->reads_memory |=
                op->source != NULL &&
                (op->source->opcode == WM_PTX_LD || op->source->opcode == WM_PTX_ATOM) &&
                op->source->spaces[0] != WM_PTX_SHARED;
            grown |= mark(watch, (wm_slot){.offset = op->guard, .bits = 1});
            for (size_t i = 0; i < op->in_count; i++) {
                grown |= mark(watch, op->in[i]);
            }
        }
    }
}

/* Of the deciding registers; 0 if some lanes are free to run outside the loop. */
static uint64_t digest_warp(const wm_spin_watch *watch, const wm_warp *warp) {
    uint64_t hash = warp->live;
    for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->wait <= WM_WAIT_PARKED && !watch->looping[path->pc]) {
            return 0;
        }
    }
    for (uint32_t word = 0; word < warp->launch->kernel->file_bytes / sizeof(uint32_t); word++) {
        const size_t bits = watch->deciding[word];
        if (bits != 0) {
            hash =
                wm_hash_bytes(hash, warp->file + word * sizeof(uint32_t),
                              bits == 1 ? sizeof(uint32_t) : WM_WARP_SIZE * wm_max(bits, 32) / 8);
        }
    }
    return hash | 1;
}

static uint64_t digest(const wm_spin_watch *watch, wm_block *const *blocks, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t warp = 0; warp < blocks[i]->launch->warp_count && blocks[i]->running;
             warp++) {
            const uint64_t own = digest_warp(watch, &blocks[i]->warps[warp]);
            if (own == 0) {
                return 0;
            }
            hash = wm_hash_number(hash, own) | 1;
        }
    }
    return hash;
}

wm_status wm_spin_look(wm_spin_watch *watch, wm_launch_state *launch, wm_block *const *blocks,
                       size_t count, bool *stuck) {
    const uint32_t op_count = launch->kernel->op_count;
    *stuck = false;
    if (launch->emu->clock < watch->next_look) {
        return WM_OK;
    }
    if (watch->rounds++ < NOTING_ROUNDS) {
        return watch->rounds == 1 ? begin(watch, launch) : WM_OK;
    }
    bool steady = true;
    if (watch->rounds == NOTING_ROUNDS + 1) {
        watch->loop_length = 0;
        for (uint32_t pc = 0; pc < op_count; pc++) {
            watch->looping[pc] = has_run(watch, launch, pc);
            watch->loop_length += watch->looping[pc];
        }
        steady = watch->loop_length <= LONGEST_LOOP;
        if (steady) {
            find_deciding(watch, launch->kernel);
            watch->state = digest(watch, blocks, count);
        }
    }
    for (uint32_t pc = 0; pc < op_count && steady; pc++) {
        steady = watch->looping[pc] || !has_run(watch, launch, pc);
    }
    steady = steady && watch->state != 0 && digest(watch, blocks, count) == watch->state;
    /* A warp runs at least one operation a round, so by then each has been round its loop. */
    *stuck = steady && watch->rounds > 2 * NOTING_ROUNDS + watch->loop_length;
    if (!steady || *stuck) {
        give_up(watch, launch);
    }
    return WM_OK;
}
