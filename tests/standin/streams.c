/* The stand-in's streams. Work is queued until something waits for it, as the blocking kernel
 * needs. */
#include "base/random.h"
#include "base/sizes.h"
#include "tests/standin/state.h"

#include <signal.h>
#include <unistd.h>

#define LAUNCH_SECONDS 2e-6
#define INSTRUCTION_SECONDS 1e-10

enum {
    QUEUE_DEPTH = 24
};

typedef enum {
    TASK_LAUNCH,
    TASK_COPY,
    TASK_FILL,
    TASK_EVENT
} task_kind;

struct standin_task {
    task_kind kind;
    CUfunction function;
    wm_shape shape;
    const void **arguments;
    uint64_t to;
    uint64_t from; /* or the value of a fill */
    uint64_t bytes;
    CUevent event;
};

static void pass_time(double seconds, double exact) {
    if (standin_setting("exact").given) {
        standin.current->clock += exact;
        return;
    }
    wm_random random = {(uint64_t)(standin.current->clock * 1e12) + (uint64_t)getpid()};
    standin.current->clock += seconds * (1 + 0.002 * wm_random_unit(&random)) *
                              (1 + (double)standin_number("slow", 0) / 100);
}

static CUresult run_kernel(const struct standin_task *task) {
    const char *name = task->function->function->name;
    wm_counts counts = {{0}};
    wm_error error;
    while (standin_names("hang", name)) {
        pause();
    }
    if (standin_names("crash", name)) {
        raise(SIGABRT);
    }
    if (standin_names("sticky", name) || wm_emu_launch(task->function->kernel, &task->shape,
                                                       task->arguments, &counts, &error) != WM_OK) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    const uint64_t steps =
        counts.of[WM_COUNT_WARP_INSTRUCTIONS] + counts.of[WM_COUNT_SHARED_BANK_CONFLICTS];
    pass_time(LAUNCH_SECONDS + INSTRUCTION_SECONDS * (double)steps +
                  wm_counts_global_sectors(&counts) * WM_SECTOR_BYTES /
                      standin.current->card.peak_bandwidth,
              LAUNCH_SECONDS);
    return CUDA_SUCCESS;
}

static CUresult view(uint64_t address, uint64_t bytes, void **memory) {
    wm_error error;
    return wm_emu_view(standin.current->emu, address, bytes, memory, &error) == WM_OK
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, error.text);
}

static CUresult run_task(const struct standin_task *task) {
    void *to = NULL;
    void *from = NULL;
    if (task->kind == TASK_LAUNCH) {
        return run_kernel(task);
    }
    if (task->kind == TASK_EVENT) {
        *task->event = (struct CUevent_st){
            .context = standin.current, .time = standin.current->clock, .recorded = true};
        return CUDA_SUCCESS;
    }
    STANDIN_TRY(view(task->to, task->bytes, &to));
    STANDIN_TRY(task->kind == TASK_COPY ? view(task->from, task->bytes, &from) : CUDA_SUCCESS);
    if (from != NULL) {
        memmove(to, from, task->bytes);
    } else {
        memset(to, (int)task->from, task->bytes);
    }
    pass_time(LAUNCH_SECONDS + 2.2 * (double)task->bytes / standin.current->card.peak_bandwidth,
              1e-9 * (double)task->bytes);
    return CUDA_SUCCESS;
}

/* Whether a queued kernel still spins on the host's flag. */
static bool is_held(CUstream stream) {
    return stream->holding && *(const volatile unsigned *)standin.current->mapped == 0;
}

static void record(CUstream stream, const char *what) {
    const standin_value path = standin_setting("log");
    FILE *log = path.given ? fopen(path.text, "ae") : NULL;
    if (log != NULL) {
        const bool released = stream->holding && !is_held(stream) && !stream->release_logged;
        fprintf(log, "%s%s\n", released ? "release\n" : "", what);
        stream->release_logged |= released;
        fclose(log);
    }
}

static CUresult drain(CUstream stream) {
    STANDIN_TRY(is_held(stream) ? standin_refuse(CUDA_ERROR_LAUNCH_TIMEOUT,
                                                 "waiting for a held stream deadlocks")
                                : CUDA_SUCCESS);
    for (size_t i = 0; i < stream->task_count && standin.sticky == CUDA_SUCCESS; i++) {
        standin.sticky = run_task(&stream->tasks[i]);
    }
    wm_arena_free(&stream->arena);
    *stream = (struct CUstream_st){.context = stream->context};
    return standin.sticky;
}

