/* Does on a device what one process's CUDA calls ask for. */
#ifndef WM_PROGRAM_SERVER_H
#define WM_PROGRAM_SERVER_H

#include "base/map.h"
#include "model/estimate.h"
#include "program/connection.h"
#include "program/copies.h"

#include <glib.h>

typedef struct {
    wm_kernel *kernel;
    const char *name;    /* for people; a template's instances may share one */
    wm_element *targets; /* what each parameter points at; WM_ELEMENT_COUNT if that is unknown */
    wm_element reals;    /* the widest that it computes, or WM_U8 */
} wm_program_kernel;

typedef struct {
    const wm_program_kernel *kernel;
    wm_shape shape;
    const wm_arg *arguments;
    size_t argument_count;
} wm_program_launch;

/* A library's routine, in place of a launch. */
typedef struct {
    const char *name;
    uint64_t shape_hash;
    wm_prediction roofline;
    wm_status (*run)(void *context, wm_error *error);
    void *context;
} wm_library_call;

/* The piece of a stream's work that is being carried out. */
typedef struct {
    wm_wire_turn given;
    const char *kernel; /* or the library's routine; otherwise NULL */
    bool launched;
    wm_touches touches; /* unless it has: the device knows a launch's */
    size_t room;
    wm_move move;
    uint64_t moved; /* bytes */
} wm_turn;

typedef struct {
    GQueue pending;
    uint64_t bytes;
} wm_chain;

/* Copies, fills and waits. */
typedef struct {
    uint64_t copies;
    uint64_t bytes;
    uint64_t waits;
    double seconds; /* estimated */
} wm_transfers;

/* The caller sets the first part, and leaves the rest zero. */
typedef struct {
    const wm_program *program;
    wm_device *device; /* with a case begun */
    wm_connection *connection;
    /* These do the work on the device. */
    wm_status (*launch)(void *context, const wm_program_launch *launch, wm_error *error);
    wm_status (*call)(void *context, const wm_library_call *call, wm_error *error);
    void *context;

    wm_arena arena; /* holds what follows */
    GTree *memory;  /* each live wm_allocation, by its address */
    uint64_t serials;
    uint64_t bytes; /* of all of it */
    uint64_t most_bytes;
    const char *origin; /* the file of the module that comes next */
    const char *binary; /* and that of the first */
    bool lacks_lines;
    wm_image **images;
    size_t image_count;
    wm_program_kernel *kernels;
    size_t kernel_count;
    const char *last_kernel; /* NULL before the first launch */
    uint8_t *piece;          /* of a transfer */
    wm_copies copies;
    wm_transfers traffic;
    wm_turn turn;
    wm_chain chains[WM_WIRE_CHAINS];
    wm_map reported;       /* races */
    wm_emu_finding *races; /* those that have a line */
    size_t race_count;
    struct wm_blas *blas;
    uint64_t input_hash; /* of what it sent before it heard anything from a kernel */
    wm_findings
        findings; /* with no lines; among them, refused launches that it has not asked about */
    wm_findings warnings;
    const char *refusal; /* of the first launch that was refused, or NULL */
    bool lost_work;      /* a launch was refused whose grid was not empty */
    bool unusable;       /* it is skipped for how it was built */
    bool exited;         /* as a program should, with this status */
    uint8_t exit_status;
} wm_server;

static inline wm_status wm_program_launch_on(wm_device *device, const wm_program_launch *launch,
                                             wm_error *error) {
    return wm_device_launch(device, launch->kernel->kernel, &launch->shape, launch->arguments,
                            launch->argument_count, error);
}

/* Ends the device's case, and begins one that suits a program. */
wm_status wm_server_begin_case(wm_device *device, wm_case_settings settings, wm_error *error);

/* Returns when the process has ended, or has been ended: with WM_FAULT for a kernel that faults or
 * at the deadline, and WM_SKIPPED for what cannot run here. Free the server whatever the status. */
wm_status wm_server_run(wm_server *server, wm_error *error);
void wm_server_free(wm_server *server);

/* The allocation that holds an address, or ends at it; NULL if there is none. */
wm_allocation *wm_server_memory_at(const wm_server *server, wm_address address);

#endif
