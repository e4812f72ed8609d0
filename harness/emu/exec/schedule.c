#include "emu/exec/schedule.h"

#include "emu/exec/cluster.h"
#include "emu/exec/crew.h"
#include "emu/exec/progress.h"
#include "emu/fast/fast.h"
#include "emu/observe/relay.h"
#include "emu/observe/spin.h"

#include <stdlib.h>

enum {
    INTERACTING_BLOCKS = 8, /* resident at first, where blocks can see each other's work */
    POLLS_PER_BLOCK = 20000 /* with no block ending, before more are let in */
};

typedef struct {
    wm_launch_state *launch;
    wm_emu_kernel *kernel;
    const wm_emu_watch *watch; /* NULL once it has chosen */
    wm_block **blocks;         /* cluster by cluster */
    size_t count;
    uint32_t cluster_size;
    uint64_t wanted;
    uint64_t most;
    uint64_t next;
    uint64_t end;
    uint64_t cut; /* from this block on, only the picks are watched */
    wm_emu_picks picks;
    size_t next_pick;
    bool in_order; /* the others run between the picks, and not after them all */
    wm_spin_watch spin;
} schedule;

static void learn_from_blocks(const schedule *plan) {
    const wm_launch_state *launch = plan->launch;
    plan->kernel->needs_order |= launch->has_raced;
    if (launch->totals.watched_steps > 0) {
        plan->kernel->atomic_share =
            (double)launch->atomic_requests / (double)launch->totals.watched_steps;
    }
    if (launch->totals.blocks > 0) {
        plan->kernel->steps_per_block =
            (double)launch->totals.steps / (double)launch->totals.blocks;
    }
}

/* A cluster is watched whole, so its first block takes the picks of all. */
static void pick_clusters(schedule *plan) {
    wm_emu_pick *picks = plan->picks.items;
    size_t kept = 0;
    for (size_t i = 0; i < plan->picks.count; i++) {
        picks[i] = (wm_emu_pick){wm_cluster_leader(&plan->launch->shape, picks[i].block),
                                 picks[i].weight / plan->cluster_size};
    }
    qsort(picks, plan->picks.count, sizeof *picks, wm_by_block);
    for (size_t i = 0; i < plan->picks.count; i++) {
        if (kept > 0 && picks[kept - 1].block == picks[i].block) {
            picks[kept - 1].weight += picks[i].weight;
        } else if (picks[i].block >= plan->cut) {
            picks[kept++] = picks[i];
        }
    }
    plan->picks.count = kept;
}

static wm_status cut_watching(schedule *plan) {
    const wm_emu_watch *watch = plan->watch;
    wm_emu_kernel *kernel = plan->kernel;
    plan->watch = NULL;
    wm_relay_catch_up(plan->launch->emu);
    learn_from_blocks(plan);
    if (watch->choose != NULL &&
        !watch->choose(watch->context, plan->next, kernel->steps_per_block, &plan->picks)) {
        return WM_OK;
    }
    plan->cut = plan->next;
    if (plan->cluster_size > 1 && plan->picks.count > 0) {
        pick_clusters(plan);
    }
    plan->in_order = kernel->needs_order || kernel->keeps_state || plan->launch->shape.cooperative;
    return wm_fast_prepare(plan->launch, kernel,
                           kernel->steps_per_block *
                               (double)(plan->end - plan->cut - plan->picks.count));
}

/* Leaves the place free if no block is left for it. */
static wm_status start_next(schedule *plan, wm_cluster *cluster) {
    wm_launch_state *launch = plan->launch;
    const wm_emu_watch *watch = plan->watch;
    if (watch != NULL && (watch->choose == NULL ||
                          (launch->totals.blocks > 0 && launch->totals.steps >= watch->steps))) {
        WM_TRY(cut_watching(plan));
    }
    const wm_emu_pick *pick =
        plan->next_pick < plan->picks.count ? &plan->picks.items[plan->next_pick] : NULL;
    if (plan->next >= plan->cut && !plan->in_order) {
        plan->next = pick == NULL ? plan->end : pick->block;
    }
    if (plan->next < plan->end) {
        const bool picked = pick != NULL && pick->block == plan->next;
        const double weight = plan->next < plan->cut ? 1 : picked ? pick->weight : WM_NOT_WATCHED;
        wm_cluster_start(cluster, plan->next, weight, launch->is_excerpt ? WM_NOT_WATCHED : weight);
        do {
            plan->next++;
        } while (plan->next < plan->end &&
                 wm_cluster_leader(&launch->shape, plan->next) != plan->next);
        plan->next_pick += picked;
        launch->polls = 0;
        wm_spin_reset(&plan->spin, launch);
    }
    return WM_OK;
}

