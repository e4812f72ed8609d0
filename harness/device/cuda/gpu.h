/* An open GPU: the state shared by its operations and its timer. */
#ifndef WM_DEVICE_CUDA_GPU_H
#define WM_DEVICE_CUDA_GPU_H

#include "device/cuda/driver.h"
#include "device/cuda/telemetry.h"
#include "kernels/common/timing.h"

typedef struct {
    CUevent event;
    uint32_t phase; /* that starts here */
} wm_gpu_mark;

typedef struct {
    CUmodule module;
    CUfunction hold;
    CUfunction flush;
    CUfunction empty;
    CUdeviceptr flush_memory;
    uint64_t flush_bytes;
    volatile timing_gate *gate; /* host memory that the GPU sees */
    void *gate_memory;
    CUdeviceptr gate_address;
    CUevent start;
    CUevent stop;
    wm_gpu_mark *marks;
    size_t mark_count; /* in this sample */
    size_t marks_made;
    bool measuring;
    bool holding;
    bool released_early;
    uint32_t queued; /* operations behind the blocking kernel */
} wm_gpu_timer;

typedef struct {
    wm_texture texture;
    CUtexObject object;
    CUarray array; /* or NULL */
} wm_gpu_texture;

typedef struct {
    wm_device device;
    wm_driver driver;
    CUdevice handle;
    CUcontext context;
    CUstream stream;
    wm_monitor *monitor;
    wm_arena arena; /* lasts while it is open */
    wm_gpu_timer timer;
    uint64_t reserved[WM_ROOM_STACK + 1];
    CUdeviceptr *allocations; /* of the case */
    size_t allocation_count;
    CUmodule *modules;
    size_t module_count;
    wm_gpu_texture *textures;
    size_t texture_count;
} wm_gpu;

static inline wm_status wm_gpu_check(wm_gpu *gpu, CUresult result, const char *call,
                                     wm_error *error) {
    gpu->device.lost |= wm_driver_is_sticky(result);
    return wm_driver_check(&gpu->driver, result, call, error);
}

#define WM_GPU_CALL(gpu, error, name, ...)                                                         \
    wm_gpu_check(gpu, (gpu)->driver.name(__VA_ARGS__), "cu" #name, error)

/* textures.c */
wm_status wm_gpu_add_texture(wm_device *device, const wm_texture *texture, uint64_t *handle,
                             wm_error *error);
wm_status wm_gpu_refresh_texture(wm_device *device, uint64_t handle, wm_error *error);
wm_status wm_gpu_remove_texture(wm_device *device, uint64_t handle, wm_error *error);
void wm_gpu_end_textures(wm_gpu *gpu);

/* timer.c. Unless the device is untimed, opening also measures a copy and the empty kernel. */
wm_status wm_gpu_timer_open(wm_gpu *gpu, wm_error *error);
void wm_gpu_timer_close(wm_gpu *gpu);
wm_status wm_gpu_measure(wm_device *device, const wm_work *work, wm_sample *sample,
                         wm_error *error);
wm_status wm_gpu_time_copy(wm_device *device, uint64_t bytes, wm_measure_mode mode,
                           double *bandwidth, wm_error *error);
wm_status wm_gpu_enter_phase(wm_device *device, uint32_t phase, wm_error *error);

/* Call before queueing anything: lets the stream go before a full queue could deadlock. */
void wm_gpu_count_queued(wm_gpu *gpu);

/* Lets the stream go, and waits for it. */
wm_status wm_gpu_wait(wm_gpu *gpu, wm_error *error);

#endif
