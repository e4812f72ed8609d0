/* warpmark's standard input, as every run of a program gets it. A pipe is only peeked at, and loses
 * its bytes once a program has read them, so one that is never read stays whole and may stay open.
 * Those bytes are logged, for the programs that come later or run beside it. */
#ifndef WM_PROGRAM_FEED_H
#define WM_PROGRAM_FEED_H

#include "base/error.h"

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int file;
} wm_input_log;

/* With `path` NULL the log has no name, and serves this process and those that it forks. */
wm_status wm_input_log_open(const char *path, wm_input_log *log, wm_error *error);
void wm_input_log_close(const wm_input_log *log);

/* Each descriptor is -1 when it is closed. */
typedef struct {
    const wm_input_log *log;
    int reading; /* for the program's standard input */
    int writing;
    uint64_t given;
    bool starved; /* it has had all that there is so far */
} wm_feed;

/* A terminal, or a NULL log, gives empty input. Close the feed even if this returns false. */
bool wm_feed_open(wm_feed *feed, const wm_input_log *log);
void wm_feed_close(wm_feed *feed);

/* What to wait for before the next step, which never blocks. */
struct pollfd wm_feed_wish(const wm_feed *feed);
wm_status wm_feed_step(wm_feed *feed, wm_error *error);

#endif
