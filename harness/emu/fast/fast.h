/* The fast way: a kernel translated to host code. docs/internals.md gives the method.
 *
 * Translated code stands in for the interpreter's loop, and for nothing else. Warps take the same
 * turns, and lanes part and meet at the same places, so the outputs are the same bit for bit. What
 * it does not do itself, it leaves to the interpreter's handlers. */
#ifndef WM_EMU_FAST_FAST_H
#define WM_EMU_FAST_FAST_H

#include "emu/state.h"

/* Before about so many unwatched steps: translates the kernel if that pays, and then sets the
 * launch's `terms`. With no compiler, the interpreter runs them. */
wm_status wm_fast_prepare(wm_launch_state *launch, wm_emu_kernel *kernel, double steps);

/* Runs the chosen path of a `translated` warp, and adds to *steps. With WM_CONTROL_NEXT, the
 * interpreter must take that path up to *meeting. */
wm_control wm_native_run(wm_warp *warp, uint32_t *meeting, uint32_t *steps);

void wm_translations_free(wm_emu *emu);

#endif
