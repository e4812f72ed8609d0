/* Streams, events and capture. An event holds the host's clock: it tells how long this run took,
 * which is no figure of the card's. */
#include "runtime/work.h"

#include <time.h>

#define FIND_EVENT(event, given)                                                                   \
    handle *event = find_handle(given, true);                                                      \
    WM_RT_NEED((event) != NULL, cudaErrorInvalidResourceHandle)
#define FIND_STREAM(stream, given)                                                                 \
    WM_RT_ENTER;                                                                                   \
    handle *stream = find_stream(given);                                                           \
    WM_RT_NEED((stream) != NULL, cudaErrorInvalidResourceHandle)

enum {
    HIGHEST_PRIORITY = -5,
    FIRST_HANDLE = 1 << 16,
    HANDLE_STEP = 16
};

typedef struct capture {
    cudaGraph_t graph; /* NULL once it has ended */
    unsigned long long number;
    const struct handle *origin;
    bool spoilt;
} capture;

typedef struct handle {
    bool is_event;
    uint32_t place; /* as in a wm_wire_turn */
    unsigned flags;
    int priority;
    double recorded; /* in milliseconds; 0 if it never was */
    wm_wire_clock clock;
    uint32_t kernel_chain; /* of a stream's latest work, if that is a kernel */
    uint32_t kernel_count;
    capture *capture;
    wm_rt_frontier frontier;
} handle;

/* A number is never given out twice, so the use of a destroyed handle is noticed. */
static handle **handles;
static size_t handle_count;
static handle legacy_stream;
static wm_wire_clock blocking_clock; /* of all the streams that the legacy one waits for */
static size_t blocking_captures;

_Thread_local bool wm_rt_per_thread;

static handle *find_handle(const void *given, bool is_event) {
    const size_t index = ((uintptr_t)given - FIRST_HANDLE) / HANDLE_STEP;
    handle *found = index < handle_count ? handles[index] : NULL;
    return found != NULL && found->is_event == is_event ? found : NULL;
}

static handle *find_stream(cudaStream_t given) {
    static _Thread_local handle *own;
    if (given == cudaStreamPerThread || (given == NULL && wm_rt_per_thread)) {
        return own = own != NULL
                         ? own
                         : wm_rt_clone(&(handle){.place = WM_WIRE_THREAD_STREAM}, sizeof *own);
    }
    return given == NULL || given == cudaStreamLegacy ? &legacy_stream : find_handle(given, false);
}

static void *add_handle(handle made) {
    WM_RT_ENTER;
    WM_RT_PUSH(handles, handle_count, wm_rt_clone(&made, sizeof made));
    return (void *)(FIRST_HANDLE + (handle_count - 1) * HANDLE_STEP);
}

static cudaError_t destroy_handle(const void *given, bool is_event) {
    WM_RT_ENTER;
    handle *found = find_handle(given, is_event);
    WM_RT_NEED(found != NULL, cudaErrorInvalidResourceHandle);
    handles[((uintptr_t)given - FIRST_HANDLE) / HANDLE_STEP] = NULL;
    free(found->frontier.nodes);
    free(found);
    return cudaSuccess;
}

void wm_rt_reset_streams(void) {
    for (size_t i = 0; i < handle_count; i++) {
        if (handles[i] != NULL) {
            destroy_handle((void *)(FIRST_HANDLE + i * HANDLE_STEP), handles[i]->is_event);
        }
    }
}

bool wm_rt_is_stream(cudaStream_t stream) {
    WM_RT_ENTER;
    return find_stream(stream) != NULL;
}

static bool is_captured(const handle *own) {
    return own->capture != NULL && own->capture->graph != NULL;
}

static cudaError_t spoil(const handle *own, cudaError_t code) {
    own->capture->spoilt = true;
    return wm_rt_note(code);
}

/* The legacy stream and the blocking ones wait for each other. */
static wm_wire_clock clock_before(const handle *stream) {
    wm_wire_clock clock = stream->clock;
    if (stream->flags != cudaStreamNonBlocking) {
        wm_rt_join(&clock, stream == &legacy_stream ? &blocking_clock : &legacy_stream.clock);
    }
    return clock;
}

