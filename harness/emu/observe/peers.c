/* The check "race" between the blocks of a cluster, on their shared memory. Each warp of the
 * cluster has a vector clock, and each granule its last write and two of the reads since. */
#include "base/sizes.h"
#include "emu/observe/events.h"

typedef struct {
    uint32_t time; /* on its warp's clock; 0 for none */
    uint32_t pc;
    uint16_t warp; /* in the cluster */
    bool strong;
} mark;

typedef struct {
    mark write;
    mark reads[2]; /* the latest of the owner, and of any other block */
} cell;

/* Clocks are numbered: the warps', and then two for each object. */
typedef struct {
    uint32_t width;
    uint32_t **clocks;
    size_t clock_count;
    wm_map objects; /* from a key to 1 + the number of its first clock */
    cell *cells[WM_CLUSTER_BLOCKS];
    mark *visits[WM_CLUSTER_BLOCKS]; /* each warp's latest access to that block */
} of_cluster;

typedef enum {
    PHASED,
    NAMED,
    FENCED
} family;

static of_cluster *state_of(const wm_block *block) {
    return block->cluster->blocks->observed[WM_OBSERVER_peers];
}

static uint16_t number_of(const wm_warp *warp) {
    return (uint16_t)(warp->block->rank * warp->launch->warp_count + warp->index);
}

static size_t cell_count(const wm_launch_state *launch) {
    return (launch->shared_bytes >> launch->kernel->granule_shift) + 1;
}

static void add_clocks(wm_arena *arena, of_cluster *state, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *clock = wm_arena_claim(arena, state->width, sizeof *clock);
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
        WM_PUSH(arena, state->clocks, state->clock_count, clock);
    }
}

static wm_status create_block(wm_block *block) {
    wm_launch_state *launch = block->launch;
    if (block->cluster->size == 1) {
        return WM_OK;
    }
    if (block->rank == 0) {
        of_cluster *made = block->observed[WM_OBSERVER_peers] =
            wm_arena_claim(&launch->arena, 1, sizeof *made);
        made->width = block->cluster->size * launch->warp_count;
        add_clocks(&launch->arena, made, made->width);
    }
    of_cluster *state = state_of(block);
    WM_NEW(&launch->arena, state->cells[block->rank], cell_count(launch), launch->error);
    WM_NEW(&launch->arena, state->visits[block->rank], state->width, launch->error);
    return WM_OK;
}

static void start_block(wm_block *block) {
    of_cluster *state = state_of(block);
    if (state == NULL || block->attention != WM_CHECKED) {
        return;
    }
    memset(state->cells[block->rank], 0, cell_count(block->launch) * sizeof(cell));
    memset(state->visits[block->rank], 0, state->width * sizeof(mark));
    for (size_t i = 0; block->rank == 0 && i < state->clock_count; i++) {
        for (size_t warp = 0; warp < state->width; warp++) {
            state->clocks[i][warp] = warp == i;
        }
    }
}

static void join(const of_cluster *state, size_t into, size_t from) {
    for (size_t i = 0; i < state->width; i++) {
        state->clocks[into][i] = (uint32_t)wm_max(state->clocks[into][i], state->clocks[from][i]);
    }
}

/* What has been released to it. The next clock holds that as its last phase ended. */
static size_t clock_for(const wm_order_event *event, family kind) {
    const wm_block *owner = kind == PHASED ? event->owner : event->warp->block;
    of_cluster *state = state_of(owner);
    const bool common = kind == FENCED || (kind == PHASED && event->object == WM_OBJECT_CLUSTER);
    const uint64_t key = (uint64_t)event->object << 32 | (common ? 0 : owner->rank) << 2 | kind;
    uint64_t *place = wm_map_insert_number(&state->objects, &owner->launch->arena, key);
    if (*place == 0) {
        *place = state->clock_count + 1;
        add_clocks(&owner->launch->arena, state, 2);
    }
    return *place - 1;
}

static void release(of_cluster *state, const wm_order_event *event, family kind) {
    const size_t own = number_of(event->warp);
    join(state, clock_for(event, kind), own);
    state->clocks[own][own]++;
}

/* Whether some warp of the block has been ordered after this. */
static bool has_seen(const of_cluster *state, const wm_block *block, const mark *access) {
    bool seen = false;
    for (uint32_t i = 0; i < block->launch->warp_count; i++) {
        seen |= state->clocks[number_of(&block->warps[i])][access->warp] >= access->time;
    }
    return seen;
}

static void end_block(const of_cluster *state, const wm_block *block) {
    const wm_launch_state *launch = block->launch;
    for (const mark *visit = state->visits[block->rank];
         visit < state->visits[block->rank] + state->width; visit++) {
        if (!has_seen(state, block, visit)) {
            const wm_culprit culprit = {&block->cluster->blocks[visit->warp / launch->warp_count]
                                             .warps[visit->warp % launch->warp_count],
                                        &launch->kernel->ops[visit->pc]};
            WM_TRIP(culprit, WM_CHECK_RACE, NULL,
                    "uses the shared memory of the block of rank %u, which may have exited by "
                    "then; a cluster barrier is missing before the kernel's end",
                    block->rank);
        }
    }
}

