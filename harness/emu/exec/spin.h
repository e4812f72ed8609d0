/* Finds a launch that only waits, for something that cannot happen.
 *
 * Over one stretch of rounds it notes which operations run. From those it works out the registers
 * that decide a branch or reach memory, so that a count of tries or a back-off is left out. If over
 * a second stretch no other operation runs and none of those registers changes, nothing ever will.
 */
#ifndef WM_EMU_EXEC_SPIN_H
#define WM_EMU_EXEC_SPIN_H

#include "emu/state.h"

/* Starts as {0}. */
typedef struct {
    uint64_t next_look; /* on the emulator's clock */
    uint64_t pause;
    uint32_t rounds;   /* of this look so far */
    uint64_t *tallies; /* by operation: as the stretch began */
    bool *looping;     /* by operation */
    uint32_t loop_length;
    uint8_t
        *deciding; /* by word of the register file: the bits of a slot that starts there, or 0 */
    uint64_t state;
    bool reads_memory; /* so a block that has yet to start might end the wait */
} wm_spin_watch;

/* After a block has started: the launch has got somewhere. */
void wm_spin_reset(wm_spin_watch *watch, const wm_launch_state *launch);

/* After each round. */
wm_status wm_spin_look(wm_spin_watch *watch, wm_launch_state *launch, wm_block *const *blocks,
                       size_t count, bool *stuck);

#endif
