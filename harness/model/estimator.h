/* Runs an emulated device's launches, whole or by a sample, and estimates each. */
#ifndef WM_MODEL_ESTIMATOR_H
#define WM_MODEL_ESTIMATOR_H

#include "emu/emu.h"
#include "model/analysis.h"
#include "model/cost.h"
#include "model/coverage.h"
#include "model/footprint.h"
#include "model/profiler.h"

/* What is kept of a kernel's launches. */
typedef struct {
    wm_launch_cost latest; /* that was watched */
    wm_shape shape;        /* of that one */
    bool estimated;
    wm_launch_cost scaled; /* room for one that was not */
    uint64_t launches;     /* of the work that is measured */
    uint64_t gap;          /* the latest of those that were not watched */
    uint64_t watched_steps;
    double debt; /* the steps that must run unwatched before the next launch is watched */
} wm_kernel_record;

/* Its owner sets the members up to `emu`. It lasts for a case, as does the arena. */
typedef struct {
    wm_arena *arena;
    const wm_card *card;
    wm_emulation emulation;
    wm_watching watching;
    uint64_t seed;
    wm_profile_listener listener;
    wm_estimate_notes *notes;
    wm_emu *emu;

    wm_analyses analyses;
    wm_map record_at; /* a kernel's address to 1 + the index of its record */
    wm_kernel_record *records;
    size_t record_count;
    const wm_kernel *kernel; /* that runs */
    wm_kernel_record *record;
    const wm_analysis *analysis; /* NULL unless it is being estimated */
    wm_profiler profiler;
    double weight; /* of a block that runs as a launch of its own; otherwise 1 */
    uint32_t launches;
    wm_map touches_of; /* a launch's hash to 1 + an index of what it was seen to use */
    wm_touches *touches;
    size_t touches_count;
    uint32_t written[WM_EMU_BUFFERS]; /* by buffer: the first launch that changed it, or 0 */

    /* Of sampling, since the work that is measured began. */
    wm_box *box; /* while its blocks may run */
    wm_l2_contents in_l2;
    wm_coverage coverage;
    uint64_t steps;
    uint64_t block_steps; /* of the latest block */
    uint64_t previous;    /* a hash of the latest launch */
    wm_map seen;          /* that and the next one's, to 1 + an index of `costs` */
    wm_launch_cost *costs;
    size_t cost_count;
} wm_estimator;

/* The emulator's callbacks. */
void wm_estimator_hear_request(wm_estimator *estimator, const wm_emu_request *request);
void wm_estimator_hear_block(wm_estimator *estimator, uint64_t steps, uint64_t longest,
                             double weight);
void wm_estimator_hear_site(wm_estimator *estimator, const wm_site *site);

/* `from` is 0 for data of the host's. */
void wm_estimator_hear_write(wm_estimator *estimator, uint64_t to, uint64_t from, uint64_t bytes);

/* Fails if it would read what a sample has left wrong. */
wm_status wm_estimator_hear_read(wm_estimator *estimator, uint64_t from, bool measured,
                                 wm_error *error);

/* Caches start empty. */
void wm_estimator_begin_work(wm_estimator *estimator);

typedef struct {
    const wm_kernel *kernel;
    wm_shape shape;
    const void *const *arguments;
} wm_launch;

uint64_t wm_launch_hash(const wm_launch *launch);

/* Only a launch that is `measured` is estimated, or when sampling run at all. The cost's sites last
 * until the next. */
wm_status wm_estimator_launch(wm_estimator *estimator, const wm_launch *launch, bool measured,
                              wm_launch_cost *cost, wm_error *error);

/* A copy in the arena, with only the sites that ran. */
wm_launch_cost wm_launch_cost_copy(wm_arena *arena, const wm_launch_cost *cost);

/* The rest is for this folder. Both fill the record's latest cost, and the profile if one has been
 * begun. sample.c runs only some blocks, and watch.c all of them. */
wm_status wm_estimator_sample(wm_estimator *estimator, const wm_launch *launch, wm_error *error);
wm_status wm_estimator_watch(wm_estimator *estimator, const wm_launch *launch, wm_error *error);

/* watch.c: whether the launch is left wholly unwatched; and then running it, for a cost in
 * proportion to the latest one's. */
bool wm_estimator_looks_away(const wm_estimator *estimator, const wm_launch *launch,
                             bool estimated);
wm_status wm_estimator_run_unwatched(wm_estimator *estimator, const wm_launch *launch,
                                     wm_error *error);

/* watch.c: ends the profile of a sample, and gives it and the cost the box's traffic. */
void wm_estimator_use_box(wm_estimator *estimator, const wm_box *box);

#endif
