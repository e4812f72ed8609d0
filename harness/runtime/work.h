/* Work in streams, and the order among it. Each piece is carried out as soon as all that it follows
 * has been, which is at once unless a host function is in its way. */
#ifndef WM_RUNTIME_WORK_H
#define WM_RUNTIME_WORK_H

#include "runtime/state.h"

typedef enum {
    WM_RT_EMPTY,
    WM_RT_KERNEL,
    WM_RT_COPY,
    WM_RT_FILL,
    WM_RT_HOST, /* runs on a thread of its own, without the lock */
    WM_RT_OTHER
} wm_rt_work_kind;

/* `data` is copied if the work has to be kept, so it owns nothing. */
typedef struct {
    wm_rt_work_kind kind;
    const char *name;                  /* for a finding, as in "a copy" */
    void (*perform)(const void *data); /* may be NULL */
    const void *data;
    size_t bytes;
    bool dependent; /* a kernel that may start before the previous one has ended */
} wm_rt_work;

typedef enum {
    WM_RT_QUEUED,
    WM_RT_STAGED,  /* the call returns once it has been carried out, but orders nothing by that */
    WM_RT_BLOCKING /* the host waits for it */
} wm_rt_return;

/* streams.c: issues work, or records it if the stream is capturing. */
cudaError_t wm_rt_submit(cudaStream_t stream, wm_rt_work work, wm_rt_return when);

typedef struct {
    cudaHostFn_t function;
    void *context;
} wm_rt_host_call;
wm_rt_work wm_rt_host_work(const wm_rt_host_call *call);

/* The nodes that the next work of a capturing stream will follow. */
typedef struct {
    cudaGraphNode_t *nodes;
    size_t count;
} wm_rt_frontier;

/* queue.c */
void wm_rt_join(wm_wire_clock *clock, const wm_wire_clock *other);
/* Of all the work that has been issued. */
const wm_wire_clock *wm_rt_issued(void);
/* The turn's clock says what the work follows, besides all that the host has waited for. This sets
 * its chain, and counts it. */
void wm_rt_issue(wm_rt_work work, wm_wire_turn *turn);
/* Until that work has been carried out. */
void wm_rt_finish(const wm_wire_clock *clock);
/* Whether it has been; if not, it is hastened. */
bool wm_rt_poll(const wm_wire_clock *clock);
/* Finishes it, and puts all that the host does from now on after it. */
void wm_rt_wait_for(const wm_wire_clock *clock);
/* Of what the calling thread's own accesses follow. */
const wm_wire_clock *wm_rt_own_clock(void);

/* guards.c: pinned and managed memory that unfinished work uses is protected, so that the host's
 * use of it shows. */

/* For work that is being carried out: it uses this memory, of either side, by other means than a
 * request. */
void wm_rt_touch(uintptr_t address, size_t bytes, bool writes);
/* Round carrying work out, or else reaching such memory with `turn` NULL. */
void wm_rt_guards_lift(const wm_wire_turn *turn);
/* The same if any covers these bytes, which it says. It takes the lock only then. */
bool wm_rt_guards_lift_for(uintptr_t address, size_t bytes);
void wm_rt_guards_restore(void);
/* Has the worker judge the calling thread's use of these bytes. */
void wm_rt_host_uses(uintptr_t address, size_t bytes, bool writes);
/* Of the work that this clock counts. */
void wm_rt_guards_drop(const wm_wire_clock *clock);
void wm_rt_guards_forget(const wm_rt_region *region);
/* Hears the answer to WM_WIRE_DONE. Returns whether the work has signalled the host. */
bool wm_rt_guards_hear(void);

/* graphs.c */
/* Adds a node after the frontier, which is then that node alone. */
void wm_rt_graph_record(cudaGraph_t graph, wm_rt_work work, wm_rt_frontier *frontier);
bool wm_rt_node_is_followed(cudaGraphNode_t node);
/* Issues its nodes after the clock, which then counts them all. */
cudaError_t wm_rt_graph_replay(cudaGraphExec_t graph, wm_wire_clock *clock);
/* The same into a graph that is being captured. */
cudaError_t wm_rt_graph_embed(cudaGraphExec_t graph, cudaGraph_t into, wm_rt_frontier *frontier);

/* launches.c and copies.c: work that lasts until the next such call, under the lock. */
cudaError_t wm_rt_launch_work(const void *function, const cudaLaunchConfig_t *launch,
                              void **arguments, bool cooperative, wm_rt_work *work);
/* The arguments point into the work's data, and have room for WM_WIRE_MOST_PARAMS. */
void wm_rt_launch_params(wm_rt_work work, struct cudaKernelNodeParams *params, void **arguments);
cudaError_t wm_rt_copy_work(const struct cudaMemcpy3DParms *copy, wm_rt_work *work);
cudaError_t wm_rt_fill_work(const struct cudaMemsetParams *fill, wm_rt_work *work);

#endif
