/* A program's launches on a GPU. The first of each kernel and shape is timed, again and again from
 * the state that it found, while the program waits. */
#ifndef WM_RUN_CASE_REPLAY_H
#define WM_RUN_CASE_REPLAY_H

#include "base/map.h"
#include "program/server.h"
#include "run/case/session.h"

/* The caller sets the first three, and leaves the rest zero. */
typedef struct {
    wm_session *session;
    wm_row *row;
    wm_server *server;
    wm_map places; /* a kernel and shape, to 1 + the index of its times */
    struct wm_replay *times;
    size_t count;
    bool imprecise; /* sampling stopped early for some */
} wm_replays;

/* Makes the launch and waits for it. Adds its time to each of WM_LEAST_ROUNDS `rounds`. */
wm_status wm_replays_launch(wm_replays *replays, const wm_program_launch *launch, double *rounds);

#endif