static void move_on(handle *stream, const wm_wire_clock *clock) {
    stream->clock = *clock;
    if (stream->flags != cudaStreamNonBlocking) {
        wm_rt_join(&blocking_clock, clock);
    }
}

cudaError_t wm_rt_submit(cudaStream_t given, wm_rt_work work, wm_rt_return when) {
    FIND_STREAM(stream, given);
    WM_RT_NEED(stream != &legacy_stream || blocking_captures == 0, cudaErrorStreamCaptureImplicit);
    if (is_captured(stream)) {
        WM_RT_NEED(!stream->capture->spoilt, cudaErrorStreamCaptureInvalidated);
        wm_rt_graph_record(stream->capture->graph, work, &stream->frontier);
        return cudaSuccess;
    }
    wm_wire_turn turn = {clock_before(stream), 0, stream->kernel_chain,
                         work.dependent ? stream->kernel_count : 0, stream->place};
    wm_rt_issue(work, &turn);
    move_on(stream, &turn.clock);
    stream->kernel_chain = turn.chain;
    stream->kernel_count = work.kind == WM_RT_KERNEL ? turn.clock.of[turn.chain] : 0;
    if (when == WM_RT_STAGED) {
        wm_rt_finish(&turn.clock);
    } else if (when == WM_RT_BLOCKING) {
        wm_rt_wait_for(&turn.clock);
    }
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t given) {
    FIND_STREAM(stream, given);
    if (is_captured(stream)) {
        return wm_rt_graph_embed(graph, stream->capture->graph, &stream->frontier);
    }
    wm_wire_clock clock = clock_before(stream);
    WM_RT_TRY(wm_rt_graph_replay(graph, &clock));
    move_on(stream, &clock);
    stream->kernel_count = 0;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    static uint32_t made;
    WM_RT_ENTER;
    WM_RT_VALID(stream != NULL && flags <= cudaStreamNonBlocking);
    priority = priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority;
    *stream = add_handle(
        (handle){.place = ++made, .flags = flags, .priority = priority > 0 ? 0 : priority});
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

cudaError_t cudaStreamGetPriority(cudaStream_t given, int *priority) {
    FIND_STREAM(stream, given);
    WM_RT_VALID(priority != NULL);
    *priority = stream->priority;
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t given, unsigned *flags) {
    FIND_STREAM(stream, given);
    WM_RT_VALID(flags != NULL);
    *flags = stream->flags;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t given, enum cudaStreamCaptureMode mode) {
    static unsigned long long captures;
    FIND_STREAM(stream, given);
    WM_RT_VALID(mode <= cudaStreamCaptureModeRelaxed);
    WM_RT_NEED(stream != &legacy_stream, cudaErrorStreamCaptureUnsupported);
    WM_RT_NEED(!is_captured(stream), cudaErrorIllegalState);
    /* Events may point at it for ever. */
    stream->capture = wm_rt_clone(&(capture){NULL, ++captures, stream}, sizeof(capture));
    stream->frontier.count = 0;
    blocking_captures += stream->flags != cudaStreamNonBlocking;
    return cudaGraphCreate(&stream->capture->graph, 0);
}

static bool is_among(const wm_rt_frontier *frontier, cudaGraphNode_t node) {
    bool found = false;
    for (size_t i = 0; i < frontier->count; i++) {
        found |= frontier->nodes[i] == node;
    }
    return found;
}

/* Whether every other stream has been joined back, so that all work leads to the origin's. */
static bool is_joined(const handle *origin) {
    bool joined = true;
    for (size_t i = 0; i < handle_count; i++) {
        const handle *other = handles[i];
        for (size_t k = 0; other != NULL && !other->is_event && other->capture == origin->capture &&
                           k < other->frontier.count;
             k++) {
            joined &= is_among(&origin->frontier, other->frontier.nodes[k]) ||
                      wm_rt_node_is_followed(other->frontier.nodes[k]);
        }
    }
    return joined;
}

cudaError_t cudaStreamEndCapture(cudaStream_t given, cudaGraph_t *graph) {
    FIND_STREAM(stream, given);
    WM_RT_VALID(graph != NULL);
    WM_RT_NEED(is_captured(stream), cudaErrorIllegalState);
    WM_RT_NEED(stream->capture->origin == stream, cudaErrorStreamCaptureUnmatched);
    const cudaError_t code = stream->capture->spoilt ? cudaErrorStreamCaptureInvalidated
                             : is_joined(stream)     ? cudaSuccess
                                                     : cudaErrorStreamCaptureUnjoined;
    *graph = code == cudaSuccess ? stream->capture->graph : NULL;
    if (code != cudaSuccess) {
        cudaGraphDestroy(stream->capture->graph);
    }
    stream->capture->graph = NULL;
    blocking_captures -= stream->flags != cudaStreamNonBlocking;
    return wm_rt_note(code);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t given, enum cudaStreamCaptureStatus *status) {
    FIND_STREAM(stream, given);
    WM_RT_VALID(status != NULL);
    *status = !is_captured(stream)      ? cudaStreamCaptureStatusNone
              : stream->capture->spoilt ? cudaStreamCaptureStatusInvalidated
                                        : cudaStreamCaptureStatusActive;
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t given, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *number, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                     size_t *count) {
    WM_RT_GIVE(edges, NULL);
#else
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t given, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *number, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, size_t *count) {
#endif
    FIND_STREAM(stream, given);
    if (is_captured(stream)) {
        WM_RT_GIVE(number, stream->capture->number);
        WM_RT_GIVE(graph, stream->capture->graph);
        WM_RT_GIVE(nodes, stream->frontier.nodes);
        WM_RT_GIVE(count, stream->frontier.count);
    }
    return cudaStreamIsCapturing(given, status);
}

/* The modes only forbid calls. */
cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    static _Thread_local enum cudaStreamCaptureMode own;
    WM_RT_VALID(mode != NULL && *mode <= cudaStreamCaptureModeRelaxed);
    const enum cudaStreamCaptureMode before = own;
    own = *mode;
    *mode = before;
    return cudaSuccess;
}

