/* A warp's state is its paths and the registers that steer it. Others, such as a count of tries,
 * may change as they like. */
#include "emu/observe/orbit.h"

#include "base/hash.h"
#include "emu/handlers.h"
#include "emu/paths.h"

typedef struct {
    const wm_op *start; /* NULL until its state has been taken */
    uint64_t state;
    uint64_t steps; /* when the stretch began */
    bool closed;
} of_warp;

typedef struct wm_orbit {
    wm_slot *steering;
    size_t steering_count;
    size_t tread_count; /* these two as they were when the stretch began */
    uint64_t updates;
    of_warp *warps;
} wm_orbit;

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

static wm_status add_slot(wm_treadmill *mill, wm_orbit *orbit, bool *known, wm_slot slot,
                          wm_error *error) {
    if (slot.bits != 0 && !known[slot.offset / sizeof(uint32_t)]) {
        known[slot.offset / sizeof(uint32_t)] = true;
        WM_PUSH(&mill->arena, orbit->steering, orbit->steering_count, error, slot);
    }
    return WM_OK;
}

/* One pass, which carries steering back from results to sources. */
static wm_status trace(wm_treadmill *mill, wm_orbit *orbit, bool *known, bool *followed,
                       wm_error *error) {
    for (size_t i = mill->tread_count; *followed && i-- > 0;) {
        const wm_op *op = mill->treads[i].op;
        if (op->source == NULL) {
            continue;
        }
        const bool steering = steers(op, known);
        *followed = is_followed(op) && !(steering && op->run == wm_run_clock);
        WM_TRY(add_slot(mill, orbit, known, (wm_slot){.offset = op->guard, .bits = 1}, error));
        for (size_t source = 0; steering && source < op->in_count; source++) {
            WM_TRY(add_slot(mill, orbit, known, op->in[source], error));
        }
    }
    return WM_OK;
}

wm_status wm_orbit_begin(wm_treadmill *mill, wm_error *error) {
    const wm_launch_state *launch = mill->warps[0]->launch;
    wm_orbit *orbit = NULL;
    bool *known = NULL;
    WM_NEW(&mill->arena, orbit, 1, error);
    WM_NEW(&mill->arena, orbit->warps, mill->warp_count, error);
    WM_NEW(&mill->arena, known, launch->kernel->file_bytes / sizeof(uint32_t), error);
    WM_TRY(add_slot(mill, orbit, known, (wm_slot){.offset = WM_FILE_CARRY, .bits = 1}, error));
    bool followed = true;
    for (size_t before = 0; followed && before < orbit->steering_count;) {
        before = orbit->steering_count;
        WM_TRY(trace(mill, orbit, known, &followed, error));
    }
    for (size_t i = 0; i < mill->warp_count; i++) {
        orbit->warps[i].steps = mill->warps[i]->steps;
    }
    orbit->tread_count = mill->tread_count;
    orbit->updates = launch->updates;
    mill->orbit = followed ? orbit : NULL;
    return WM_OK;
}

static uint64_t state_of(const wm_orbit *orbit, const wm_warp *warp) {
    uint64_t state = 0;
    for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        state += wm_hash_number(0, (uint64_t)path->pc << 32 | path->mask);
    }
    for (const wm_slot *slot = orbit->steering; slot < orbit->steering + orbit->steering_count;
         slot++) {
        const size_t words = slot->bits == 1    ? 1
                             : slot->bits == 64 ? 2 * WM_WARP_SIZE
                                                : WM_WARP_SIZE;
        state = wm_hash_bytes(state, wm_words(warp, slot->offset), words * sizeof(uint32_t));
    }
    return state;
}

/* Lanes that only await their turn might yet do something, so there must be none. */
void wm_orbit_step(const wm_treadmill *mill, const wm_warp *warp, const wm_op *op) {
    of_warp *own = &mill->orbit->warps[warp->watched_as];
    if (own->closed || (own->start != NULL && own->start != op) || wm_paths_ready(warp) != 1) {
        return;
    }
    const uint64_t state = state_of(mill->orbit, warp);
    own->closed = own->start != NULL && state == own->state;
    if (own->start == NULL) {
        own->start = op;
        own->state = state;
    }
}

/* Warps go round at their own pace, so what they bring to a barrier must always be the same. */
bool wm_orbit_is_closed(const wm_treadmill *mill) {
    const wm_orbit *orbit = mill->orbit;
    bool closed = orbit != NULL && orbit->tread_count == mill->tread_count &&
                  orbit->updates == mill->warps[0]->launch->updates;
    for (size_t i = 0; closed && i < mill->tread_count; i++) {
        const wm_tread *tread = &mill->treads[i];
        closed = !tread->varies || tread->op->source->unit != WM_PTX_UNIT_BARRIER;
    }
    for (size_t i = 0; closed && i < mill->warp_count; i++) {
        const wm_warp *warp = mill->warps[i];
        closed = orbit->warps[i].closed ||
                 (warp->steps == orbit->warps[i].steps && wm_paths_ready(warp) == 0);
    }
    return closed;
}
