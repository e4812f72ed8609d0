/* Launches and fills that would change nothing are not run again.
 *
 * Once a launch has come twice, the digests of the buffers that it uses are noted before and after
 * it. When it later finds the same, its outcome is known, so it is only put off; a fill of a whole
 * buffer is treated alike. When the buffers would be back as they are, all that was put off is
 * dropped. Anything else that needs their content has it run first. */
#ifndef WM_DEVICE_REPEATS_H
#define WM_DEVICE_REPEATS_H

#include "model/estimator.h"

/* Starts as {0}, with its estimator. */
typedef struct {
    wm_estimator *estimator;
    wm_arena arena;
    wm_map known_at; /* a launch's or fill's hash, to 1 + the index of its entry */
    struct wm_repeat *known;
    size_t known_count;
    size_t *pending; /* indices of those */
    size_t pending_count;
    size_t pending_room;
    uint64_t promised[WM_EMU_BUFFERS]; /* the digest after those; 0 where it is the present one */
    uint32_t promise_count;
    uint64_t round; /* counts the times that nothing was left pending */
} wm_repeats;

/* As wm_estimator_launch. */
wm_status wm_repeats_launch(wm_repeats *repeats, const wm_launch *launch, wm_launch_cost *cost,
                            wm_error *error);

/* Of a range that lies in one buffer. */
wm_status wm_repeats_fill(wm_repeats *repeats, uint64_t address, uint8_t value, uint64_t bytes,
                          wm_error *error);

/* Runs all that has been put off. */
wm_status wm_repeats_catch_up(wm_repeats *repeats, wm_error *error);

/* After catching up, when a buffer or a texture has come or gone; and at the end. */
void wm_repeats_forget(wm_repeats *repeats);

#endif
