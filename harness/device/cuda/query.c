#include "device/cuda/query.h"

#include "base/sizes.h"
#include "device/cuda/driver.h"
#include "device/cuda/telemetry.h"

#include <stdio.h>
#include <string.h>

static wm_status query_attributes(const wm_driver *driver, CUdevice device, wm_device_info *gpu,
                                  wm_error *error) {
    enum {
        MAJOR,
        MINOR,
        SMS,
        L2,
        SHARED,
        RESERVED,
        THREADS,
        BLOCKS,
        CLOCK,
        MEMORY_CLOCK,
        BUS,
        ECC,
        WATCHDOG,
        COUNT
    };
    static const CUdevice_attribute attributes[COUNT] = {
        [MAJOR] = CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        [MINOR] = CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        [SMS] = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        [L2] = CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
        [SHARED] = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
        [RESERVED] = CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
        [THREADS] = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
        [BLOCKS] = CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR,
        [CLOCK] = CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
        [MEMORY_CLOCK] = CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
        [BUS] = CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH,
        [ECC] = CU_DEVICE_ATTRIBUTE_ECC_ENABLED,
        [WATCHDOG] = CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
    };
    uint32_t values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        int value = 0;
        WM_TRY(WM_DRIVER_CALL(driver, error, DeviceGetAttribute, &value, attributes[i], device));
        values[i] = (uint32_t)value;
    }
    wm_card *card = &gpu->card;
    card->arch = 10 * values[MAJOR] + values[MINOR];
    card->sms = values[SMS];
    card->l2_bytes = values[L2];
    card->shared_bytes = values[SHARED];
    card->reserved_bytes = values[RESERVED];
    card->threads_per_sm = values[THREADS];
    card->blocks_per_sm = values[BLOCKS];
    /* Clocks come in kilohertz, and memory moves data on both edges. */
    gpu->sm_clock = 1e3 * values[CLOCK];
    gpu->memory_clock = 1e3 * values[MEMORY_CLOCK];
    card->peak_bandwidth = 2 * gpu->memory_clock * values[BUS] / 8;
    gpu->ecc = values[ECC] ? WM_YES : WM_NO;
    gpu->watchdog = values[WATCHDOG] ? WM_YES : WM_NO;
    return WM_OK;
}

static void format_uuid(const CUuuid *uuid, wm_device_info *gpu) {
    char *next =
        gpu->uuid + snprintf(gpu->uuid, sizeof gpu->uuid, "%s", gpu->mig == WM_YES ? "MIG" : "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        next += snprintf(next, 4, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                         (unsigned char)uuid->bytes[i]);
    }
}

static wm_status query_gpu(const wm_driver *driver, int ordinal, wm_device_info *gpu,
                           wm_error *error) {
    *gpu = (wm_device_info){
        .kind = WM_DEVICE_CUDA, .ordinal = ordinal, .cuda_version = (uint32_t)driver->version};
    snprintf(gpu->id, sizeof gpu->id, "cuda:%d", ordinal);
    CUdevice device = 0;
    CUuuid uuid;
    size_t memory = 0;
    WM_TRY(WM_DRIVER_CALL(driver, error, DeviceGet, &device, ordinal));
    WM_TRY(WM_DRIVER_CALL(driver, error, DeviceGetName, gpu->card.name, sizeof gpu->card.name,
                          device));
    WM_TRY(WM_DRIVER_CALL(driver, error, DeviceGetUuid, &uuid, device));
    WM_TRY(WM_DRIVER_CALL(driver, error, DeviceGetPCIBusId, gpu->pci, sizeof gpu->pci, device));
    WM_TRY(WM_DRIVER_CALL(driver, error, DeviceTotalMem, &memory, device));
    WM_TRY(query_attributes(driver, device, gpu, error));
    gpu->card.memory_bytes = memory;
    gpu->stand_in = strstr(gpu->card.name, "stand-in") != NULL;
    /* The driver names a slice after its GPU and its profile: "NVIDIA A100 MIG 1g.10gb". */
    const char *slice = strstr(gpu->card.name, " MIG ");
    if (slice != NULL) {
        gpu->mig = WM_YES;
        snprintf(gpu->mig_profile, sizeof gpu->mig_profile, "%s", slice + strlen(" MIG "));
    }
    format_uuid(&uuid, gpu);
    wm_monitor *monitor = wm_monitor_open(gpu);
    wm_monitor_describe(monitor, gpu);
    wm_monitor_close(monitor);
    return WM_OK;
}

static wm_status query_all(wm_gpus *gpus, wm_error *error) {
    wm_driver driver;
    int count = 0;
    WM_TRY(wm_driver_load(&driver, error));
    WM_TRY(WM_DRIVER_CALL(&driver, error, DeviceGetCount, &count));
    for (int ordinal = 0; ordinal < count && ordinal < WM_MOST_GPUS; ordinal++) {
        WM_TRY(query_gpu(&driver, ordinal, &gpus->items[ordinal], error));
    }
    gpus->count = wm_min((uint64_t)count, WM_MOST_GPUS);
    return count > 0 ? WM_OK
                     : WM_FAIL(error, WM_SKIPPED, "the driver is installed, but no GPU is visible");
}

void wm_cuda_query_gpus(wm_gpus *gpus) {
    const wm_status status = query_all(gpus, &gpus->why_none);
    gpus->failed = status != WM_OK && status != WM_SKIPPED;
}