static CUresult enter_stream(const char *call, CUstream stream) {
    STANDIN_TRY(standin_enter_context(call));
    return standin_check_handle(stream);
}

static CUresult enqueue(CUstream stream, struct standin_task task) {
    static const char *const names[] = {
        [TASK_COPY] = "copy", [TASK_FILL] = "fill", [TASK_EVENT] = "event"};
    record(stream, task.kind == TASK_LAUNCH ? task.function->function->name : names[task.kind]);
    if (task.kind == TASK_COPY && standin_setting("sizes").given) {
        char size[32];
        snprintf(size, sizeof size, "%zu bytes", (size_t)task.bytes);
        record(stream, size);
    }
    STANDIN_TRY(is_held(stream) && stream->task_count >= QUEUE_DEPTH
                    ? standin_refuse(CUDA_ERROR_LAUNCH_TIMEOUT,
                                     "a full queue behind a blocking kernel deadlocks")
                    : CUDA_SUCCESS);
    struct standin_task *tasks =
        wm_arena_grow(&stream->arena, stream->tasks, stream->task_count, sizeof task);
    STANDIN_TRY(tasks != NULL ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    stream->tasks = tasks;
    stream->tasks[stream->task_count++] = task;
    return CUDA_SUCCESS;
}

static CUresult launch(CUfunction function, wm_shape shape, CUstream stream, void **arguments,
                       void **extra) {
    STANDIN_TRY(standin_check_handle(function));
    STANDIN_TRY(standin_check_handle(function->module));
    struct standin_task task = {.kind = TASK_LAUNCH, .function = function, .shape = shape};
    wm_error error = {"dynamic shared memory past 48 KiB needs an opt-in"};
    STANDIN_TRY(extra == NULL && shape.shared_bytes <= function->dynamic_limit &&
                        wm_shape_check(&task.shape, &error) == WM_OK
                    ? CUDA_SUCCESS
                    : standin_refuse(CUDA_ERROR_INVALID_VALUE, error.text));
    STANDIN_TRY(!function->launched && is_held(stream)
                    ? standin_refuse(CUDA_ERROR_LAUNCH_TIMEOUT,
                                     "loading a kernel lazily behind a blocking kernel deadlocks")
                    : CUDA_SUCCESS);
    if (strcmp(function->function->name, "timing_flush") == 0 &&
        *(const uint64_t *)arguments[1] < 2 * standin.current->card.l2_bytes) {
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a flush reads twice the size of L2");
    }
    function->launched = true;
    const wm_ptx_function *kernel = function->function;
    task.arguments = wm_arena_take(&stream->arena, kernel->param_count, sizeof *task.arguments);
    STANDIN_TRY(task.arguments != NULL ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    for (uint32_t i = 0; i < kernel->param_count; i++) {
        task.arguments[i] = wm_arena_copy(&stream->arena, arguments[i],
                                          function->module->ptx.variables[kernel->params[i]].bytes);
    }
    STANDIN_TRY(enqueue(stream, task));
    stream->holding |= strcmp(kernel->name, "timing_hold") == 0;
    return CUDA_SUCCESS;
}

CUresult standin_LaunchKernel(CUfunction function, unsigned int grid_x, unsigned int grid_y,
                              unsigned int grid_z, unsigned int block_x, unsigned int block_y,
                              unsigned int block_z, unsigned int shared_bytes, CUstream stream,
                              void **arguments, void **extra) {
    STANDIN_TRY(enter_stream("cuLaunchKernel", stream));
    const wm_shape shape = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes};
    return launch(function, shape, stream, arguments, extra);
}

CUresult standin_LaunchCooperativeKernel(CUfunction function, unsigned int grid_x,
                                         unsigned int grid_y, unsigned int grid_z,
                                         unsigned int block_x, unsigned int block_y,
                                         unsigned int block_z, unsigned int shared_bytes,
                                         CUstream stream, void **arguments) {
    STANDIN_TRY(enter_stream("cuLaunchCooperativeKernel", stream));
    const wm_shape shape = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, true};
    return launch(function, shape, stream, arguments, NULL);
}

