/* How each kind of device is opened. */
#ifndef WM_DEVICE_KINDS_H
#define WM_DEVICE_KINDS_H

#include "device/device.h"

wm_status wm_cuda_device_open(const wm_device_info *info, wm_device **device, wm_error *error);
wm_status wm_emu_device_open(const wm_device_info *info, wm_device **device, wm_error *error);
wm_status wm_host_device_open(const wm_device_info *info, wm_device **device, wm_error *error);

#endif
