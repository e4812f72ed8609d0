/* Calls a host function of a user's source, in a process of its own. */
#ifndef WM_PROGRAM_CALL_H
#define WM_PROGRAM_CALL_H

#include "program/program.h"
#include "runtime/wire.h"

typedef struct {
    uint64_t bytes;
    const void *before; /* NULL for zeros */
    void *after;        /* NULL if it is not wanted */
} wm_call_buffer;

typedef struct {
    const wm_program *program; /* whose code has handed the function to wm_rt_serve_call */
    const wm_call_buffer *buffers;
    size_t buffer_count;
    const wm_wire_argument *arguments;
    size_t argument_count;
} wm_call;

/* WM_FAULT if it crashes, exits, or calls CUDA or a function that is not linked. */
wm_status wm_call_make(const wm_call *call, wm_error *error);

#endif
