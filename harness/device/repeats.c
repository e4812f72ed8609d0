#include "device/repeats.h"

#include "base/hash.h"

#include <string.h>

enum {
    MOST_KNOWN = 1024,
    BYTES_PER_STEP = 256, /* that take about as long to digest as that does to watch */
    TRIES = 3             /* in a row, each time that the misses have doubled */
};

typedef struct {
    uint32_t buffer;
    uint64_t before; /* 0 where it does not matter */
    uint64_t after;
} effect;

/* A launch, or with no kernel a fill. */
typedef struct wm_repeat {
    wm_launch launch;
    uint64_t address;
    uint64_t bytes;
    uint8_t value;
    effect *effects; /* of the buffers that its latest run used */
    size_t effect_count;
    size_t effect_room;
    bool known; /* their digests are those of that run */
    uint64_t misses;
    uint64_t pending_in; /* the `round` in which it was last put off */
    wm_launch_cost cost;
    double steps; /* of its latest run */
} repeat;

static uint64_t digest_of(const wm_repeats *repeats, uint32_t buffer) {
    return repeats->promised[buffer] != 0 ? repeats->promised[buffer]
                                          : wm_emu_digest(repeats->estimator->emu, buffer);
}

static wm_status fill(wm_emu *emu, const repeat *own, wm_error *error) {
    void *memory = NULL;
    WM_TRY(wm_emu_view(emu, own->address, own->bytes, &memory, error));
    memset(memory, own->value, own->bytes);
    return wm_emu_define(emu, own->address, 0, own->bytes, error);
}

wm_status wm_repeats_catch_up(wm_repeats *repeats, wm_error *error) {
    const size_t count = repeats->pending_count;
    for (size_t i = 0; i < count; i++) {
        const repeat *own = &repeats->known[repeats->pending[i]];
        for (size_t k = 0; k < own->effect_count; k++) {
            repeats->promised[own->effects[k].buffer] = 0;
        }
    }
    repeats->pending_count = repeats->promise_count = 0;
    repeats->round++;
    for (size_t i = 0; i < count; i++) {
        const repeat *own = &repeats->known[repeats->pending[i]];
        const wm_launch *launch = &own->launch;
        WM_TRY(launch->kernel == NULL
                   ? fill(repeats->estimator->emu, own, error)
                   : wm_emu_launch_watching(launch->kernel->handle, &launch->shape,
                                            launch->arguments, &(wm_emu_watch){0},
                                            &(wm_counts){{0}}, &(wm_emu_totals){0}, error));
    }
    return WM_OK;
}

void wm_repeats_forget(wm_repeats *repeats) {
    wm_arena_free(&repeats->arena);
    repeats->known_at = (wm_map){0};
    repeats->known = NULL;
    repeats->pending = NULL;
    repeats->known_count = repeats->pending_room = 0;
}

static bool finds_the_same(const wm_repeats *repeats, const repeat *own) {
    bool same = own->known;
    for (const effect *next = own->effects; same && next < own->effects + own->effect_count;
         next++) {
        same = next->before == 0 || next->before == digest_of(repeats, next->buffer);
    }
    return same;
}

static void put_off(wm_repeats *repeats, repeat *own) {
    own->misses = 1;
    own->pending_in = repeats->round + 1;
    for (const effect *next = own->effects; next < own->effects + own->effect_count; next++) {
        uint64_t *promised = &repeats->promised[next->buffer];
        repeats->promise_count -= *promised != 0;
        *promised =
            next->after == wm_emu_digest(repeats->estimator->emu, next->buffer) ? 0 : next->after;
        repeats->promise_count += *promised != 0;
    }
    if (repeats->pending_count == repeats->pending_room) {
        WM_PUSH(&repeats->arena, repeats->pending, repeats->pending_room, 0);
    }
    repeats->pending[repeats->pending_count] = (size_t)(own - repeats->known);
    repeats->pending_count = repeats->promise_count == 0 ? 0 : repeats->pending_count + 1;
    repeats->round += repeats->pending_count == 0;
}

static repeat *entry_for(wm_repeats *repeats, uint64_t hash) {
    const uint64_t *found = wm_map_find_number(&repeats->known_at, hash);
    if (found != NULL) {
        return &repeats->known[*found - 1];
    }
    if (repeats->known_count == MOST_KNOWN) {
        wm_repeats_forget(repeats);
    }
    WM_PUSH(&repeats->arena, repeats->known, repeats->known_count, (repeat){0});
    *wm_map_insert_number(&repeats->known_at, &repeats->arena, hash) = repeats->known_count;
    return &repeats->known[repeats->known_count - 1];
}

/* A loop that keeps changing its data would only pay for the digests. */
static bool is_worth_noting(const repeat *own) {
    return own->misses > 0 &&
           own->misses - (UINT64_C(1) << (63 - __builtin_clzll(own->misses))) < TRIES;
}

