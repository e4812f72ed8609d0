/* A stand-in for libnvidia-ml.so.1. Each card has readings of its own, so that a mix-up shows. */
#include "tests/standin/settings.h"

#if __has_include(<nvml.h>)

#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

struct nvmlDevice_st {
    int card;
};

static struct nvmlDevice_st devices[STANDIN_CARDS] = {{0}, {1}};
static int initialised;
static uint64_t failing_calls;

static nvmlReturn_t outcome(const char *call) {
    return standin_fails(call, &failing_calls) ? NVML_ERROR_NOT_SUPPORTED
           : initialised > 0                   ? NVML_SUCCESS
                                               : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlInit_v2(void) {
    initialised++;
    return outcome(__func__);
}

nvmlReturn_t nvmlShutdown(void) {
    const nvmlReturn_t result = outcome(__func__);
    initialised--;
    return result;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned int length) {
    snprintf(version, length, "stand-in");
    return outcome(__func__);
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    *device = &devices[strcmp(uuid, "GPU-bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb") == 0];
    return *device == &devices[1] || strcmp(uuid, "GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa") == 0
               ? outcome(__func__)
               : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId, nvmlDevice_t *device) {
    *device = &devices[strcasecmp(pciBusId, standin_pci(1).text) == 0];
    return strcasecmp(pciBusId, standin_pci((*device)->card).text) == 0 ? outcome(__func__)
                                                                        : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned int *limit) {
    *limit = device->card == 0 ? 70000 : 700000;
    return outcome(__func__);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned int *currentMode,
                                  unsigned int *pendingMode) {
    *currentMode = *pendingMode = standin_setting("mig").given;
    return device->card == 0 ? NVML_ERROR_NOT_SUPPORTED : outcome(__func__);
}

nvmlReturn_t nvmlDeviceGetDisplayActive(nvmlDevice_t device, nvmlEnableState_t *isActive) {
    *isActive = device->card == 0 && standin_setting("display").given ? NVML_FEATURE_ENABLED
                                                                      : NVML_FEATURE_DISABLED;
    return outcome(__func__);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned int *infoCount,
                                                     nvmlProcessInfo_t *infos) {
    *infoCount = device->card == 0 && standin_setting("processes").given ? 2 : 0;
    return *infoCount > 0 && infos == NULL ? NVML_ERROR_INSUFFICIENT_SIZE : outcome(__func__);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type,
                                    unsigned int *clock) {
    *clock = type != NVML_CLOCK_SM               ? 0
             : standin_setting("throttle").given ? 600
             : device->card == 0                 ? 1100
                                                 : 1400;
    return outcome(__func__);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons) {
    (void)device;
    *clocksThrottleReasons = standin_setting("throttle").given ? nvmlClocksThrottleReasonSwPowerCap
                                                               : nvmlClocksThrottleReasonGpuIdle;
    return outcome(__func__);
}

#endif
