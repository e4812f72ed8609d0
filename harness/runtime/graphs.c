/* A graph is recorded work, with what each piece follows. An executable one is a copy, whose nodes
 * know their originals. */
#include "runtime/work.h"

#define FIND_GRAPH(graph)                                                                          \
    WM_RT_ENTER;                                                                                   \
    WM_RT_VALID(is_live(graph))

typedef struct CUgraphNode_st {
    struct CUgraph_st *graph;
    size_t index;
    wm_rt_work work; /* with its own data */
    size_t *after;   /* indices */
    size_t after_count;
    const struct CUgraphNode_st *original;
    bool disabled;
    void **arguments;  /* that the program has been shown */
    wm_wire_turn turn; /* of its latest replay */
} graph_node;

typedef struct CUgraph_st {
    struct CUgraph_st *next;
    graph_node **nodes;
    size_t count;
    size_t *order;       /* of an executable one: each node comes after all that it follows */
    wm_wire_clock clock; /* its launches follow each other */
} recorded_graph;

static recorded_graph *all_graphs;

static bool is_live(const void *given) {
    const recorded_graph *graph = all_graphs;
    while (graph != NULL && graph != given) {
        graph = graph->next;
    }
    return graph != NULL;
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags) {
    WM_RT_ENTER;
    WM_RT_VALID(graph != NULL && flags == 0);
    *graph = all_graphs = wm_rt_clone(&(recorded_graph){all_graphs}, sizeof(recorded_graph));
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    FIND_GRAPH(graph);
    recorded_graph **link = &all_graphs;
    while (*link != graph) {
        link = &(*link)->next;
    }
    *link = graph->next;
    for (size_t i = 0; i < graph->count; i++) {
        free((void *)(uintptr_t)graph->nodes[i]->work.data);
        free(graph->nodes[i]->after);
        free(graph->nodes[i]->arguments);
        free(graph->nodes[i]);
    }
    free(graph->nodes);
    free(graph->order);
    free(graph);
    return cudaSuccess;
}

static void set_work(graph_node *node, wm_rt_work work) {
    void *before = (void *)(uintptr_t)node->work.data;
    node->work = work;
    node->work.data = wm_rt_clone(work.data, work.bytes);
    free(before);
}

static graph_node *add_node(recorded_graph *graph, wm_rt_work work, const cudaGraphNode_t *after,
                            size_t count) {
    graph_node *node = wm_rt_clone(&(graph_node){graph, graph->count}, sizeof *node);
    set_work(node, work);
    for (size_t i = 0; i < count; i++) {
        WM_RT_PUSH(node->after, node->after_count, after[i]->index);
    }
    WM_RT_PUSH(graph->nodes, graph->count, node);
    return node;
}

void wm_rt_graph_record(cudaGraph_t graph, wm_rt_work work, wm_rt_frontier *frontier) {
    graph_node *node = add_node(graph, work, frontier->nodes, frontier->count);
    frontier->count = 0;
    WM_RT_PUSH(frontier->nodes, frontier->count, node);
}

bool wm_rt_node_is_followed(cudaGraphNode_t node) {
    bool followed = false;
    for (size_t i = 0; i < node->graph->count; i++) {
        for (size_t k = 0; k < node->graph->nodes[i]->after_count; k++) {
            followed |= node->graph->nodes[i]->after[k] == node->index;
        }
    }
    return followed;
}

/* Those that follow nothing there follow `start`, if that is not NULL. */
static void copy_nodes(recorded_graph *into, const recorded_graph *from, graph_node *start) {
    const size_t first = into->count;
    for (size_t i = 0; i < from->count; i++) {
        const graph_node *source = from->nodes[i];
        graph_node *node =
            add_node(into, source->work, &start, start != NULL && source->after_count == 0);
        node->original = source;
        for (size_t k = 0; k < source->after_count; k++) {
            WM_RT_PUSH(node->after, node->after_count, first + source->after[k]);
        }
    }
}

