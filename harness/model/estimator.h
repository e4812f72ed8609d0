/* Runs an emulated device's launches, whole or by a sample, and estimates each. */
#ifndef WM_MODEL_ESTIMATOR_H
#define WM_MODEL_ESTIMATOR_H

#include "emu/emu.h"
#include "model/analysis.h"
#include "model/cost.h"
#include "model/footprint.h"
#include "model/profiler.h"

/* Its owner sets the members up to `emu`. It lasts for a case, as does the arena. */
typedef struct {
    wm_arena *arena;
    const wm_card *card;
    wm_emulation emulation;
    uint64_t seed;
    wm_estimate_notes *notes;
    wm_emu *emu;
    wm_analyses analyses;
    const wm_kernel *kernel;     /* that runs */
    const wm_analysis *analysis; /* NULL unless it is being estimated */
    wm_profiler profiler;
    uint32_t launches;
    uint32_t written[WM_EMU_BUFFERS]; /* by buffer: the first launch that changed it, or 0 */

    /* Of sampling, since the work that is measured began. */
    wm_box *box; /* while its blocks run */
    wm_l2_contents in_l2;
    uint64_t steps;
    uint64_t block_steps; /* of the latest block */
    uint64_t previous;    /* a hash of the latest launch */
    wm_map seen;          /* that and the next one's, to 1 + an index of `costs` */
    wm_cost *costs;
    size_t cost_count;
} wm_estimator;

/* The emulator's callbacks. */
void wm_estimator_hear_request(wm_estimator *estimator, const wm_emu_request *request);
void wm_estimator_hear_block(wm_estimator *estimator, uint64_t steps, uint64_t longest);
void wm_estimator_hear_site(wm_estimator *estimator, const wm_site *site);

/* `from` is 0 for data of the host's. */
void wm_estimator_hear_write(wm_estimator *estimator, uint64_t to, uint64_t from, uint64_t bytes);
/* Fails if it would read what a sample has left wrong. */
wm_status wm_estimator_hear_read(wm_estimator *estimator, uint64_t from, bool measured,
                                 wm_error *error);

/* Caches start empty. */
void wm_estimator_begin_work(wm_estimator *estimator);

/* Only a launch that is `measured` is estimated, or when sampling run at all. */
wm_status wm_estimator_launch(wm_estimator *estimator, const wm_kernel *kernel,
                              const wm_shape *shape, const void *const *arguments, bool measured,
                              wm_cost *cost, wm_error *error);

/* sample.c: fills the profile that has been begun. */
wm_status wm_estimator_sample(wm_estimator *estimator, const void *const *arguments,
                              wm_error *error);

#endif
