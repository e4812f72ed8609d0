#include "emu/observe/handover.h"

#include "base/map.h"
#include "emu/observe/cells.h"
#include "emu/observe/timetable.h"

enum {
    WORD_BYTES = 4
};

typedef struct {
    wm_timetables pool;
    wm_map words; /* from an address to 1 + its index in `released` */
    wm_timetable **released;
    size_t released_count;
} of_launch;

/* A strong load glimpses what was released to its address. Until a fence or an acquire makes that
 * sure, a plain load may still find an older value in its L1, or have been moved ahead. */
typedef struct {
    wm_timetable *glimpsed;
    wm_timetable *sure;
} knowledge;

typedef struct {
    wm_timetable *fenced; /* what any strong write of the block now releases */
    knowledge offered;    /* by warps to each other, at barriers and fences */
    knowledge warps[WM_BLOCK_WARPS];
} of_block;

static of_launch *launch_part(const wm_launch_state *launch) {
    return launch->observed[WM_OBSERVER_handover];
}

static of_block *block_part(const wm_block *block) {
    return block->observed[WM_OBSERVER_handover];
}

/* Each block has an entry for each warp, and then one for all of them. */
static uint64_t entry_of(const wm_launch_state *launch, uint64_t block, uint32_t warp) {
    return block * (launch->warp_count + 1) + warp;
}

static wm_status begin_launch(wm_launch_state *launch) {
    of_launch *state = wm_arena_claim(&launch->arena, 1, sizeof *state);
    state->pool =
        wm_timetables_for(&launch->arena, entry_of(launch, wm_dim3_volume(launch->shape.grid), 0));
    launch->observed[WM_OBSERVER_handover] = state;
    return WM_OK;
}

static wm_status create_block(wm_block *block) {
    of_block *state = wm_arena_claim(&block->launch->arena, 1, sizeof *state);
    block->observed[WM_OBSERVER_handover] = state;
    return WM_OK;
}

static void forget(wm_timetables *pool, knowledge *known) {
    wm_timetable_clear(pool, &known->glimpsed);
    wm_timetable_clear(pool, &known->sure);
}

static void learn(wm_timetables *pool, knowledge *into, const knowledge *from) {
    if (from->glimpsed != NULL) {
        wm_timetable_join(pool, &into->glimpsed, from->glimpsed);
        wm_timetable_join(pool, &into->sure, from->sure);
    }
}

static void start_block(wm_block *block) {
    of_launch *all = launch_part(block->launch);
    of_block *state = block_part(block);
    wm_timetable_clear(&all->pool, &state->fenced);
    forget(&all->pool, &state->offered);
    for (uint32_t i = 0; all->released_count > 0 && i < block->launch->warp_count; i++) {
        forget(&all->pool, &state->warps[i]);
    }
}

static void release(wm_launch_state *launch, uint64_t word, wm_timetable *fenced) {
    of_launch *all = launch_part(launch);
    uint64_t *place = wm_map_insert_number(&all->words, &launch->arena, word);
    if (*place == 0) {
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
        WM_PUSH(&launch->arena, all->released, all->released_count, NULL);
        *place = all->released_count;
    }
    wm_timetable_join(&all->pool, &all->released[*place - 1], fenced);
}

static wm_status pass_through(const wm_global_event *event, uint64_t word) {
    wm_launch_state *launch = event->warp->launch;
    of_launch *all = launch_part(launch);
    of_block *state = block_part(event->warp->block);
    knowledge *known = &state->warps[event->warp->index];
    const uint64_t *place =
        wm_op_observes(event->op) ? wm_map_find_number(&all->words, word) : NULL;
    if (place != NULL) {
        wm_timetable_join(&all->pool, &known->glimpsed, all->released[*place - 1]);
    }
    /* Locks and last-block counters commonly go without a fence after their atomic. */
    if (place != NULL && event->kind == WM_ACCESS_ATOMIC) {
        wm_timetable_join(&all->pool, &known->sure, all->released[*place - 1]);
    }
    if (event->kind != WM_ACCESS_LOAD && state->fenced != NULL) {
        release(launch, word, state->fenced);
    }
    return all->pool.out_of_memory ? WM_NO_MEMORY(launch->error) : WM_OK;
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    (void)footprint;
    wm_launch_state *launch = event->warp->launch;
    if (!event->op->source->strong || (launch_part(launch)->released_count == 0 &&
                                       block_part(event->warp->block)->fenced == NULL)) {
        return true;
    }
    uint64_t previous = 0;
    WM_EACH_LANE (lane, event->mask) {
        const uint64_t address = wm_lane_address(event, lane);
        for (uint32_t done = 0; address != previous && done < event->bytes; done += WORD_BYTES) {
            launch->failure = pass_through(event, (address + done) / WORD_BYTES);
            if (launch->failure != WM_OK) {
                return false;
            }
        }
        previous = address;
    }
    return true;
}