/* Between two empty nodes. Returns the second. */
static graph_node *add_child(recorded_graph *graph, const recorded_graph *child,
                             const cudaGraphNode_t *after, size_t count) {
    graph_node *start = add_node(graph, (wm_rt_work){WM_RT_EMPTY}, after, count);
    copy_nodes(graph, child, start);
    return add_node(graph, (wm_rt_work){WM_RT_EMPTY}, graph->nodes + start->index,
                    child->count + 1);
}

cudaError_t wm_rt_graph_embed(cudaGraphExec_t graph, cudaGraph_t into, wm_rt_frontier *frontier) {
    WM_RT_VALID(is_live(graph));
    graph_node *end =
        add_child(into, (const recorded_graph *)(void *)graph, frontier->nodes, frontier->count);
    frontier->count = 0;
    WM_RT_PUSH(frontier->nodes, frontier->count, end);
    return cudaSuccess;
}

static bool are_nodes_of(const recorded_graph *graph, const cudaGraphNode_t *nodes, size_t count) {
    bool all = nodes != NULL || count == 0;
    for (size_t i = 0; all && i < count; i++) {
        all = nodes[i] != NULL && nodes[i]->graph == graph;
    }
    return all;
}

static cudaError_t add_given(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                             size_t count, wm_rt_work work) {
    FIND_GRAPH(graph);
    WM_RT_VALID(node != NULL && are_nodes_of(graph, after, count));
    *node = add_node(graph, work, after, count);
    return cudaSuccess;
}

static cudaError_t set_given(graph_node *node, wm_rt_work work) {
    WM_RT_VALID(node != NULL && node->work.kind == work.kind);
    set_work(node, work);
    return cudaSuccess;
}

/* NULL if there is none. */
static graph_node *copy_in(const void *given, const graph_node *original) {
    const recorded_graph *graph = given;
    for (size_t i = 0; is_live(graph) && i < graph->count; i++) {
        if (graph->nodes[i]->original == original) {
            return graph->nodes[i];
        }
    }
    return NULL;
}

static cudaError_t kernel_work(const struct cudaKernelNodeParams *params, wm_rt_work *work) {
    return wm_rt_launch_work(
        params->func,
        &(cudaLaunchConfig_t){params->gridDim, params->blockDim, params->sharedMemBytes},
        params->kernelParams, false, work);
}

static cudaError_t host_work(const struct cudaHostNodeParams *params, wm_rt_work *work) {
    static wm_rt_host_call call;
    WM_RT_VALID(params->fn != NULL);
    call = (wm_rt_host_call){params->fn, params->userData};
    *work = wm_rt_host_work(&call);
    return cudaSuccess;
}

#define MAKE_WORK(make)                                                                            \
    WM_RT_ENTER;                                                                                   \
    wm_rt_work work;                                                                               \
    WM_RT_VALID(params != NULL);                                                                   \
    WM_RT_TRY(make(params, &work))

#define DEFINE_NODES(Kind, type, make)                                                             \
    cudaError_t cudaGraphAdd##Kind##Node(cudaGraphNode_t *node, cudaGraph_t graph,                 \
                                         const cudaGraphNode_t *after, size_t count,               \
                                         const struct type *params) {                              \
        MAKE_WORK(make);                                                                           \
        return add_given(node, graph, after, count, work);                                         \
    }                                                                                              \
    cudaError_t cudaGraph##Kind##NodeSetParams(cudaGraphNode_t node, const struct type *params) {  \
        MAKE_WORK(make);                                                                           \
        return set_given(node, work);                                                              \
    }                                                                                              \
    cudaError_t cudaGraphExec##Kind##NodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t node,    \
                                                   const struct type *params) {                    \
        MAKE_WORK(make);                                                                           \
        return set_given(copy_in(graph, node), work);                                              \
    }
DEFINE_NODES(Kernel, cudaKernelNodeParams, kernel_work)
DEFINE_NODES(Memcpy, cudaMemcpy3DParms, wm_rt_copy_work)
DEFINE_NODES(Memset, cudaMemsetParams, wm_rt_fill_work)
DEFINE_NODES(Host, cudaHostNodeParams, host_work)

