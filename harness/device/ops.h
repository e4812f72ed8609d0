/* What each kind of device implements. Only this folder includes it. */
#ifndef WM_DEVICE_OPS_H
#define WM_DEVICE_OPS_H

#include "device/device.h"

/* An operation that a device lacks is NULL, unless it is marked required. */
typedef struct wm_device_ops {
    wm_status (*begin_case)(wm_device *device, wm_error *error);
    void (*end_case)(wm_device *device);
    void (*close)(wm_device *device); /* required; frees the device */
    wm_status (*free_bytes)(wm_device *device, uint64_t *bytes, wm_error *error);
    wm_status (*allocate)(wm_device *device, const char *name, uint64_t bytes, wm_address *address,
                          wm_error *error);
    wm_status (*borrow)(wm_device *device, const char *name, void *memory, uint64_t bytes,
                        wm_address *address, wm_error *error);
    wm_status (*release)(wm_device *device, wm_address address, wm_error *error);
    wm_status (*write)(wm_device *device, wm_address to, const void *from, uint64_t bytes,
                       wm_error *error);
    wm_status (*read)(wm_device *device, void *to, wm_address from, uint64_t bytes,
                      wm_error *error);
    wm_status (*copy)(wm_device *device, wm_address to, wm_address from, uint64_t bytes,
                      wm_error *error);
    wm_status (*fill)(wm_device *device, wm_address to, uint8_t value, uint64_t bytes,
                      wm_error *error);
    wm_status (*load)(wm_device *device, wm_module *module, wm_error *error);
    wm_status (*find_kernel)(wm_device *device, wm_kernel *kernel, wm_error *error);
    wm_status (*find_variable)(wm_device *device, const wm_module *module, const char *name,
                               wm_address *address, wm_error *error);
    wm_status (*launch)(wm_device *device, wm_kernel *kernel, const wm_shape *shape,
                        const void *const *arguments, wm_error *error);
    wm_status (*make_tensor_map)(wm_device *device, const wm_tensor *tensor, wm_tensor_map *map,
                                 wm_error *error);
    wm_status (*reserve)(wm_device *device, wm_room room, uint64_t bytes, wm_error *error);
    wm_status (*add_texture)(wm_device *device, const wm_texture *texture, uint64_t *handle,
                             wm_error *error);
    wm_status (*refresh_texture)(wm_device *device, uint64_t handle, wm_error *error);
    wm_status (*remove_texture)(wm_device *device, uint64_t handle, wm_error *error);
    wm_status (*measure)(wm_device *device, const wm_work *work, wm_sample *sample,
                         wm_error *error);
    wm_status (*enter_phase)(wm_device *device, uint32_t phase, wm_error *error);

    wm_status (*time_copy)(wm_device *device, uint64_t bytes, wm_measure_mode mode,
                           double *bandwidth, wm_error *error);
    void (*telemetry)(wm_device *device, wm_telemetry *telemetry);
    void *(*native_stream)(wm_device *device);
    wm_emu *(*emulator)(wm_device *device);
} wm_device_ops;

wm_status wm_cuda_device_open(const wm_device_info *info, wm_device **device, wm_error *error);
wm_status wm_emu_device_open(const wm_device_info *info, wm_device **device, wm_error *error);
wm_status wm_host_device_open(const wm_device_info *info, wm_device **device, wm_error *error);

#endif
