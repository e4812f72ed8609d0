/* The driver API's streams, events and captured graphs, whose handles are the runtime's. */
#include "runtime/driver/driver.h"

/* clang-format off */
WM_FRONT(cuStreamCreate, (CUstream *stream, unsigned flags),
         cudaStreamCreateWithFlags(stream, flags))
WM_FRONT(cuStreamCreateWithPriority, (CUstream *stream, unsigned flags, int priority),
         cudaStreamCreateWithPriority(stream, flags, priority))
WM_FRONT(cuStreamDestroy, (CUstream stream), cudaStreamDestroy(stream))
WM_FRONT(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
WM_FRONT(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
WM_FRONT(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
         cudaStreamWaitEvent(stream, event, flags))
WM_FRONT(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode),
         cudaStreamBeginCapture(stream, (enum cudaStreamCaptureMode)mode))
WM_FRONT(cuStreamEndCapture, (CUstream stream, CUgraph *graph), cudaStreamEndCapture(stream, graph))
WM_FRONT(cuGraphInstantiateWithFlags, (CUgraphExec *made, CUgraph graph, unsigned long long flags),
         cudaGraphInstantiateWithFlags(made, graph, flags))
WM_FRONT(cuGraphLaunch, (CUgraphExec graph, CUstream stream), cudaGraphLaunch(graph, stream))
WM_FRONT(cuGraphDestroy, (CUgraph graph), cudaGraphDestroy(graph))
WM_FRONT(cuGraphExecDestroy, (CUgraphExec graph), cudaGraphExecDestroy(graph))
WM_FRONT(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void *context),
         cudaLaunchHostFunc(stream, function, context))
WM_FRONT(cuEventCreate, (CUevent *event, unsigned flags), cudaEventCreateWithFlags(event, flags))
WM_FRONT(cuEventDestroy, (CUevent event), cudaEventDestroy(event))
WM_FRONT(cuEventRecord, (CUevent event, CUstream stream), cudaEventRecord(event, stream))
WM_FRONT(cuEventSynchronize, (CUevent event), cudaEventSynchronize(event))
WM_FRONT(cuEventQuery, (CUevent event), cudaEventQuery(event))
WM_FRONT(cuEventElapsedTime, (float *milliseconds, CUevent from, CUevent to),
         cudaEventElapsedTime(milliseconds, from, to))
/* clang-format on */