/* A query that succeeds is a wait. */
static cudaError_t wait_for_handle(const handle *own, bool only_asks) {
    if (is_captured(own)) {
        return spoil(own,
                     own->is_event ? cudaErrorCapturedEvent : cudaErrorStreamCaptureUnsupported);
    }
    const wm_wire_clock clock = own == &legacy_stream ? clock_before(own) : own->clock;
    WM_RT_NEED(!only_asks || wm_rt_poll(&clock), cudaErrorNotReady);
    wm_rt_wait_for(&clock);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t given) {
    FIND_STREAM(stream, given);
    return wait_for_handle(stream, false);
}

cudaError_t cudaStreamQuery(cudaStream_t given) {
    FIND_STREAM(stream, given);
    return wait_for_handle(stream, true);
}

static void add_nodes(wm_rt_frontier *frontier, const wm_rt_frontier *more) {
    for (size_t i = 0; i < more->count; i++) {
        if (!is_among(frontier, more->nodes[i])) {
            WM_RT_PUSH(frontier->nodes, frontier->count, more->nodes[i]);
        }
    }
}

cudaError_t cudaStreamWaitEvent(cudaStream_t given, cudaEvent_t awaited, unsigned flags) {
    FIND_STREAM(stream, given);
    FIND_EVENT(event, awaited);
    WM_RT_VALID(flags <= cudaEventWaitExternal);
    if (flags == cudaEventWaitExternal && is_captured(stream)) {
        wm_rt_lack("external events in a capture");
    }
    if (is_captured(stream) && event->capture != stream->capture) {
        return event->capture == NULL && wm_rt_poll(&event->clock)
                   ? cudaSuccess
                   : spoil(stream, is_captured(event) ? cudaErrorStreamCaptureMerge
                                                      : cudaErrorStreamCaptureIsolation);
    }
    if (is_captured(event)) {
        stream->frontier.count = is_captured(stream) ? stream->frontier.count : 0;
        stream->capture = event->capture;
        add_nodes(&stream->frontier, &event->frontier);
        return cudaSuccess;
    }
    wm_wire_clock clock = clock_before(stream);
    wm_rt_join(&clock, &event->clock);
    move_on(stream, &clock);
    stream->kernel_count = 0;
    return cudaSuccess;
}