static bool hear_order(const wm_order_event *event) {
    const wm_block *block = event->warp->block;
    of_cluster *state = state_of(block);
    if (state == NULL) {
        return true;
    }
    switch (event->kind) {
    case WM_ORDER_PUBLISH:
        release(state, event, FENCED);
        break;
    case WM_ORDER_OBSERVE:
        join(state, number_of(event->warp), clock_for(event, FENCED));
        break;
    case WM_ORDER_BARRIER_ARRIVE:
        release(state, event, NAMED);
        break;
    case WM_ORDER_BARRIER_PASS:
        WM_EACH_LANE (index, event->mask) {
            join(state, number_of(&block->warps[index]), clock_for(event, NAMED));
        }
        break;
    case WM_ORDER_MBARRIER_ARRIVE:
        release(state, event, PHASED);
        break;
    case WM_ORDER_MBARRIER_PHASE:
        join(state, clock_for(event, PHASED) + 1, clock_for(event, PHASED));
        break;
    case WM_ORDER_MBARRIER_WAIT:
        join(state, number_of(event->warp), clock_for(event, PHASED) + 1);
        break;
    case WM_ORDER_BLOCK_END:
        end_block(state, block);
        break;
    default:
        break;
    }
    return true;
}

static void report(const wm_remote_event *event, uint32_t index, bool writes, const mark *other,
                   const char *cause) {
    const wm_launch_state *launch = event->owner->launch;
    const wm_op *rival = &launch->kernel->ops[other->pc];
    const uint32_t offset = index << launch->kernel->granule_shift;
    WM_TRIP(event->culprit, WM_CHECK_RACE, rival,
            "%s byte %u of shared \"%s\" of rank %u in a race with %s at %s:%u by the block of "
            "rank %u; a cluster barrier or a wait is missing",
            writes ? "writes" : "reads", offset - wm_array_at(launch->kernel, offset).offset,
            wm_array_at(launch->kernel, offset).name, event->owner->rank, cause,
            rival->source->location.file, rival->source->location.line,
            other->warp / launch->warp_count);
}

static mark mark_of(const of_cluster *state, const wm_remote_event *event) {
    wm_warp *warp = event->culprit.warp;
    const wm_op *op = event->culprit.op;
    return (mark){state->clocks[number_of(warp)][number_of(warp)],
                  wm_pc_to_blame(warp, op, 1U << event->culprit.lane), number_of(warp),
                  op->source->strong || op->guesses || event->kind == WM_SHARED_OBJECT_USED};
}

static void touch(const of_cluster *state, const wm_remote_event *event, mark own) {
    const wm_block *block = event->culprit.warp->block;
    const uint32_t shift = block->launch->kernel->granule_shift;
    const uint32_t warps = block->launch->warp_count;
    const uint32_t *seen = state->clocks[own.warp];
    const bool writes = event->kind == WM_SHARED_STORE || event->kind == WM_SHARED_UPDATED ||
                        event->kind == WM_SHARED_COPY_IN || event->kind == WM_SHARED_BULK_IN ||
                        event->kind == WM_SHARED_OBJECT_MADE;
    for (uint32_t index = event->offset >> shift; index < (event->offset + event->bytes) >> shift;
         index++) {
        cell *known = &state->cells[event->owner->rank][index];
        const mark *others[] = {&known->write, &known->reads[0], &known->reads[1]};
        for (size_t i = 0; i < (writes ? WM_COUNT(others) : 1); i++) {
            const mark *other = others[i];
            if (other->time > seen[other->warp] && other->warp / warps != block->rank &&
                !(other->strong && own.strong)) {
                report(event, index, writes, other, i == 0 ? "a write" : "a read");
            }
        }
        if (writes) {
            *known = (cell){own};
        } else {
            known->reads[event->owner != block] = own;
        }
    }
}

static void hear_remote(const wm_remote_event *event) {
    const of_cluster *state = state_of(event->owner);
    const mark own = mark_of(state, event);
    bool started = false;
    for (uint32_t i = 0; i < event->owner->launch->warp_count; i++) {
        started |= state->clocks[own.warp][number_of(&event->owner->warps[i])] > 0;
    }
    if (!started) {
        WM_TRIP(event->culprit, WM_CHECK_RACE, NULL,
                "uses the shared memory of the block of rank %u, which may not have started; a "
                "cluster barrier is missing before it",
                event->owner->rank);
    }
    state->visits[event->owner->rank][own.warp] = own;
    touch(state, event, own);
}

static bool hear_shared(const wm_shared_event *event) {
    const of_cluster *state = state_of(event->warp->block);
    if (state == NULL || event->kind == WM_SHARED_ATOMIC) {
        return true;
    }
    wm_remote_event own = {{event->warp, event->op, wm_first_lane(event->mask)},
                           event->warp->block,
                           event->kind,
                           0,
                           event->bytes};
    const mark made = mark_of(state, &own);
    WM_EACH_LANE (lane, event->mask) {
        own.culprit.lane = lane;
        own.offset = event->lanes->offsets[lane];
        touch(state, &own, made);
    }
    return true;
}

const wm_observer wm_peers_observer = {.create_block = create_block,
                                       .start_block = start_block,
                                       .shared = hear_shared,
                                       .remote = hear_remote,
                                       .order = hear_order};
