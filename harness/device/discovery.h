/* Finding devices, without loading CUDA into the calling process. */
#ifndef WM_DEVICE_DISCOVERY_H
#define WM_DEVICE_DISCOVERY_H

#include "base/arena.h"
#include "device/info.h"

enum {
    WM_MOST_GPUS = 64
};

typedef struct {
    wm_device_info items[WM_MOST_GPUS];
    size_t count;
    wm_error why_none; /* when the count is 0 */
    bool failed;       /* there is a driver, and it gave an error */
} wm_gpus;

/* Asks the driver from a child process. Having no GPU is no failure. */
wm_status wm_discover_gpus(wm_gpus *gpus, wm_error *error);

typedef struct {
    wm_device_info *items;
    size_t count;
    const char *notice; /* why the default is not a GPU, or NULL */
} wm_device_list;

/* The devices that a list such as "cuda:0,emu:t4" names; NULL is the default. WM_BAD_INPUT for a
 * name that means nothing, and WM_ENVIRONMENT for a GPU that is not there. */
wm_status wm_select_devices(wm_arena *arena, const char *names, wm_device_list *list,
                            wm_error *error);

#endif
