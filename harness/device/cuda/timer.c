/* Timing on a GPU. A blocking kernel holds the stream while the host queues the events and the work
 * between them, so that a sample holds no time in which the GPU waited for the host. */
#include "base/sizes.h"
#include "device/cuda/gpu.h"
#include "stats/summary.h"

#include <math.h>
#include <stdatomic.h>

enum {
    MOST_QUEUED = 16, /* behind the blocking kernel: a full queue would deadlock */
    FLUSH_TIMES_L2 = 2,
    COPY_TIMES_L2 = 8,
    CALIBRATION_SAMPLES = 21,
    FLUSH_BLOCKS_PER_SM = 8
};

static void release(wm_gpu *gpu) {
    if (gpu->timer.holding) {
        atomic_thread_fence(memory_order_seq_cst);
        gpu->timer.gate->open = 1;
        gpu->timer.holding = false;
    }
}

void wm_gpu_count_queued(wm_gpu *gpu) {
    if (gpu->timer.queued++ >= MOST_QUEUED) {
        release(gpu);
    }
}

wm_status wm_gpu_wait(wm_gpu *gpu, wm_error *error) {
    release(gpu);
    return WM_GPU_CALL(gpu, error, StreamSynchronize, gpu->stream);
}

static wm_status launch(wm_gpu *gpu, CUfunction kernel, uint32_t blocks, uint32_t threads,
                        void **arguments, wm_error *error) {
    return WM_GPU_CALL(gpu, error, LaunchKernel, kernel, blocks, 1, 1, threads, 1, 1, 0,
                       gpu->stream, arguments, NULL);
}

static wm_status flush_l2(wm_gpu *gpu, wm_error *error) {
    wm_gpu_timer *timer = &gpu->timer;
    const uint32_t blocks =
        (uint32_t)wm_min((uint64_t)gpu->device.info.card.sms * FLUSH_BLOCKS_PER_SM,
                         wm_divide_up(timer->flush_bytes, UINT64_C(64) * TIMING_FLUSH_THREADS));
    return launch(gpu, timer->flush, blocks, TIMING_FLUSH_THREADS,
                  (void *[]){&timer->flush_memory, &timer->flush_bytes}, error);
}

static wm_status hold(wm_gpu *gpu, wm_error *error) {
    wm_gpu_timer *timer = &gpu->timer;
    timer->gate->open = 0;
    timer->holding = true;
    timer->queued = 0;
    return launch(gpu, timer->hold, 1, 1, (void *[]){&timer->gate_address}, error);
}

wm_status wm_gpu_enter_phase(wm_device *device, uint32_t phase, wm_error *error) {
    wm_gpu *gpu = (wm_gpu *)device;
    wm_gpu_timer *timer = &gpu->timer;
    if (!timer->measuring) {
        return WM_OK;
    }
    if (timer->mark_count == timer->marks_made) {
        wm_gpu_mark mark = {0};
        WM_TRY(WM_GPU_CALL(gpu, error, EventCreate, &mark.event, CU_EVENT_DEFAULT));
        WM_PUSH(&gpu->arena, timer->marks, timer->marks_made, mark);
    }
    timer->marks[timer->mark_count].phase = phase;
    wm_gpu_count_queued(gpu);
    return WM_GPU_CALL(gpu, error, EventRecord, timer->marks[timer->mark_count++].event,
                       gpu->stream);
}

static wm_status add_elapsed(wm_gpu *gpu, CUevent from, CUevent to, uint32_t repeats, wm_cost *cost,
                             wm_error *error) {
    float milliseconds = 0;
    WM_TRY(WM_GPU_CALL(gpu, error, EventElapsedTime, &milliseconds, from, to));
    cost->seconds += 1e-3 * (double)milliseconds / repeats;
    return WM_OK;
}