#define ONE_ROW(to, from, bytes, way)                                                              \
    &(struct cudaMemcpy3DParms) {                                                                  \
        .srcPtr = {(void *)(uintptr_t)(from), bytes, bytes, 1}, .dstPtr = {to, bytes, bytes, 1},   \
        .extent = {bytes, 1, 1}, .kind = (way)                                                     \
    }

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                     const cudaGraphNode_t *after, size_t count, void *to,
                                     const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return cudaGraphAddMemcpyNode(node, graph, after, count, ONE_ROW(to, from, bytes, kind));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *to, const void *from,
                                           size_t bytes, enum cudaMemcpyKind kind) {
    return cudaGraphMemcpyNodeSetParams(node, ONE_ROW(to, from, bytes, kind));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t graph, cudaGraphNode_t node,
                                               void *to, const void *from, size_t bytes,
                                               enum cudaMemcpyKind kind) {
    return cudaGraphExecMemcpyNodeSetParams(graph, node, ONE_ROW(to, from, bytes, kind));
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                  const cudaGraphNode_t *after, size_t count) {
    return add_given(node, graph, after, count, (wm_rt_work){WM_RT_EMPTY});
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                       const cudaGraphNode_t *after, size_t count,
                                       cudaGraph_t child) {
    FIND_GRAPH(graph);
    WM_RT_VALID(node != NULL && is_live(child) && child != graph &&
                are_nodes_of(graph, after, count));
    *node = add_child(graph, child, after, count);
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, const cudaGraphEdgeData *edges,
                                     size_t count) {
    (void)edges;
#else
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to, size_t count) {
#endif
    FIND_GRAPH(graph);
    WM_RT_VALID(are_nodes_of(graph, from, count) && are_nodes_of(graph, to, count));
    for (size_t i = 0; i < count; i++) {
        WM_RT_PUSH(to[i]->after, to[i]->after_count, from[i]->index);
    }
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node,
                                         struct cudaKernelNodeParams *params) {
    WM_RT_ENTER;
    WM_RT_VALID(node != NULL && params != NULL && node->work.kind == WM_RT_KERNEL);
    node->arguments =
        node->arguments != NULL ? node->arguments : wm_rt_new(WM_WIRE_MOST_PARAMS * sizeof(void *));
    wm_rt_launch_params(node->work, params, node->arguments);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *type) {
    static const enum cudaGraphNodeType types[] = {
        [WM_RT_EMPTY] = cudaGraphNodeTypeEmpty, [WM_RT_KERNEL] = cudaGraphNodeTypeKernel,
        [WM_RT_COPY] = cudaGraphNodeTypeMemcpy, [WM_RT_FILL] = cudaGraphNodeTypeMemset,
        [WM_RT_HOST] = cudaGraphNodeTypeHost,   [WM_RT_OTHER] = cudaGraphNodeTypeGraph};
    WM_RT_VALID(node != NULL && type != NULL);
    *type = types[node->work.kind];
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    FIND_GRAPH(graph);
    WM_RT_VALID(count != NULL);
    for (size_t i = 0; nodes != NULL && i < *count; i++) {
        nodes[i] = i < graph->count ? graph->nodes[i] : NULL;
    }
    *count = nodes == NULL || graph->count < *count ? graph->count : *count;
    return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph) {
    FIND_GRAPH(graph);
    WM_RT_TRY(cudaGraphCreate(clone, 0));
    copy_nodes(*clone, graph, NULL);
    return cudaSuccess;
}

