/* A whole program's launches, which only running it can tell. */
#ifndef WM_LOCALITY_PROGRAMS_H
#define WM_LOCALITY_PROGRAMS_H

#include "device/recorder.h"
#include "program/feed.h"
#include "program/program.h"

/* Runs the program on the emulator, as the recorder's card, and repeats each launch on the
 * recorder. Fails as wm_server_run does. */
wm_status wm_record_program(wm_recorder *recorder, const wm_program *program,
                            const wm_input_log *input, wm_error *error);

#endif
