/* NVML, loaded at run time. Every reading is optional, and none changes a setting. */
#ifndef WM_DEVICE_CUDA_TELEMETRY_H
#define WM_DEVICE_CUDA_TELEMETRY_H

#include "device/device.h"

typedef struct wm_monitor wm_monitor;

/* Finds the GPU by UUID, or else by PCI address. NULL if NVML is missing or does not know it; the
 * functions below then do nothing. */
wm_monitor *wm_monitor_open(const wm_device_info *gpu);
void wm_monitor_close(wm_monitor *monitor);

/* Fills in the driver, the power limit, and the state of MIG, the display and other processes. */
void wm_monitor_describe(const wm_monitor *monitor, wm_device_info *gpu);

void wm_monitor_read(const wm_monitor *monitor, wm_telemetry *telemetry);

#endif
