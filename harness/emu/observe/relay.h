/* Passes global requests on to the cache model and to the emulator's caller. Neither can stop a
 * launch, so they follow it on a second thread. */
#ifndef WM_EMU_OBSERVE_RELAY_H
#define WM_EMU_OBSERVE_RELAY_H

#include "emu/state.h"

void wm_relay_end_block(const wm_block *block, uint64_t steps, uint64_t longest);

/* Returns once they have heard of everything. */
void wm_relay_catch_up(const wm_emu *emu);

#endif
