/* A user's program while it runs: its process, its socket, and what it prints. */
#ifndef WM_PROGRAM_GUEST_H
#define WM_PROGRAM_GUEST_H

#include "program/feed.h"
#include "program/program.h"
#include "runtime/wire.h"

#include <sys/types.h>

/* It takes the seconds. */
#define WM_TIMEOUT_TEXT "timeout: the program hung, or needs more than %g s (--timeout)"

typedef struct {
    pid_t pid;
    int channel; /* each of these is -1 once it is closed */
    int printing;
    int log;
    int own_output; /* this process's standard output, while the log takes its place */
    double allowed; /* seconds */
    double deadline;
    wm_feed input;
} wm_guest;

/* One that has not started, and may be closed. */
static inline wm_guest wm_guest_none(void) {
    return (wm_guest){0, -1, -1, -1, -1, .input = {.reading = -1, .writing = -1}};
}

/* Until wm_guest_close, which is due whatever the status, this process's standard output goes to
 * the log too, and with it what kernels print. `input` may be NULL. */
wm_status wm_guest_start(wm_guest *guest, const wm_program *program, const wm_input_log *input,
                         double seconds, wm_error *error);
void wm_guest_close(wm_guest *guest);

/* Waits for a request; or clears *more once the program has ended. WM_WRONG is for a failing exit
 * status, and WM_FAULT for a crash, a hang or endless output. */
wm_status wm_guest_next(wm_guest *guest, wm_wire_request *request, bool *more, wm_error *error);
wm_status wm_guest_receive(wm_guest *guest, void *data, size_t bytes, wm_error *error);
/* If the program has ended, the next wait says so. */
void wm_guest_send(const wm_guest *guest, const void *data, size_t bytes);

/* The log's size; and forgetting what came after such a size. */
uint64_t wm_guest_logged(const wm_guest *guest);
void wm_guest_unlog(const wm_guest *guest, uint64_t size);

/* The log's last lines, up to so many bytes. */
wm_status wm_guest_printed(wm_guest *guest, wm_arena *arena, uint64_t most, wm_bytes *text,
                           wm_error *error);

#endif
