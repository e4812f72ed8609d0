/* A user's program while it runs: the processes that connect, how it ends, and what it prints. */
#ifndef WM_PROGRAM_GUEST_H
#define WM_PROGRAM_GUEST_H

#include "base/child.h"
#include "program/connection.h"
#include "program/keeper.h"

typedef struct {
    wm_child keeper; /* none once the program has ended */
    pid_t pid;       /* of its first process */
    int listener;
    int log;
    wm_ending ending;
} wm_guest;

/* Close it whatever the status. `input` may be NULL. */
wm_status wm_guest_start(wm_guest *guest, const wm_program *program, const wm_input_log *input,
                         bool echoes, wm_error *error);
void wm_guest_close(wm_guest *guest);

/* Waits for a process to connect, and returns whether one has. It returns sooner when the program
 * ends, at the deadline, after a second, or when one of the `others` can be read, which their
 * revents then say. */
bool wm_guest_await(wm_guest *guest, double deadline, struct pollfd *others, size_t count,
                    wm_connection *connection);

static inline bool wm_guest_has_ended(const wm_guest *guest) {
    return guest->keeper.pid == 0;
}

/* Ends the program, unless it has ended. Its `ending` is then known. */
void wm_guest_stop(wm_guest *guest);

/* How one that has been stopped has ended; or WM_WRONG if it has printed its fail pattern. */
wm_status wm_guest_judge(const wm_guest *guest, const wm_program *program, wm_error *error);

/* The last lines, up to so many bytes, of one that has been stopped. */
wm_status wm_guest_printed(const wm_guest *guest, wm_arena *arena, uint64_t most, wm_bytes *text,
                           wm_error *error);

#endif
