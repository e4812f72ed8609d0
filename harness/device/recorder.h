/* A device that runs nothing and has no memory: it hands out addresses and notes launches. */
#ifndef WM_DEVICE_RECORDER_H
#define WM_DEVICE_RECORDER_H

#include "device/device.h"

enum {
    WM_RECORDER_SHIFT = 44, /* allocation n starts at (n + 1) << WM_RECORDER_SHIFT */
    WM_RECORDER_LAUNCHES =
        64 /* different ones; a later one counts as a repeat of its kernel's last */
};

typedef struct {
    const wm_kernel *kernel;
    wm_shape shape;
    uint8_t **arguments; /* each parameter's bytes */
    uint64_t hash;
    uint64_t repeats;
} wm_recorded_launch;

/* A module's handle is the address of each of its variables in global or constant memory. A tensor
 * map holds its wm_tensor. A read fails, with WM_SKIPPED. */
typedef struct {
    wm_device device;
    const char **names; /* of the allocations */
    size_t name_count;
    wm_recorded_launch *launches;
    size_t launch_count;
    bool merged;    /* there were too many different launches */
    bool read_back; /* a read has failed */
} wm_recorder;

/* The caller closes it with wm_device_close. */
wm_status wm_recorder_open(const wm_device_info *info, wm_recorder **recorder, wm_error *error);

void wm_recorder_forget_launches(wm_recorder *recorder);

/* The name of the allocation that an address lies in, or NULL. */
const char *wm_recorder_name(const wm_recorder *recorder, uint64_t address);

/* Copies a part of the argument for the parameter `variable`; false if there is no such part. */
bool wm_recorded_argument(const wm_recorded_launch *launch, uint64_t variable, uint64_t offset,
                          void *to, uint64_t bytes);

#endif
