/* Graphs: captured, built by hand, updated and replayed. */
#include "check.h"

__global__ void add(int *values, int by) {
    values[threadIdx.x] += by;
}

static int *values, *seen;
static cudaStream_t stream;

static int replay(cudaGraphExec_t graph) {
    CUDA(cudaGraphLaunch(graph, stream));
    CUDA(cudaStreamSynchronize(stream));
    return *seen;
}

/* Two branches, each on its own half. */
static cudaGraph_t capture(int by) {
    cudaStream_t branch;
    cudaEvent_t fork, join;
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    CUDA(cudaStreamCreate(&branch));
    CUDA(cudaEventCreate(&fork));
    CUDA(cudaEventCreate(&join));
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CUDA(cudaEventRecordWithFlags(fork, stream));
    CUDA(cudaStreamWaitEvent(branch, fork));
    CUDA(cudaStreamGetCaptureInfo(branch, &status));
    EXPECT(status == cudaStreamCaptureStatusActive);
    add<<<1, 4, 0, stream>>>(values, by);
    add<<<1, 4, 0, branch>>>(values + 4, 2 * by);
    CUDA(cudaEventRecord(join, branch));
    CUDA(cudaStreamWaitEvent(stream, join));
    CUDA(cudaMemcpyAsync(seen, values + 4, sizeof *seen, cudaMemcpyDeviceToHost, stream));
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaStreamIsCapturing(branch, &status));
    EXPECT(status == cudaStreamCaptureStatusNone);
    return graph;
}

static void try_capture() {
    cudaGraphExec_t made;
    cudaGraphExecUpdateResultInfo outcome;
    cudaGraph_t empty, clone;
    cudaGraphNode_t nodes[3];
    cudaGraphNodeType type;
    size_t count = 3;
    CUDA(cudaGraphClone(&clone, capture(1)));
    CUDA(cudaGraphGetNodes(clone, nodes, &count));
    CUDA(cudaGraphNodeGetType(nodes[2], &type));
    EXPECT(count == 3 && type == cudaGraphNodeTypeMemcpy);
    CUDA(cudaGraphInstantiate(&made, clone));
    CUDA(cudaGraphUpload(made, stream));
    EXPECT(*seen == 0 && replay(made) == 2 && replay(made) == 4);
    CUDA(cudaGraphExecUpdate(made, capture(10), &outcome));
    EXPECT(replay(made) == 24);
    CUDA(cudaGraphCreate(&empty, 0));
    EXPECT(cudaGraphExecUpdate(made, empty, &outcome) == cudaErrorGraphExecUpdateFailure);
    EXPECT(outcome.result == cudaGraphExecUpdateErrorTopologyChanged);
    CUDA(cudaGraphDestroy(clone));
    EXPECT(replay(made) == 44);
    CUDA(cudaGraphExecDestroy(made));

    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    CUDA(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == cudaStreamCaptureModeGlobal);
    CUDA(cudaStreamBeginCapture(stream, mode));
    EXPECT(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(stream, &empty) == cudaErrorStreamCaptureInvalidated);
}

static void negate(void *) {
    *seen = -*seen;
}

static void triple(void *) {
    *seen *= 3;
}

static cudaMemcpy3DParms read_of(int *from) {
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(from, sizeof *from, 1, 1);
    copy.dstPtr = make_cudaPitchedPtr(seen, sizeof *seen, 1, 1);
    copy.extent = make_cudaExtent(sizeof *seen, 1, 1);
    copy.kind = cudaMemcpyDeviceToHost;
    return copy;
}

/* Fills 8 values, adds to the first 4, reads one and changes its sign. */
static void try_nodes() {
    cudaGraph_t graph, outer;
    cudaGraphExec_t made;
    cudaGraphNode_t fill, kernel, gap, copy, host, child;
    int by = 1;
    void *arguments[] = {&values, &by};
    cudaMemsetParams filling = {values, 0, 500, 4, 8, 1};
    cudaKernelNodeParams launch = {(void *)add, 1, 4, 0, arguments};
    cudaMemcpy3DParms reading = read_of(values);
    cudaHostNodeParams call = {negate};
    CUDA(cudaGraphCreate(&graph, 0));
    CUDA(cudaGraphAddHostNode(&host, graph, nullptr, 0, &call));
    CUDA(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
    CUDA(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
    CUDA(cudaGraphAddEmptyNode(&gap, graph, &kernel, 1));
    CUDA(cudaGraphAddMemcpyNode(&copy, graph, &gap, 1, &reading));
#if CUDART_VERSION >= 13000
    CUDA(cudaGraphAddDependencies(graph, &copy, &host, nullptr, 1));
#else
    CUDA(cudaGraphAddDependencies(graph, &copy, &host, 1));
#endif
    by = 7;
    CUDA(cudaGraphInstantiateWithFlags(&made, graph, 0));
    EXPECT(replay(made) == -501);
    CUDA(cudaGraphExecKernelNodeSetParams(made, kernel, &launch));
    EXPECT(replay(made) == -507);
    filling.value = 20;
    CUDA(cudaGraphExecMemsetNodeSetParams(made, fill, &filling));
    EXPECT(replay(made) == -27);
    call.fn = triple;
    CUDA(cudaGraphExecHostNodeSetParams(made, host, &call));
    EXPECT(replay(made) == 81);
    CUDA(cudaGraphExecMemcpyNodeSetParams1D(made, copy, seen, values + 5, 4,
                                            cudaMemcpyDeviceToHost));
    EXPECT(replay(made) == 60);
    CUDA(cudaGraphExecMemcpyNodeSetParams(made, copy, &reading));
    EXPECT(replay(made) == 81);
    CUDA(cudaGraphNodeSetEnabled(made, kernel, 0));
    EXPECT(replay(made) == 60);

    cudaKernelNodeParams kept;
    CUDA(cudaGraphKernelNodeGetParams(kernel, &kept));
    EXPECT(*(int *)kept.kernelParams[1] == 1 && kept.blockDim.x == 4);
    CUDA(cudaGraphKernelNodeSetParams(kernel, &launch));
    CUDA(cudaGraphMemsetNodeSetParams(fill, &filling));
    CUDA(cudaGraphHostNodeSetParams(host, &call));
    CUDA(cudaGraphMemcpyNodeSetParams1D(copy, seen, values + 5, 4, cudaMemcpyDeviceToHost));
    CUDA(cudaGraphInstantiate(&made, graph));
    EXPECT(replay(made) == 60);
    CUDA(cudaGraphMemcpyNodeSetParams(copy, &reading));
    CUDA(cudaGraphCreate(&outer, 0));
    CUDA(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, graph));
    CUDA(
        cudaGraphAddMemcpyNode1D(&copy, outer, &child, 1, values, seen, 4, cudaMemcpyHostToDevice));
    CUDA(cudaGraphInstantiate(&made, outer));
    for (int turn = 0; turn < 5; turn++) {
        EXPECT(replay(made) == 81);
    }
    CUDA(cudaMemcpy(&by, values, sizeof by, cudaMemcpyDeviceToHost));
    EXPECT(by == 81);
}

int main() {
    CUDA(cudaStreamCreate(&stream));
    CUDA(cudaMalloc(&values, 32));
    CUDA(cudaMemset(values, 0, 32));
    CUDA(cudaMallocHost(&seen, sizeof *seen));
    *seen = 0;
    try_capture();
    try_nodes();
}
