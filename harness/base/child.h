/* A forked process, and a channel of whole messages to it. */
#ifndef WM_BASE_CHILD_H
#define WM_BASE_CHILD_H

#include "base/file.h"

#include <sys/types.h>

/* Starts as {0}. */
typedef struct {
    pid_t pid;
    int channel;
} wm_child;

/* Runs `body` in a new process, which ends with it, and at the latest with this one. The child
 * leaves an interrupt from the terminal to its parent. */
wm_status wm_child_start(wm_child *child, void (*body)(void *context, int channel), void *context,
                         wm_error *error);

/* Closes the channel for sending, and gives the child this long to end by itself. */
void wm_child_await(const wm_child *child, double seconds);

/* Kills the child unless it has ended, and says how it ended: "signal 11 (Segmentation fault)".
 * `ending` may be NULL. Returns whether it was killed, as opposed to crashing or exiting. Does
 * nothing if there is no child. */
bool wm_child_stop(wm_child *child, wm_error *ending);

bool wm_child_is_suspended(const wm_child *child);

/* These return false when the other side has gone, or memory has run out. */
bool wm_channel_send(int channel, const void *data, size_t size);
bool wm_channel_receive(int channel, wm_arena *arena, wm_bytes *message);

/* Whether a message, or the other side's end, arrives within the time. */
bool wm_channel_wait(int channel, double seconds);

#endif
