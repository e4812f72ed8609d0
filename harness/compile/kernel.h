/* An image that a device has loaded, and one kernel of it. */
#ifndef WM_COMPILE_KERNEL_H
#define WM_COMPILE_KERNEL_H

#include "card/occupancy.h"
#include "compile/assemble.h"
#include "compile/image.h"
#include "ptx/analysis/reach.h"

typedef struct {
    const wm_image *image;
    wm_assembly assembly; /* of its PTX, for the device's card */
    wm_ptx_module ptx;
    void *handle; /* the device's own */
} wm_module;

typedef struct {
    const wm_module *module;
    const wm_ptx_function *function;
    wm_ptx_reach reach;
    wm_resources resources; /* registers and spills */
    void *handle;           /* the device's own */
    uint32_t opted_shared_bytes;
    uint32_t opted_carveout;
} wm_kernel;

#endif
