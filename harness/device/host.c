/* The host device: times a C function on the CPU. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "device/ops.h"
#include "device/topology.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE_BYTES = 64
};

typedef struct {
    wm_device device;
    uint8_t *sweep; /* larger than the last cache */
    uint64_t sweep_bytes;
} host_device;

wm_device_info wm_host_device_info(void) {
    wm_device_info info = {
        .kind = WM_DEVICE_HOST, .id = "host", .card.name = "CPU", .threads = wm_parallel_cpus()};
    info.card.memory_bytes = wm_memory_limit();
    wm_topology_describe_host(&info);
    return info;
}

static void empty_caches(const host_device *self) {
    const volatile uint8_t *sweep = self->sweep;
    for (uint64_t i = 0; i < self->sweep_bytes; i += CACHE_LINE_BYTES) {
        (void)sweep[i];
    }
}

static wm_status measure(wm_device *device, const wm_work *work, wm_sample *sample,
                         wm_error *error) {
    if (work->mode == WM_MEASURE_COLD) {
        empty_caches((host_device *)device);
    }
    const double start = wm_clock_now();
    for (uint32_t i = 0; i < work->repeats; i++) {
        WM_TRY(work->run(work->context, error));
    }
    *sample = (wm_sample){.total.seconds = (wm_clock_now() - start) / work->repeats};
    return WM_OK;
}

static void close_device(wm_device *device) {
    free(((host_device *)device)->sweep);
    free(device);
}

wm_status wm_host_device_open(const wm_device_info *info, wm_device **device, wm_error *error) {
    static const wm_device_ops ops = {.close = close_device, .measure = measure};
    host_device *self = calloc(1, sizeof *self);
    WM_NEED(self, error);
    self->device = (wm_device){.ops = &ops, .info = *info};
    self->sweep_bytes = wm_min(wm_max(2 * info->card.l2_bytes, 16 * WM_MIB), 256 * WM_MIB);
    self->sweep = malloc(self->sweep_bytes);
    if (self->sweep == NULL) {
        free(self);
        return WM_NO_MEMORY(error);
    }
    /* Pages that were never written would all be the kernel's one page of zeros. */
    memset(self->sweep, 1, self->sweep_bytes);
    *device = (wm_device *)self;
    return WM_OK;
}
