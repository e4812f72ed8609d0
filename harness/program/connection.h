/* One process of a program, from its first CUDA call on. */
#ifndef WM_PROGRAM_CONNECTION_H
#define WM_PROGRAM_CONNECTION_H

#include "base/arena.h"
#include "runtime/wire.h"

#include <sys/types.h>

/* It takes the seconds. */
#define WM_TIMEOUT_TEXT "timeout: the program hung, or needs more than %g s (--timeout)"

typedef struct {
    pid_t pid;
    int channel;
    int output;     /* its standard output */
    double allowed; /* seconds; these two are the caller's to set */
    double deadline;
    bool cut_off; /* it ended in the middle of a request */
    uint8_t unread[1 << 14];
    size_t first_unread;
    size_t unread_end;
} wm_connection;

/* False, with nothing to close, unless a process of this user's has connected. It waits until
 * wm_connection_greet. */
bool wm_connection_accept(wm_connection *connection, int listener);
void wm_connection_greet(const wm_connection *connection);
void wm_connection_close(const wm_connection *connection);

/* Its command line, with every path as seen from the folder. */
const char *wm_connection_name(const wm_connection *connection, wm_arena *arena,
                               const char *folder);

/* Waits for a request; or clears *more once the process has ended. WM_FAULT at the deadline. */
wm_status wm_connection_next(wm_connection *connection, wm_wire_request *request, bool *more,
                             wm_error *error);
wm_status wm_connection_receive(wm_connection *connection, void *data, size_t bytes,
                                wm_error *error);

/* If the process has ended, the next wait says so. */
void wm_connection_send(const wm_connection *connection, const void *data, size_t bytes);

#endif
