/* The process that starts a user's program, passes its input on and logs what it prints, so that
 * none of that waits for a launch. */
#ifndef WM_PROGRAM_KEEPER_H
#define WM_PROGRAM_KEEPER_H

#include "program/feed.h"
#include "program/program.h"

typedef struct {
    const wm_program *program;
    const wm_input_log *input; /* may be NULL */
    const char *socket;        /* its name */
    int log;
    bool echoes; /* what the program prints also goes to standard error */
} wm_keeper;

/* WM_WRONG is for a failing exit status, and WM_FAULT for a crash or endless output. */
typedef struct {
    wm_status status;
    wm_error cause;
} wm_ending;

/* The body of a wm_child; `context` is a wm_keeper. It sends the program's process id, and at last
 * a wm_ending. The program ends, with all that it has started, when the channel is closed. */
void wm_keep_program(void *context, int channel);

#endif
