/* A warp's state is its paths and the registers that steer it. Others, such as a count of tries,
 * may change as they like. */
#include "emu/observe/cycle.h"

#include "base/hash.h"
#include "emu/handlers.h"
#include "emu/paths.h"

typedef struct {
    const wm_op *start; /* NULL until its state has been taken */
    uint64_t state;
    uint64_t steps; /* when the stretch began */
    bool closed;
} of_warp;

typedef struct wm_cycle {
    wm_slot *steering;
    size_t steering_count;
    size_t entry_count; /* these two as they were when the stretch began */
    uint64_t updates;
    of_warp *warps;
} wm_cycle;

static bool is_followed(const wm_op *op) {
    const wm_ptx_unit unit = op->source->unit;
    return wm_op_is_inert(op) || unit == WM_PTX_UNIT_COLLECTIVE ||
           (unit == WM_PTX_UNIT_ACCESS && op->source->accesses[0].kind == WM_ACCESS_ATOMIC) ||
           (unit == WM_PTX_UNIT_BARRIER && op->source->opcode != WM_PTX_BAR_ARRIVE);
}

/* `known` has an entry for each word of the register file; it is set where a slot that steers
 * starts. */
static bool steers(const wm_op *op, const bool *known) {
    bool found = !wm_op_is_inert(op) || WM_PTX_HAS(op->source, CC);
    for (const wm_slot *slot = op->out; slot < op->out + op->out_count; slot++) {
        found |= slot->bits != 0 && known[slot->offset / sizeof(uint32_t)];
    }
    return found;
}

static void add_slot(wm_watched_loop *loop, wm_cycle *cycle, bool *known, wm_slot slot) {
    if (slot.bits != 0 && !known[slot.offset / sizeof(uint32_t)]) {
        known[slot.offset / sizeof(uint32_t)] = true;
        WM_PUSH(&loop->arena, cycle->steering, cycle->steering_count, slot);
    }
}

/* One pass, which carries steering back from results to sources. */
static void trace(wm_watched_loop *loop, wm_cycle *cycle, bool *known, bool *followed) {
    for (size_t i = loop->entry_count; *followed && i-- > 0;) {
        const wm_op *op = loop->entries[i].op;
        if (op->source == NULL) {
            continue;
        }
        const bool steering = steers(op, known);
        *followed = is_followed(op) && !(steering && op->run == wm_run_clock);
        add_slot(loop, cycle, known, (wm_slot){.offset = op->guard, .bits = 1});
        for (size_t source = 0; steering && source < op->in_count; source++) {
            add_slot(loop, cycle, known, op->in[source]);
        }
    }
}

wm_status wm_cycle_begin(wm_watched_loop *loop, wm_error *error) {
    const wm_launch_state *launch = loop->warps[0]->launch;
    wm_cycle *cycle = NULL;
    bool *known = NULL;
    WM_NEW(&loop->arena, cycle, 1, error);
    WM_NEW(&loop->arena, cycle->warps, loop->warp_count, error);
    WM_NEW(&loop->arena, known, launch->kernel->file_bytes / sizeof(uint32_t), error);
    add_slot(loop, cycle, known, (wm_slot){.offset = WM_FILE_CARRY, .bits = 1});
    bool followed = true;
    for (size_t before = 0; followed && before < cycle->steering_count;) {
        before = cycle->steering_count;
        trace(loop, cycle, known, &followed);
    }
    for (size_t i = 0; i < loop->warp_count; i++) {
        cycle->warps[i].steps = loop->warps[i]->steps;
    }
    cycle->entry_count = loop->entry_count;
    cycle->updates = launch->updates;
    loop->cycle = followed ? cycle : NULL;
    return WM_OK;
}

static uint64_t state_of(const wm_cycle *cycle, const wm_warp *warp) {
    uint64_t state = 0;
    for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        state += wm_hash_number(0, (uint64_t)path->pc << 32 | path->mask);
    }
    for (const wm_slot *slot = cycle->steering; slot < cycle->steering + cycle->steering_count;
         slot++) {
        const size_t words = slot->bits == 1    ? 1
                             : slot->bits == 64 ? 2 * WM_WARP_SIZE
                                                : WM_WARP_SIZE;
        state = wm_hash_bytes(state, wm_words(warp, slot->offset), words * sizeof(uint32_t));
    }
    return state;
}

/* Lanes that only await their turn might yet do something, so there must be none. */
void wm_cycle_step(const wm_watched_loop *loop, const wm_warp *warp, const wm_op *op) {
    of_warp *own = &loop->cycle->warps[warp->watched_as];
    if (own->closed || (own->start != NULL && own->start != op) || wm_paths_ready(warp) != 1) {
        return;
    }
    const uint64_t state = state_of(loop->cycle, warp);
    own->closed = own->start != NULL && state == own->state;
    if (own->start == NULL) {
        own->start = op;
        own->state = state;
    }
}

/* Warps go round at their own pace, so what they bring to a barrier must always be the same. */
bool wm_cycle_is_closed(const wm_watched_loop *loop) {
    const wm_cycle *cycle = loop->cycle;
    bool closed = cycle != NULL && cycle->entry_count == loop->entry_count &&
                  cycle->updates == loop->warps[0]->launch->updates;
    for (size_t i = 0; closed && i < loop->entry_count; i++) {
        const wm_loop_op *entry = &loop->entries[i];
        closed = !entry->varies || entry->op->source->unit != WM_PTX_UNIT_BARRIER;
    }
    for (size_t i = 0; closed && i < loop->warp_count; i++) {
        const wm_warp *warp = loop->warps[i];
        closed = cycle->warps[i].closed ||
                 (warp->steps == cycle->warps[i].steps && wm_paths_ready(warp) == 0);
    }
    return closed;
}