/* One turn for every resident block; a place that is free takes the next block. */
static wm_status run_round(schedule *plan, bool *busy) {
    wm_launch_state *launch = plan->launch;
    while (plan->count < plan->wanted) {
        wm_cluster *cluster = NULL;
        WM_TRY(wm_cluster_create(launch, &cluster));
        for (uint32_t rank = 0; rank < cluster->size; rank++) {
            WM_PUSH(&launch->arena, plan->blocks, plan->count, &cluster->blocks[rank]);
        }
    }
    *busy = false;
    for (size_t i = 0; i < plan->count && plan->next < plan->end; i += plan->cluster_size) {
        if (!plan->blocks[i]->cluster->running) {
            WM_TRY(start_next(plan, plan->blocks[i]->cluster));
        }
    }
    const size_t first = plan->count > 1 ? wm_random_below(&launch->random, plan->count) : 0;
    for (size_t i = 0; i < plan->count; i += plan->cluster_size) {
        wm_cluster *cluster = plan->blocks[(first + i) % plan->count]->cluster;
        *busy |= cluster->running;
        if (cluster->running) {
            WM_TRY(wm_cluster_run(cluster));
        }
    }
    return WM_OK;
}

/* Blocks that only spin may be waiting for one that a card would have resident. */
static wm_status look_for_spins(schedule *plan) {
    wm_launch_state *launch = plan->launch;
    const bool interact = launch->kernel->blocks_interact;
    bool stuck = false;
    WM_TRY(wm_spin_look(&plan->spin, launch, plan->blocks, plan->count, &stuck));
    if (stuck && (plan->wanted == plan->most || plan->next == plan->end || !interact ||
                  !plan->spin.reads_memory)) {
        return wm_blocks_blame_spin(plan->blocks, plan->end - plan->next);
    }
    launch->was_stuck |= stuck;
    if (stuck || (interact && launch->polls > plan->count * POLLS_PER_BLOCK)) {
        plan->wanted = stuck ? plan->most : wm_min(4 * plan->wanted, plan->most);
        launch->polls = 0;
    }
    return WM_OK;
}

static wm_status run_blocks(schedule *plan) {
    wm_launch_state *launch = plan->launch;
    uint64_t reported = launch->clock;
    for (bool busy = true; busy;) {
        WM_TRY(run_round(plan, &busy));
        WM_TRY(look_for_spins(plan));
        if (launch->clock - reported >= WM_STEPS_PER_REPORT) {
            reported = launch->clock;
            WM_TRY(wm_launch_report(launch,
                                    plan->in_order ? plan->next : wm_min(plan->next, plan->cut),
                                    launch->error));
        }
    }
    learn_from_blocks(plan);
    return plan->in_order || plan->cut == plan->end ? WM_OK
                                                    : wm_crew_run(launch, plan->cut, plan->picks);
}

wm_status wm_schedule_blocks(wm_launch_state *launch, wm_emu_kernel *kernel, uint64_t first,
                             uint64_t end, const wm_emu_watch *watch) {
    schedule plan = {launch,        kernel,
                     watch,         .cluster_size = (uint32_t)wm_dim3_volume(launch->shape.cluster),
                     .next = first, .end = end,
                     .cut = end};
    plan.most = wm_min(launch->blocks_per_sm * launch->emu->card.sms, end - first);
    plan.wanted = wm_min(kernel->blocks_interact ? INTERACTING_BLOCKS : 1, plan.most);
    if (launch->shape.cooperative) {
        plan.wanted = plan.most = end;
    }
    const wm_status status = run_blocks(&plan);
    wm_relay_catch_up(launch->emu);
    learn_from_blocks(&plan);
    kernel->unwatched_steps += launch->totals.steps - launch->totals.watched_steps;
    wm_arena_free(&plan.spin.loop.arena);
    return status;
}