static wm_status queue_sample(wm_gpu *gpu, const wm_work *work, wm_error *error) {
    wm_gpu_timer *timer = &gpu->timer;
    if (work->mode == WM_MEASURE_COLD) {
        WM_TRY(flush_l2(gpu, error));
    }
    if (!work->unblocked) {
        WM_TRY(hold(gpu, error));
    }
    WM_TRY(WM_GPU_CALL(gpu, error, EventRecord, timer->start, gpu->stream));
    for (uint32_t i = 0; i < work->repeats; i++) {
        const uint32_t queued = timer->queued;
        WM_TRY(work->run(work->context, error));
        if (timer->queued == queued) {
            /* A vendor library launches on the stream unseen, and fills its queue all the same. */
            wm_gpu_count_queued(gpu);
        }
    }
    WM_TRY(WM_GPU_CALL(gpu, error, EventRecord, timer->stop, gpu->stream));
    timer->released_early = !work->unblocked && !timer->holding;
    return wm_gpu_wait(gpu, error);
}

static wm_status take_sample(wm_gpu *gpu, const wm_work *work, wm_sample *sample, wm_error *error) {
    wm_gpu_timer *timer = &gpu->timer;
    timer->mark_count = 0;
    timer->gate->timed_out = 0;
    timer->measuring = true;
    const wm_status status = queue_sample(gpu, work, error);
    timer->measuring = false;
    release(gpu);
    WM_TRY(status);
    if (timer->gate->timed_out) {
        return WM_FAIL(error, WM_ENVIRONMENT,
                       "the blocking kernel timed out: launches are being serialised, as under a "
                       "profiler or CUDA_LAUNCH_BLOCKING=1; use --once there");
    }
    sample->released_early = timer->released_early;
    WM_TRY(add_elapsed(gpu, timer->start, timer->stop, work->repeats, &sample->total, error));
    for (size_t i = 0; i < timer->mark_count; i++) {
        CUevent end = i + 1 < timer->mark_count ? timer->marks[i + 1].event : timer->stop;
        WM_TRY(add_elapsed(gpu, timer->marks[i].event, end, work->repeats,
                           &sample->phases[timer->marks[i].phase], error));
    }
    return WM_OK;
}

wm_status wm_gpu_measure(wm_device *device, const wm_work *work, wm_sample *sample,
                         wm_error *error) {
    wm_gpu *gpu = (wm_gpu *)device;
    *sample = (wm_sample){0};
    if (work->mode != WM_MEASURE_ONCE) {
        return take_sample(gpu, work, sample, error);
    }
    /* This first run also loads each kernel, which would deadlock behind the blocking kernel. */
    sample->total.seconds = NAN;
    /* A profiler's hits then compare with the emulator's. With none attached, starting and stopping
     * it do nothing or fail harmlessly. */
    if (work->profiled) {
        WM_TRY(flush_l2(gpu, error));
        WM_TRY(wm_gpu_wait(gpu, error));
        gpu->driver.ProfilerStart();
    }
    wm_status status = work->run(work->context, error);
    status = status == WM_OK ? wm_gpu_wait(gpu, error) : status;
    if (work->profiled) {
        gpu->driver.ProfilerStop();
    }
    return status;
}

typedef struct {
    wm_gpu *gpu;
    CUdeviceptr memory; /* of twice `bytes`; 0 to time the empty kernel */
    uint64_t bytes;
    wm_measure_mode mode;
} calibration;

static wm_status run_calibration(void *context, wm_error *error) {
    const calibration *job = context;
    wm_gpu *gpu = job->gpu;
    if (job->memory == 0) {
        return launch(gpu, gpu->timer.empty, 1, 1, NULL, error);
    }
    return WM_GPU_CALL(gpu, error, MemcpyDtoDAsync, job->memory + job->bytes, job->memory,
                       job->bytes, gpu->stream);
}

static wm_status calibrate(calibration job, double *median, wm_error *error) {
    wm_work work = {.run = run_calibration, .context = &job, .mode = WM_MEASURE_ONCE, .repeats = 1};
    wm_sample sample;
    double seconds[CALIBRATION_SAMPLES];
    WM_TRY(wm_gpu_measure(&job.gpu->device, &work, &sample, error));
    work.mode = job.mode;
    work.repeats = job.mode == WM_MEASURE_BATCH ? MOST_QUEUED : 1;
    /* The first half brings an idle GPU's clocks up. */
    for (size_t i = 0; i < 2 * (size_t)CALIBRATION_SAMPLES; i++) {
        WM_TRY(wm_gpu_measure(&job.gpu->device, &work, &sample, error));
        seconds[i % CALIBRATION_SAMPLES] = sample.total.seconds;
    }
    *median = wm_median_interval(seconds, CALIBRATION_SAMPLES).value;
    return WM_OK;
}

