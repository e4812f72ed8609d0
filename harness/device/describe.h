/* Devices and the host as a result file describes them. */
#ifndef WM_DEVICE_DESCRIBE_H
#define WM_DEVICE_DESCRIBE_H

#include "base/json.h"
#include "device/info.h"

/* These return a new reference, or NULL when memory runs out. */
json_t *wm_host_to_json(void);
json_t *wm_devices_to_json(const wm_device_info *devices, size_t count);

#endif