static void call_host(const void *data) {
    const wm_rt_host_call *call = data;
    call->function(call->context);
}

wm_rt_work wm_rt_host_work(const wm_rt_host_call *call) {
    return (wm_rt_work){WM_RT_HOST, "", call_host, call, sizeof *call};
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *context) {
    WM_RT_VALID(function != NULL);
    return wm_rt_submit(stream, wm_rt_host_work(&(wm_rt_host_call){function, context}),
                        WM_RT_QUEUED);
}

typedef struct {
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *context;
} callback;

static void call_back(const void *data) {
    const callback *call = data;
    call->function(call->stream, cudaSuccess, call->context);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *context,
                                  unsigned flags) {
    WM_RT_VALID(function != NULL && flags == 0);
    return wm_rt_submit(stream,
                        (wm_rt_work){WM_RT_HOST, "", call_back,
                                     &(callback){function, stream, context}, sizeof(callback)},
                        WM_RT_QUEUED);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    WM_RT_VALID(event != NULL &&
                flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    WM_RT_VALID((flags & (cudaEventDisableTiming | cudaEventInterprocess)) !=
                cudaEventInterprocess);
    *event = add_handle((handle){.is_event = true, .flags = flags});
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return destroy_handle(event, true);
}

static void stamp(const void *data) {
    handle *event = find_handle(*(const cudaEvent_t *)data, true);
    struct timespec now;
    if (event != NULL && (event->flags & cudaEventDisableTiming) == 0) {
        wm_rt_ask((wm_wire_request){WM_WIRE_WAIT}, NULL);
        clock_gettime(CLOCK_MONOTONIC, &now);
        event->recorded = 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
    }
}

cudaError_t cudaEventRecord(cudaEvent_t recorded, cudaStream_t given) {
    FIND_STREAM(stream, given);
    FIND_EVENT(event, recorded);
    event->capture = is_captured(stream) ? stream->capture : NULL;
    event->frontier.count = 0;
    if (is_captured(stream)) {
        add_nodes(&event->frontier, &stream->frontier);
        return cudaSuccess;
    }
    WM_RT_TRY(wm_rt_submit(
        given, (wm_rt_work){WM_RT_EMPTY, "", stamp, &recorded, sizeof(cudaEvent_t)}, WM_RT_QUEUED));
    event->clock = stream->clock;
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t given, unsigned flags) {
    FIND_STREAM(stream, given);
    WM_RT_VALID(flags <= cudaEventRecordExternal);
    if (flags == cudaEventRecordExternal && is_captured(stream)) {
        wm_rt_lack("external events in a capture");
    }
    return cudaEventRecord(event, given);
}

cudaError_t cudaEventSynchronize(cudaEvent_t given) {
    WM_RT_ENTER;
    FIND_EVENT(event, given);
    return wait_for_handle(event, false);
}

cudaError_t cudaEventQuery(cudaEvent_t given) {
    WM_RT_ENTER;
    FIND_EVENT(event, given);
    return wait_for_handle(event, true);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t from, cudaEvent_t to) {
    WM_RT_ENTER;
    FIND_EVENT(start, from);
    FIND_EVENT(end, to);
    WM_RT_VALID(milliseconds != NULL);
    WM_RT_NEED(wm_rt_poll(&start->clock) && wm_rt_poll(&end->clock), cudaErrorNotReady);
    WM_RT_NEED(start->recorded > 0 && end->recorded > 0, cudaErrorInvalidResourceHandle);
    *milliseconds = (float)(end->recorded - start->recorded);
    return cudaSuccess;
}
