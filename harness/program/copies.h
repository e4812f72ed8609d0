/* A program's outputs: what it copies back from the device.
 *
 * Each allocation has one copy for each kernel after which it was read. What a later read after the
 * same kernel overwrites goes to the end of a second output, so every turn of a loop is there. */
#ifndef WM_PROGRAM_COPIES_H
#define WM_PROGRAM_COPIES_H

#include "program/program.h"
#include "workload/workload.h"

/* Device memory that a program has allocated, or a module's variable. */
typedef struct {
    wm_address address;
    uint64_t bytes;
    uint64_t serial;    /* from 1 */
    bool hosted;        /* the host has a mirror of it */
    bool mirrored;      /* only its changes are read, so it has one copy */
    bool to_free;       /* by the program: it is no variable, nor a copy of the host's memory */
    const char *kernel; /* the last that was given it, or NULL */
    wm_element type;    /* as kernels' signatures say; WM_ELEMENT_COUNT if none does */
    wm_element reals;   /* the widest that those kernels compute, or WM_U8 */
} wm_allocation;

/* Starts as {0}. */
typedef struct {
    struct wm_copy *items;
    size_t count;
    uint64_t bytes;
    uint64_t reads;
    bool overflowed; /* some were past the limits, and are not here */
} wm_copies;

/* Notes a read of `bytes` at `offset`, after `kernel`. The arena holds it all. */
wm_status wm_copies_note(wm_copies *copies, wm_arena *arena, const wm_allocation *memory,
                         const char *kernel, uint64_t offset, const void *data, uint64_t bytes,
                         wm_error *error);

void wm_copies_free(const wm_copies *copies);

/* A later allocation of the same size may then take its copies' place. */
void wm_copies_release(wm_copies *copies, const wm_allocation *memory);

/* An output, with its content as `expected`. Its name says its type and size, and which of those it
 * is, so that it has the same in a variant with other kernels. */
typedef struct {
    wm_buffer buffer;
    const char *kernel;
    wm_element reals;
} wm_program_output;

void wm_copies_list(const wm_copies *copies, wm_arena *arena, const wm_program_checks *checks,
                    wm_program_output **outputs, size_t *count);

#endif
