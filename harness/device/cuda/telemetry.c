#include "device/cuda/telemetry.h"

#if __has_include(<nvml.h>)

#include "base/sizes.h"

#include <dlfcn.h>
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Newer headers prefer another name for the throttle reasons, which older drivers lack. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* clang-format off */
#define FUNCTIONS(X) \
    X(Init_v2) \
    X(Shutdown) \
    X(SystemGetDriverVersion) \
    X(DeviceGetHandleByUUID) \
    X(DeviceGetHandleByPciBusId_v2) \
    X(DeviceGetEnforcedPowerLimit) \
    X(DeviceGetMigMode) \
    X(DeviceGetDisplayActive) \
    X(DeviceGetComputeRunningProcesses_v3) \
    X(DeviceGetClockInfo) \
    X(DeviceGetCurrentClocksThrottleReasons)
/* clang-format on */

#define MEMBER(name) __typeof__ (&nvml##name)(name);

struct wm_monitor {
    FUNCTIONS(MEMBER)
    nvmlDevice_t device;
};

#define ASK(monitor, name, ...)                                                                    \
    ((monitor)->name != NULL && (monitor)->name(__VA_ARGS__) == NVML_SUCCESS)

wm_monitor *wm_monitor_open(const wm_device_info *gpu) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    wm_monitor *monitor = library == NULL ? NULL : calloc(1, sizeof *monitor);
    if (monitor == NULL) {
        return NULL;
    }
#define FIND(name) *(void **)&monitor->name = dlsym(library, "nvml" #name);
    FUNCTIONS(FIND)
    if (monitor->Init_v2 == NULL || monitor->Shutdown == NULL ||
        monitor->Init_v2() != NVML_SUCCESS) {
        free(monitor);
        return NULL;
    }
    /* A MIG slice has a UUID of its own; its clocks are those of the GPU at its PCI address. */
    const bool by_uuid =
        gpu->mig != WM_YES && ASK(monitor, DeviceGetHandleByUUID, gpu->uuid, &monitor->device);
    if (!by_uuid && !ASK(monitor, DeviceGetHandleByPciBusId_v2, gpu->pci, &monitor->device)) {
        wm_monitor_close(monitor);
        return NULL;
    }
    return monitor;
}

void wm_monitor_close(wm_monitor *monitor) {
    if (monitor != NULL) {
        monitor->Shutdown();
        free(monitor);
    }
}

void wm_monitor_describe(const wm_monitor *monitor, wm_device_info *gpu) {
    if (monitor == NULL) {
        return;
    }
    char version[NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE];
    unsigned int value = 0;
    unsigned int pending = 0;
    nvmlEnableState_t display = NVML_FEATURE_DISABLED;
    if (ASK(monitor, SystemGetDriverVersion, version, sizeof version)) {
        snprintf(gpu->driver, sizeof gpu->driver, "%s", version);
    }
    if (ASK(monitor, DeviceGetEnforcedPowerLimit, monitor->device, &value)) {
        gpu->power_limit = value / 1000.0;
    }
    if (gpu->mig == WM_UNKNOWN &&
        ASK(monitor, DeviceGetMigMode, monitor->device, &value, &pending)) {
        gpu->mig = value == NVML_DEVICE_MIG_ENABLE ? WM_YES : WM_NO;
    }
    if (ASK(monitor, DeviceGetDisplayActive, monitor->device, &display)) {
        gpu->display = display == NVML_FEATURE_ENABLED ? WM_YES : WM_NO;
    }
    /* With no room for a list, NVML says how long it would be. */
    value = 0;
    if (monitor->DeviceGetComputeRunningProcesses_v3 != NULL &&
        monitor->DeviceGetComputeRunningProcesses_v3(monitor->device, &value, NULL) ==
            NVML_ERROR_INSUFFICIENT_SIZE) {
        gpu->other_processes = value;
    }
}

void wm_monitor_read(const wm_monitor *monitor, wm_telemetry *telemetry) {
    /* An idle GPU and a clock that its owner has set are no throttling. */
    static const struct {
        unsigned long long bit;
        const char *name;
    } reasons[] = {
        {nvmlClocksThrottleReasonSwPowerCap, "power_cap"},
        {nvmlClocksThrottleReasonHwSlowdown, "hardware_slowdown"},
        {nvmlClocksThrottleReasonSyncBoost, "sync_boost"},
        {nvmlClocksThrottleReasonSwThermalSlowdown, "thermal"},
        {nvmlClocksThrottleReasonHwThermalSlowdown, "hardware_thermal"},
        {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, "power_brake"},
    };
    unsigned int megahertz = 0;
    unsigned long long active = 0;
    if (monitor != NULL &&
        ASK(monitor, DeviceGetClockInfo, monitor->device, NVML_CLOCK_SM, &megahertz)) {
        telemetry->sm_clock = 1e6 * megahertz;
    }
    if (monitor == NULL ||
        !ASK(monitor, DeviceGetCurrentClocksThrottleReasons, monitor->device, &active)) {
        return;
    }
    for (size_t i = 0; i < WM_COUNT(reasons); i++) {
        const size_t used = strlen(telemetry->throttle);
        if (active & reasons[i].bit) {
            snprintf(telemetry->throttle + used, sizeof telemetry->throttle - used, "%s%s",
                     used == 0 ? "" : ",", reasons[i].name);
        }
    }
}

#else /* The toolkit has no nvml.h, so there is no telemetry. */

wm_monitor *wm_monitor_open(const wm_device_info *gpu) {
    (void)gpu;
    return NULL;
}

void wm_monitor_close(wm_monitor *monitor) {
    (void)monitor;
}

void wm_monitor_describe(const wm_monitor *monitor, wm_device_info *gpu) {
    (void)monitor;
    (void)gpu;
}

void wm_monitor_read(const wm_monitor *monitor, wm_telemetry *telemetry) {
    (void)monitor;
    (void)telemetry;
}

#endif