static bool outweighs_its_buffers(const wm_repeats *repeats, const repeat *own) {
    double bytes = 0;
    for (const effect *next = own->effects; next < own->effects + own->effect_count; next++) {
        bytes += (double)wm_emu_buffer_bytes(repeats->estimator->emu, next->buffer);
    }
    return bytes <= BYTES_PER_STEP * own->steps + (double)WM_MIB;
}

static void keep_launch(wm_repeats *repeats, const wm_launch *launch, const wm_launch_cost *cost,
                        repeat *own) {
    const wm_kernel *kernel = launch->kernel;
    if (own->launch.kernel == NULL) {
        const void **arguments =
            wm_arena_claim(&repeats->arena, kernel->function->param_count, sizeof *arguments);
        for (uint32_t i = 0; i < kernel->function->param_count; i++) {
            arguments[i] =
                wm_arena_copy(&repeats->arena, launch->arguments[i],
                              kernel->module->ptx.variables[kernel->function->params[i]].bytes);
        }
        own->launch = (wm_launch){kernel, launch->shape, arguments};
    }
    own->cost = wm_launch_cost_copy(&repeats->arena, cost);
}

/* The digests hold only if this run has used the buffers that the one before it did. */
static void note_effects(wm_repeats *repeats, repeat *own) {
    wm_emu *emu = repeats->estimator->emu;
    size_t used = 0;
    const uint32_t *buffers = wm_emu_used(emu, &used);
    for (size_t count = 0; count < used; count++) {
        const uint32_t buffer = buffers[count];
        own->known &= count < own->effect_count && own->effects[count].buffer == buffer;
        if (count == own->effect_room) {
            WM_PUSH(&repeats->arena, own->effects, own->effect_room, (effect){0});
        }
        own->effects[count].buffer = buffer;
        own->effects[count].after = own->known ? wm_emu_digest(emu, buffer) : 0;
    }
    own->effect_count = used;
}

/* One that comes again while it is put off is in a loop that does not lead back to the present. */
static wm_status look_up(wm_repeats *repeats, uint64_t hash, repeat **own, bool *known,
                         wm_error *error) {
    const uint64_t *found = wm_map_find_number(&repeats->known_at, hash);
    *known = found != NULL && finds_the_same(repeats, &repeats->known[*found - 1]);
    if (!*known || repeats->known[*found - 1].pending_in > repeats->round) {
        WM_TRY(wm_repeats_catch_up(repeats, error));
    }
    *own = entry_for(repeats, hash);
    if (*known) {
        put_off(repeats, *own);
    }
    return WM_OK;
}

wm_status wm_repeats_launch(wm_repeats *repeats, const wm_launch *launch, wm_launch_cost *cost,
                            wm_error *error) {
    repeat *own = NULL;
    bool known = false;
    WM_TRY(look_up(repeats, wm_launch_hash(launch), &own, &known, error));
    if (known) {
        *cost = own->cost;
        return WM_OK;
    }
    const bool noted = is_worth_noting(own) && outweighs_its_buffers(repeats, own);
    for (effect *next = own->effects; noted && next < own->effects + own->effect_count; next++) {
        next->before = digest_of(repeats, next->buffer);
    }
    own->known = false;
    own->misses++;
    WM_TRY(wm_estimator_launch(repeats->estimator, launch, true, cost, error));
    own->known = noted && cost->repeatable;
    own->steps = cost->whole.steps;
    note_effects(repeats, own);
    if (own->known) {
        keep_launch(repeats, launch, cost, own);
    }
    return WM_OK;
}

/* A fill of a whole buffer does not depend on what that held. */
wm_status wm_repeats_fill(wm_repeats *repeats, uint64_t address, uint8_t value, uint64_t bytes,
                          wm_error *error) {
    wm_emu *emu = repeats->estimator->emu;
    const uint32_t buffer = wm_emu_buffer_of(address);
    const bool whole = bytes == wm_emu_buffer_bytes(emu, buffer);
    repeat *own = NULL;
    bool known = false;
    WM_TRY(look_up(repeats, wm_hash_number(wm_hash_number(address, bytes), value), &own, &known,
                   error));
    if (known) {
        return WM_OK;
    }
    const bool noted = is_worth_noting(own);
    *own = (repeat){.address = address,
                    bytes,
                    value,
                    own->effects != NULL ? own->effects
                                         : wm_arena_claim(&repeats->arena, 1, sizeof(effect)),
                    1,
                    1,
                    noted,
                    own->misses + 1};
    own->effects->before = noted && !whole ? digest_of(repeats, buffer) : 0;
    own->effects->buffer = buffer;
    WM_TRY(fill(emu, own, error));
    own->effects->after = noted ? digest_of(repeats, buffer) : 0;
    return WM_OK;
}