/* False if they follow each other in a circle. */
static bool sort_nodes(recorded_graph *graph) {
    bool *placed = wm_rt_new(graph->count);
    size_t count = 0;
    graph->order = wm_rt_new(graph->count * sizeof *graph->order);
    for (size_t before = SIZE_MAX; count != before;) {
        before = count;
        for (size_t i = 0; i < graph->count; i++) {
            bool ready = !placed[i];
            for (size_t k = 0; ready && k < graph->nodes[i]->after_count; k++) {
                ready = placed[graph->nodes[i]->after[k]];
            }
            if (ready) {
                placed[graph->order[count++] = i] = true;
            }
        }
    }
    free(placed);
    return count == graph->count;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *made, cudaGraph_t graph,
                                          unsigned long long flags) {
    WM_RT_ENTER;
    cudaGraph_t clone = NULL;
    WM_RT_VALID(made != NULL && (flags & cudaGraphInstantiateFlagDeviceLaunch) == 0);
    WM_RT_TRY(cudaGraphClone(&clone, graph));
    if (!sort_nodes(clone)) {
        cudaGraphDestroy(clone);
        return wm_rt_note(cudaErrorInvalidValue);
    }
    *made = (void *)clone;
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *made, cudaGraph_t graph,
                                 unsigned long long flags) {
    return cudaGraphInstantiateWithFlags(made, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
    return cudaGraphDestroy((void *)graph);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graph, cudaStream_t stream) {
    FIND_GRAPH(graph);
    WM_RT_STREAM(stream);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t graph, cudaGraphNode_t node, unsigned enabled) {
    WM_RT_ENTER;
    graph_node *own = copy_in(graph, node);
    WM_RT_VALID(own != NULL);
    own->disabled = enabled == 0;
    return cudaSuccess;
}

static enum cudaGraphExecUpdateResult compare_shapes(const recorded_graph *old,
                                                     const recorded_graph *fresh) {
    for (size_t i = 0; old->count == fresh->count && i < old->count; i++) {
        const graph_node *a = old->nodes[i];
        const graph_node *b = fresh->nodes[i];
        if (a->after_count != b->after_count ||
            (a->after_count > 0 &&
             memcmp(a->after, b->after, a->after_count * sizeof *a->after) != 0)) {
            return cudaGraphExecUpdateErrorTopologyChanged;
        }
        if (a->work.kind != b->work.kind) {
            return cudaGraphExecUpdateErrorNodeTypeChanged;
        }
    }
    return old->count == fresh->count ? cudaGraphExecUpdateSuccess
                                      : cudaGraphExecUpdateErrorTopologyChanged;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t given, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo *outcome) {
    FIND_GRAPH(graph);
    const recorded_graph *old = (const void *)given;
    WM_RT_VALID(is_live(old) && outcome != NULL);
    *outcome = (cudaGraphExecUpdateResultInfo){compare_shapes(old, graph)};
    WM_RT_NEED(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    for (size_t i = 0; i < old->count; i++) {
        set_work(old->nodes[i], graph->nodes[i]->work);
    }
    return cudaSuccess;
}

cudaError_t wm_rt_graph_replay(cudaGraphExec_t given, wm_wire_clock *clock) {
    recorded_graph *graph = (void *)given;
    WM_RT_VALID(is_live(graph) && graph->order != NULL);
    wm_rt_join(clock, &graph->clock);
    graph->clock = *clock;
    for (size_t i = 0; i < graph->count; i++) {
        graph_node *node = graph->nodes[graph->order[i]];
        node->turn = (wm_wire_turn){*clock, .place = WM_WIRE_GRAPH};
        for (size_t k = 0; k < node->after_count; k++) {
            const graph_node *before = graph->nodes[node->after[k]];
            wm_rt_join(&node->turn.clock, &before->turn.clock);
            if (node->work.dependent && before->work.kind == WM_RT_KERNEL) {
                node->turn.primary_chain = before->turn.chain;
                node->turn.primary_count = before->turn.clock.of[before->turn.chain];
            }
        }
        wm_rt_issue(node->disabled ? (wm_rt_work){WM_RT_EMPTY} : node->work, &node->turn);
        wm_rt_join(&graph->clock, &node->turn.clock);
    }
    *clock = graph->clock;
    return cudaSuccess;
}