CUresult standin_LaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                                void **extra) {
    STANDIN_TRY(enter_stream("cuLaunchKernelEx", config->hStream));
    wm_shape shape = {{config->gridDimX, config->gridDimY, config->gridDimZ},
                      {config->blockDimX, config->blockDimY, config->blockDimZ},
                      config->sharedMemBytes};
    for (const CUlaunchAttribute *own = config->attrs; own < config->attrs + config->numAttrs;
         own++) {
        shape.cooperative |=
            own->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && own->value.cooperative != 0;
        if (own->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
            shape.cluster = (wm_dim3){own->value.clusterDim.x, own->value.clusterDim.y,
                                      own->value.clusterDim.z};
        }
    }
    return launch(function, shape, config->hStream, arguments, extra);
}

/* A copy of pageable memory waits for the stream. */
static CUresult reach_pageable(const char *call, CUstream stream, uint64_t address, size_t bytes,
                               void **memory) {
    STANDIN_TRY(enter_stream(call, stream));
    record(stream, strstr(call, "HtoD") != NULL ? "write" : "read");
    STANDIN_TRY(drain(stream));
    return view(address, bytes, memory);
}

CUresult standin_MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    void *memory = NULL;
    STANDIN_TRY(reach_pageable("cuMemcpyHtoDAsync", stream, to, bytes, &memory));
    memcpy(memory, from, bytes);
    return CUDA_SUCCESS;
}

CUresult standin_MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    void *memory = NULL;
    STANDIN_TRY(reach_pageable("cuMemcpyDtoHAsync", stream, from, bytes, &memory));
    memcpy(to, memory, bytes);
    return CUDA_SUCCESS;
}

CUresult standin_MemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    STANDIN_TRY(enter_stream("cuMemcpyDtoDAsync", stream));
    return enqueue(
        stream, (struct standin_task){.kind = TASK_COPY, .to = to, .from = from, .bytes = bytes});
}

CUresult standin_MemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    STANDIN_TRY(enter_stream("cuMemsetD8Async", stream));
    return enqueue(
        stream, (struct standin_task){.kind = TASK_FILL, .to = to, .from = value, .bytes = bytes});
}

static CUresult make_handle(const char *call, size_t size, void *handle) {
    STANDIN_TRY(standin_enter_context(call));
    CUcontext *made = wm_arena_take(&standin.current->arena, 1, size);
    STANDIN_TRY(made != NULL ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY);
    *made = standin.current;
    memcpy(handle, &made, sizeof made);
    return CUDA_SUCCESS;
}

CUresult standin_StreamCreate(CUstream *stream, unsigned int flags) {
    return flags <= CU_STREAM_NON_BLOCKING ? make_handle("cuStreamCreate", sizeof **stream, stream)
                                           : CUDA_ERROR_INVALID_VALUE;
}

CUresult standin_StreamDestroy(CUstream stream) {
    STANDIN_TRY(enter_stream("cuStreamDestroy", stream));
    wm_arena_free(&stream->arena);
    stream->context = NULL;
    return CUDA_SUCCESS;
}

CUresult standin_StreamSynchronize(CUstream stream) {
    STANDIN_TRY(enter_stream("cuStreamSynchronize", stream));
    record(stream, "wait");
    return drain(stream);
}

CUresult standin_EventCreate(CUevent *event, unsigned int flags) {
    return (flags & CU_EVENT_DISABLE_TIMING) == 0
               ? make_handle("cuEventCreate", sizeof **event, event)
               : standin_refuse(CUDA_ERROR_INVALID_VALUE, "these events are for timing");
}

CUresult standin_EventDestroy(CUevent event) {
    STANDIN_TRY(standin_enter_context("cuEventDestroy"));
    STANDIN_TRY(standin_check_handle(event));
    event->context = NULL;
    return CUDA_SUCCESS;
}

CUresult standin_EventRecord(CUevent event, CUstream stream) {
    STANDIN_TRY(enter_stream("cuEventRecord", stream));
    STANDIN_TRY(standin_check_handle(event));
    event->recorded = false;
    return enqueue(stream, (struct standin_task){.kind = TASK_EVENT, .event = event});
}

CUresult standin_EventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    STANDIN_TRY(standin_enter_context("cuEventElapsedTime"));
    STANDIN_TRY(standin_check_handle(start));
    STANDIN_TRY(standin_check_handle(end));
    *milliseconds = (float)(1e3 * (end->time - start->time));
    return start->recorded && end->recorded
               ? CUDA_SUCCESS
               : standin_refuse(CUDA_ERROR_NOT_READY, "both events must have happened");
}
