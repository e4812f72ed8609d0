/* Finds a launch that only waits, for something that cannot happen.
 *
 * When no block has started for a while, warps are watched over two stretches of rounds. Then
 * invariance.c and cycle.c decide whether a lane could ever leave its loop. One warp is tried
 * first, so a launch that is just long costs little. */
#ifndef WM_EMU_OBSERVE_SPIN_H
#define WM_EMU_OBSERVE_SPIN_H

#include "emu/observe/invariance.h"

/* Starts as {0}. Its owner frees `loop.arena`. */
typedef struct {
    uint64_t next_look; /* on the emulator's clock */
    uint64_t pause;
    uint64_t stretch; /* the steps of each warp */
    uint64_t rounds;  /* of this stretch so far */
    uint64_t *goals;  /* by watched warp: its steps when this stretch may end */
    bool whole;       /* all warps are watched */
    bool was_stuck;   /* at the latest look, so the next is at all warps again */
    wm_watched_loop loop;
    bool reads_memory; /* so a block that has yet to start might end the wait */
} wm_spin_watch;

/* After a block has started: the launch has got somewhere. */
void wm_spin_reset(wm_spin_watch *watch, wm_launch_state *launch);

/* After each round. */
wm_status wm_spin_look(wm_spin_watch *watch, wm_launch_state *launch, wm_block *const *blocks,
                       size_t count, bool *stuck);

#endif
