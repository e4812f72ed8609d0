/* A program that runs on the emulator only so that its launches can be looked at. */
#ifndef WM_PROGRAM_OBSERVED_H
#define WM_PROGRAM_OBSERVED_H

#include "program/feed.h"
#include "program/server.h"

/* The caller sets the server's `program`, `launch` and `context`; the rest is that of each process
 * in turn. The statuses are those of wm_server_run and wm_guest_judge. `input` may be NULL. */
wm_status wm_observe_program(wm_server *server, const wm_card *card, uint64_t seed,
                             const wm_input_log *input, wm_error *error);

#endif
