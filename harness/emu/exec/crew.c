#include "emu/exec/crew.h"

#include "base/parallel.h"
#include "base/sizes.h"
#include "emu/exec/cluster.h"
#include "emu/exec/progress.h"
#include "emu/fault.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    BATCH_STEPS = 1 << 15, /* that a thread takes at once, so that neighbours share its cache */
    STEP_COST = 32         /* for wm_parallel_for */
};
/* With more atomics than this, threads would only take the lock and the cache lines from each
 * other. */
#define MOST_ATOMIC_SHARE 0.005

typedef struct {
    wm_launch_state launch;
    wm_error error;
    uint64_t failed_block;
} member;

typedef struct {
    wm_crew crew;
    wm_launch_state *launch;
    wm_emu_picks picked;
    member *members;
    uint64_t batch;
    atomic_uint_least64_t next;
    atomic_uint_least64_t end; /* a failure lowers it, and earlier blocks still run */
    GMutex reporting;
} shift;

int wm_by_block(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Moves the member's steps to the launch's clock. */
static wm_status report(shift *all, wm_launch_state *own, uint64_t block) {
    g_mutex_lock(&all->reporting);
    all->launch->clock += own->clock;
    own->clock = 0;
    const wm_status status = wm_launch_report(all->launch, block, own->error);
    g_mutex_unlock(&all->reporting);
    return status;
}

static wm_status run_cluster(shift *all, wm_cluster *cluster, uint64_t index) {
    wm_launch_state *launch = cluster->blocks->launch;
    wm_cluster_start(cluster, index, WM_NOT_WATCHED, WM_NOT_WATCHED);
    while (cluster->running && index < all->end) {
        WM_TRY(wm_cluster_run(cluster));
        if (launch->clock >= WM_STEPS_PER_REPORT) {
            WM_TRY(report(all, launch, index));
        }
    }
    return WM_OK;
}

static wm_status run_batches(shift *all, member *own) {
    wm_cluster *cluster = NULL;
    WM_TRY(wm_cluster_create(&own->launch, &cluster));
    for (uint64_t first = 0; (first = atomic_fetch_add(&all->next, all->batch)) < all->end;) {
        for (uint64_t index = first; index < wm_min(first + all->batch, all->end); index++) {
            own->failed_block = index;
            if (wm_cluster_leader(&own->launch.shape, index) == index &&
                (all->picked.count == 0 || bsearch(&index, all->picked.items, all->picked.count,
                                                   sizeof(wm_emu_pick), wm_by_block) == NULL)) {
                WM_TRY(run_cluster(all, cluster, index));
            }
        }
    }
    return WM_OK;
}

/* A loop that stays on one thread gets all the members, and uses the first. */
static void work(void *context, uint64_t begin, uint64_t end) {
    (void)end;
    shift *all = context;
    member *own = &all->members[begin];
    own->launch.failure = run_batches(all, own);
    g_mutex_lock(&all->reporting);
    all->launch->clock += own->launch.clock;
    if (own->launch.failure != WM_OK && own->failed_block < all->end) {
        all->end = own->failed_block;
        all->launch->failure = own->launch.failure;
        *all->launch->error = own->error;
    }
    g_mutex_unlock(&all->reporting);
}

/* In the order of their blocks, and only as far as one thread would have come. */
static void pass_notes_on(const shift *all, uint32_t count) {
    wm_launch_state *launch = all->launch;
    size_t *passed = wm_arena_claim(&launch->arena, count, sizeof *passed);
    for (;;) {
        const wm_note *note = NULL;
        uint32_t owner = 0;
        for (uint32_t i = 0; i < count; i++) {
            const wm_launch_state *own = &all->members[i].launch;
            if (passed[i] < own->note_count &&
                (note == NULL || own->notes[passed[i]].block < note->block)) {
                note = &own->notes[passed[i]];
                owner = i;
            }
        }
        if (note == NULL || note->block > all->end) {
            return;
        }
        passed[owner]++;
        if (note->finding.kernel == NULL
                ? launch->totals.printed_bytes < WM_MOST_PRINTED_BYTES
                : (*wm_map_insert_number(&launch->reported, &launch->arena, note->key))++ == 0) {
            wm_pass_on(launch, *note);
        }
    }
}

wm_status wm_crew_run(wm_launch_state *launch, uint64_t first, wm_emu_picks picked) {
    const wm_emu_kernel *kernel = launch->kernel;
    const uint64_t total = wm_dim3_volume(launch->shape.grid);
    const uint64_t steps = (uint64_t)kernel->steps_per_block + 1;
    const uint32_t count = kernel->atomic_share > MOST_ATOMIC_SHARE
                               ? 1
                               : (uint32_t)wm_min(wm_parallel_cpus(), total - first);
    shift all = {.launch = launch,
                 .picked = picked,
                 .batch = BATCH_STEPS / steps + 1,
                 .next = first,
                 .end = total};
    if (count == 0) {
        return WM_OK;
    }
    all.members = wm_arena_claim(&launch->arena, count, sizeof(member));
    for (member *own = all.members; own < all.members + count; own++) {
        own->launch = (wm_launch_state){.emu = launch->emu,
                                        .kernel = kernel,
                                        .shape = launch->shape,
                                        .threads = launch->threads,
                                        .warp_count = launch->warp_count,
                                        .shared_bytes = launch->shared_bytes,
                                        .params = launch->params,
                                        .terms = launch->terms,
                                        .crew = &all.crew,
                                        .error = &own->error};
    }
    wm_parallel_for(count, wm_size_product(total - first, steps * STEP_COST) / count, work, &all);
    pass_notes_on(&all, count);
    for (member *own = all.members; own < all.members + count; own++) {
        own->launch.totals.printed_bytes = 0;
        wm_emu_totals_add(&launch->totals, &own->launch.totals);
        wm_arena_free(&own->launch.arena);
    }
    return launch->failure;
}
