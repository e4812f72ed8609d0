/* Runs a program, and does on a device what its CUDA calls ask for. */
#ifndef WM_PROGRAM_SERVER_H
#define WM_PROGRAM_SERVER_H

#include "program/copies.h"
#include "program/guest.h"

typedef struct {
    wm_kernel *kernel;
    const char *name;    /* for people; a template's instances may share one */
    wm_element *targets; /* what each parameter points at; WM_ELEMENT_COUNT if that is unknown */
} wm_program_kernel;

typedef struct {
    const wm_program_kernel *kernel;
    wm_shape shape;
    const wm_arg *arguments;
    size_t argument_count;
} wm_program_launch;

/* The caller sets the first part, and leaves the rest zero. */
typedef struct {
    const wm_program *program;
    wm_device *device; /* with a case begun */
    double seconds;    /* that it may take */
    double early;      /* it is ended so much sooner than that */
    const wm_input_log *input;
    /* Makes the launch on the device. */
    wm_status (*launch)(void *context, const wm_program_launch *launch, wm_error *error);
    void *context;

    wm_arena arena; /* holds all that follows */
    wm_guest guest;
    wm_allocation *memory; /* live, the oldest first */
    size_t memory_count;
    size_t memory_room;
    uint64_t serials;
    uint64_t bytes; /* of all of it */
    uint64_t most_bytes;
    wm_image **images;
    size_t image_count;
    wm_program_kernel *kernels;
    size_t kernel_count;
    const char *last_kernel; /* NULL before the first launch */
    uint8_t *piece;          /* of a transfer */
    wm_copies copies;
    uint64_t input_hash; /* of what it sent before it heard anything from a kernel */
    wm_findings
        findings; /* with no lines; among them, refused launches that it has not asked about */
    wm_findings warnings;
    const char *refusal; /* of the first launch that was refused, or NULL */
    bool lost_work;      /* a launch was refused whose grid was not empty */
} wm_server;

static inline wm_status wm_program_launch_on(wm_device *device, const wm_program_launch *launch,
                                             wm_error *error) {
    return wm_device_launch(device, launch->kernel->kernel, &launch->shape, launch->arguments,
                            launch->argument_count, error);
}

/* Ends the device's case, and begins one that suits a program. */
wm_status wm_server_begin_case(wm_device *device, wm_case_settings settings, wm_error *error);

/* Returns when the program has ended, or must. The statuses are those of wm_guest_next, of its fail
 * pattern, of a kernel that faults, and WM_SKIPPED for what cannot run here. Free the server
 * whatever the status. */
wm_status wm_server_run(wm_server *server, wm_error *error);
void wm_server_free(wm_server *server);

/* The allocation that holds an address, or ends at it; NULL if there is none. */
wm_allocation *wm_server_memory_at(const wm_server *server, wm_address address);

/* Copies all that kernels can write into spare memory on the device, or back from there. */
wm_status wm_server_snapshot(wm_server *server, bool back, wm_error *error);

#endif