static void fence(const wm_warp *warp) {
    const wm_launch_state *launch = warp->launch;
    const wm_ordering *order = &wm_shadow_of(warp->block)->order;
    wm_timetables *pool = &launch_part(launch)->pool;
    of_block *state = block_part(warp->block);
    const uint64_t first = entry_of(launch, warp->block->number, 0);
    wm_timetable_join(pool, &state->fenced, state->warps[warp->index].glimpsed);
    wm_timetable_raise(pool, &state->fenced, first + launch->warp_count, order->settled);
    for (uint32_t i = 0; i < launch->warp_count; i++) {
        const uint32_t time = i == warp->index ? order->now : wm_clocks_of(warp)->seen.of[i];
        if (time > order->settled) {
            wm_timetable_raise(pool, &state->fenced, first + i, time);
        }
    }
}

static bool acquires(const wm_ptx_instruction *instruction) {
    return !WM_PTX_HAS(instruction, CTA) &&
           (instruction->unit == WM_PTX_UNIT_HINT || WM_PTX_HAS(instruction, ACQUIRE) ||
            WM_PTX_HAS(instruction, ACQ_REL));
}

/* What blocks of a cluster signal to each other passes through two words that no buffer has: the
 * second holds what the first did when a phase last ended. */
static void pass_through_cluster(const wm_order_event *event, knowledge *known) {
    const wm_block *block = event->warp->block;
    of_launch *all = launch_part(block->launch);
    const uint64_t word = 2 * block->cluster->blocks->number;
    if (block->cluster->size == 1 || !wm_is_checking(block->launch->emu)) {
        return;
    }
    const uint64_t *place =
        wm_map_find_number(&all->words, word + (event->kind == WM_ORDER_MBARRIER_WAIT));
    if (event->kind == WM_ORDER_MBARRIER_PHASE && place != NULL) {
        release(block->launch, word + 1, all->released[*place - 1]);
    } else if (event->kind == WM_ORDER_MBARRIER_WAIT && place != NULL) {
        learn(&all->pool, known,
              &(knowledge){all->released[*place - 1], all->released[*place - 1]});
    } else if (event->kind == WM_ORDER_MBARRIER_ARRIVE &&
               (event->owner != block || event->object == WM_OBJECT_CLUSTER)) {
        fence(event->warp);
        release(block->launch, word, block_part(block)->fenced);
    }
}

static bool hear_order(const wm_order_event *event) {
    const wm_warp *warp = event->warp;
    of_launch *all = launch_part(warp->launch);
    of_block *state = block_part(warp->block);
    knowledge *known = &state->warps[warp->index];
    if (event->owner != NULL) {
        pass_through_cluster(event, known);
    }
    switch (event->kind) {
    case WM_ORDER_PUBLISH:
        learn(&all->pool, &state->offered, known);
        if (!WM_PTX_HAS(event->op->source, CTA) && wm_is_checking(warp->launch->emu)) {
            fence(warp);
        }
        break;
    case WM_ORDER_BARRIER_ARRIVE:
    case WM_ORDER_MBARRIER_ARRIVE:
        learn(&all->pool, &state->offered, known);
        break;
    case WM_ORDER_BARRIER_PASS:
        WM_EACH_LANE (index, state->offered.glimpsed == NULL ? 0 : event->mask) {
            learn(&all->pool, &state->warps[index], &state->offered);
        }
        break;
    case WM_ORDER_MBARRIER_WAIT:
    case WM_ORDER_OBSERVE:
        learn(&all->pool, known, &state->offered);
        if (known->glimpsed != NULL && acquires(event->op->source)) {
            wm_timetable_join(&all->pool, &known->sure, known->glimpsed);
        }
        break;
    default:
        break;
    }
    return true;
}

bool wm_is_handed_over(const wm_global_event *request, uint64_t block, uint32_t warp,
                       uint32_t time) {
    const wm_launch_state *launch = request->warp->launch;
    const wm_timetables *pool = &launch_part(launch)->pool;
    const knowledge *known = &block_part(request->warp->block)->warps[request->warp->index];
    const bool may_be_stale = request->kind == WM_ACCESS_LOAD && !request->op->source->passes_l1;
    const wm_timetable *table = may_be_stale ? known->sure : known->glimpsed;
    return table != NULL &&
           (wm_timetable_at(pool, table, entry_of(launch, block, launch->warp_count)) > time ||
            wm_timetable_at(pool, table, entry_of(launch, block, warp)) > time);
}

const wm_observer wm_handover_observer = {.begin_launch = begin_launch,
                                          .create_block = create_block,
                                          .start_block = start_block,
                                          .global = hear_global,
                                          .order = hear_order};
