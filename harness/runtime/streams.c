/* Streams and events. An event holds the host's clock: it tells how long this run took, which is no
 * figure of the card's. */
#include "runtime/state.h"

#include <time.h>

#define FIND_EVENT(event, given)                                                                   \
    handle *event = find_handle(given, true);                                                      \
    WM_RT_NEED((event) != NULL, cudaErrorInvalidResourceHandle)

enum {
    HIGHEST_PRIORITY = -5
};

/* A number is never given out twice, so the use of a destroyed handle is noticed. */
typedef struct handle {
    struct handle *next;
    uintptr_t number;
    bool is_event;
    unsigned flags;
    int priority;
    double recorded; /* in milliseconds; 0 if it never was */
} handle;

static handle *handles;

static handle **find_link(const void *given, bool is_event) {
    handle **link = &handles;
    while (*link != NULL &&
           ((*link)->number != (uintptr_t)given || (*link)->is_event != is_event)) {
        link = &(*link)->next;
    }
    return link;
}

static handle *find_handle(const void *given, bool is_event) {
    return *find_link(given, is_event);
}

static void *add_handle(handle made) {
    static uintptr_t last = 1 << 16;
    WM_RT_ENTER;
    made.next = handles;
    made.number = last += 16;
    handles = wm_rt_new(sizeof made);
    *handles = made;
    return (void *)made.number;
}

static cudaError_t destroy_handle(const void *given, bool is_event) {
    WM_RT_ENTER;
    handle **link = find_link(given, is_event);
    handle *found = *link;
    WM_RT_NEED(found != NULL, cudaErrorInvalidResourceHandle);
    *link = found->next;
    free(found);
    return cudaSuccess;
}

void wm_rt_reset_streams(void) {
    while (handles != NULL) {
        destroy_handle((void *)handles->number, handles->is_event);
    }
}

bool wm_rt_is_stream(cudaStream_t stream) {
    WM_RT_ENTER;
    return stream == NULL || stream == cudaStreamLegacy || stream == cudaStreamPerThread ||
           find_handle(stream, false) != NULL;
}

uint64_t wm_rt_wait(void) {
    WM_RT_ENTER;
    wm_rt_mirrors_pull();
    return wm_rt_ask((wm_wire_request){WM_WIRE_WAIT}, NULL);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    WM_RT_VALID(stream != NULL && flags <= cudaStreamNonBlocking);
    priority = priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority;
    *stream = add_handle((handle){.flags = flags, .priority = priority > 0 ? 0 : priority});
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return destroy_handle(stream, false);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest) {
    if (lowest != NULL) {
        *lowest = 0;
    }
    if (highest != NULL) {
        *highest = HIGHEST_PRIORITY;
    }
    return cudaSuccess;
}

static handle stream_facts(cudaStream_t stream) {
    WM_RT_ENTER;
    const handle *found = find_handle(stream, false);
    return found == NULL ? (handle){0} : *found;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    WM_RT_STREAM(stream);
    WM_RT_VALID(priority != NULL);
    *priority = stream_facts(stream).priority;
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
    WM_RT_STREAM(stream);
    WM_RT_VALID(flags != NULL);
    *flags = stream_facts(stream).flags;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status) {
    WM_RT_STREAM(stream);
    WM_RT_VALID(status != NULL);
    *status = cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    WM_RT_STREAM(stream);
    return cudaDeviceSynchronize();
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    return cudaStreamSynchronize(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t given, unsigned flags) {
    WM_RT_ENTER;
    FIND_EVENT(event, given);
    WM_RT_STREAM(stream);
    WM_RT_VALID(flags <= cudaEventWaitExternal);
    return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *context) {
    WM_RT_VALID(function != NULL);
    WM_RT_TRY(cudaStreamSynchronize(stream));
    function(context);
    return cudaSuccess;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *context,
                                  unsigned flags) {
    WM_RT_VALID(function != NULL && flags == 0);
    WM_RT_TRY(cudaStreamSynchronize(stream));
    function(stream, cudaSuccess, context);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    WM_RT_VALID(event != NULL &&
                flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    *event = add_handle((handle){.is_event = true, .flags = flags});
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return destroy_handle(event, true);
}

cudaError_t cudaEventRecord(cudaEvent_t given, cudaStream_t stream) {
    WM_RT_ENTER;
    FIND_EVENT(event, given);
    struct timespec now;
    WM_RT_TRY(cudaStreamSynchronize(stream));
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->recorded = 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
    WM_RT_VALID(flags <= cudaEventRecordExternal);
    return cudaEventRecord(event, stream);
}

/* Recording has waited already. */
cudaError_t cudaEventSynchronize(cudaEvent_t given) {
    WM_RT_ENTER;
    FIND_EVENT(event, given);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return cudaEventSynchronize(event);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t from, cudaEvent_t to) {
    WM_RT_ENTER;
    FIND_EVENT(start, from);
    FIND_EVENT(end, to);
    WM_RT_VALID(milliseconds != NULL);
    WM_RT_NEED(start->recorded > 0 && end->recorded > 0 &&
                   ((start->flags | end->flags) & cudaEventDisableTiming) == 0,
               cudaErrorInvalidResourceHandle);
    *milliseconds = (float)(end->recorded - start->recorded);
    return cudaSuccess;
}