wm_status wm_gpu_time_copy(wm_device *device, uint64_t bytes, wm_measure_mode mode,
                           double *bandwidth, wm_error *error) {
    wm_gpu *gpu = (wm_gpu *)device;
    calibration job = {.gpu = gpu, .bytes = wm_round_up(bytes, WM_LINE_BYTES), .mode = mode};
    wm_status status = WM_GPU_CALL(gpu, error, MemAlloc, &job.memory, 2 * job.bytes);
    if (status != WM_OK) {
        return status == WM_SKIPPED ? WM_OK : status;
    }
    double seconds = NAN;
    status = calibrate(job, &seconds, error);
    gpu->driver.MemFree(job.memory);
    *bandwidth = 2 * (double)job.bytes / seconds;
    return status;
}

static wm_status load_kernels(wm_gpu *gpu, wm_error *error) {
    wm_gpu_timer *timer = &gpu->timer;
    WM_TRY(WM_GPU_CALL(gpu, error, ModuleLoadData, &timer->module,
                       wm_image_find("common/timing")->binary));
    WM_TRY(WM_GPU_CALL(gpu, error, ModuleGetFunction, &timer->hold, timer->module, "timing_hold"));
    WM_TRY(
        WM_GPU_CALL(gpu, error, ModuleGetFunction, &timer->flush, timer->module, "timing_flush"));
    return WM_GPU_CALL(gpu, error, ModuleGetFunction, &timer->empty, timer->module, "timing_empty");
}

wm_status wm_gpu_timer_open(wm_gpu *gpu, wm_error *error) {
    wm_gpu_timer *timer = &gpu->timer;
    wm_device_info *info = &gpu->device.info;
    void *gate = NULL;
    WM_TRY(load_kernels(gpu, error));
    timer->flush_bytes = wm_round_up(FLUSH_TIMES_L2 * info->card.l2_bytes + 1, WM_LINE_BYTES);
    WM_TRY(WM_GPU_CALL(gpu, error, MemAlloc, &timer->flush_memory, timer->flush_bytes));
    WM_TRY(WM_GPU_CALL(gpu, error, MemsetD8Async, timer->flush_memory, 0, timer->flush_bytes,
                       gpu->stream));
    if (info->untimed) {
        return WM_OK;
    }
    WM_TRY(WM_GPU_CALL(gpu, error, EventCreate, &timer->start, CU_EVENT_DEFAULT));
    WM_TRY(WM_GPU_CALL(gpu, error, EventCreate, &timer->stop, CU_EVENT_DEFAULT));
    WM_TRY(WM_GPU_CALL(gpu, error, MemHostAlloc, &gate, sizeof *timer->gate,
                       CU_MEMHOSTALLOC_DEVICEMAP));
    timer->gate = timer->gate_memory = gate;
    WM_TRY(WM_GPU_CALL(gpu, error, MemHostGetDevicePointer, &timer->gate_address, gate, 0));
    WM_TRY(flush_l2(gpu, error));
    WM_TRY(hold(gpu, error));
    WM_TRY(wm_gpu_wait(gpu, error));
    WM_TRY(wm_gpu_time_copy(
        &gpu->device, wm_max(COPY_TIMES_L2 * info->card.l2_bytes, info->card.memory_bytes / 128),
        WM_MEASURE_COLD, &info->copy_bandwidth, error));
    return calibrate((calibration){.gpu = gpu, .mode = WM_MEASURE_COLD},
                     &info->empty_kernel_seconds, error);
}

void wm_gpu_timer_close(wm_gpu *gpu) {
    const wm_gpu_timer *timer = &gpu->timer;
    release(gpu);
    for (size_t i = 0; i < timer->marks_made + 2; i++) {
        CUevent event = i == 0 ? timer->start : i == 1 ? timer->stop : timer->marks[i - 2].event;
        if (event != NULL) {
            gpu->driver.EventDestroy(event);
        }
    }
    if (timer->flush_memory != 0) {
        gpu->driver.MemFree(timer->flush_memory);
    }
    if (timer->gate_memory != NULL) {
        gpu->driver.MemFreeHost(timer->gate_memory);
    }
    if (timer->module != NULL) {
        gpu->driver.ModuleUnload(timer->module);
    }
}
