/* Pairs of programs that differ in one step of ordering. The arguments are a case's number, and
 * "right" or "wrong". */
#include "check.h"

#include <cublas_v2.h>
#include <string.h>
#include <thread>
#include <unistd.h>

enum {
    COUNT = 4096,
    BYTES = COUNT * sizeof(float),
    HALF = COUNT / 2
};

__global__ void produce(float *to, int step = 1) {
    to[(blockIdx.x * blockDim.x + threadIdx.x) * step] = threadIdx.x + 1;
}

__global__ void consume(float *to, const float *from) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = 2 * from[i];
}

__global__ void count_up(float *total) {
    atomicAdd(total, 1);
}

__global__ void follow(float *to, const float *from, bool waits) {
    if (waits) {
        cudaGridDependencySynchronize();
    }
    to[threadIdx.x] = from[threadIdx.x];
}

__constant__ float factor;

__global__ void scale(float *to) {
    to[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

static bool right;
static float *a, *b, *c, *pinned, *managed;
static float pageable[COUNT];
static volatile float sink;
static cudaStream_t s, t, blocking;

#define ALL(stream) COUNT / 256, 256, 0, stream
#define HALVES(stream) HALF / 256, 256, 0, stream

static cudaEvent_t mark(cudaStream_t stream) {
    cudaEvent_t event;
    CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUDA(cudaEventRecord(event, stream));
    return event;
}

static void after(cudaStream_t later, cudaStream_t earlier, bool wanted = right) {
    CUDA(wanted ? cudaStreamWaitEvent(later, mark(earlier)) : cudaSuccess);
}

static void await(cudaStream_t stream, bool wanted = right) {
    CUDA(wanted ? cudaStreamSynchronize(stream) : cudaSuccess);
}

static void copy(void *to, const void *from, cudaStream_t stream, size_t bytes = BYTES) {
    CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

static void read_pinned(void *) {
    sink = pinned[9];
}

static void replay(cudaGraph_t graph) {
    cudaGraphExec_t made;
    CUDA(cudaGraphInstantiate(&made, graph));
    CUDA(cudaGraphLaunch(made, s));
}

/* Four chunks go up, through a kernel and down, in two streams, each with a buffer of its own. */
static void overlap_chunks(bool shares_input, bool waits_for_host) {
    for (int chunk = 0; chunk < 4; chunk++) {
        const cudaStream_t own = chunk % 2 ? t : s;
        float *staged = a + (shares_input ? 0 : chunk % 2 * HALF),
              *host = pinned + chunk % 2 * HALF;
        await(own, waits_for_host);
        memset(host, chunk, BYTES / 2);
        copy(staged, host, own, BYTES / 2);
        consume<<<HALVES(own)>>>(b + chunk % 2 * HALF, staged);
        copy(host, b + chunk % 2 * HALF, own, BYTES / 2);
    }
}

/* clang-format off */
static void (*const cases[])() = {
    /* Between streams: each kind of conflict, and each kind of work. */
    [] { produce<<<ALL(s)>>>(a); after(t, s); consume<<<ALL(t)>>>(b, a); },
    [] { consume<<<ALL(s)>>>(b, a); after(t, s); produce<<<ALL(t)>>>(a); },
    [] { produce<<<HALVES(s)>>>(a); produce<<<HALVES(t)>>>(a + HALF - !right); },
    [] { produce<<<HALVES(s)>>>(a, 2); produce<<<HALVES(t)>>>(a + right, 2); },
    [] { copy(a, pinned, s); after(t, s); consume<<<ALL(t)>>>(b, a); },
    [] { produce<<<ALL(s)>>>(a); after(t, s); copy(pinned, a, t); },
    [] { cudaMemsetAsync(a, 0, 4, s); after(t, s); count_up<<<1, 32, 0, t>>>(a);
         count_up<<<1, 32, 0, s>>>(a); },
    [] { copy(b, a, s); after(t, s); copy(c, b, t); },
    [] { cudaMemset2DAsync(a, 64, 0, 32, 8, s);
         cudaMemset2DAsync(a + 7 + right, 64, 0, 32, 8, t); },
    [] { cublasHandle_t h; const float two = 2; cublasCreate(&h); cublasSetStream(h, right ? s : t);
         produce<<<ALL(s)>>>(a); cublasSscal(h, COUNT, &two, a, 1); },
    /* Events that order too little. */
    [] { const cudaEvent_t early = mark(s); produce<<<ALL(s)>>>(a);
         cudaStreamWaitEvent(t, right ? mark(s) : early); consume<<<ALL(t)>>>(b, a); },
    [] { produce<<<ALL(s)>>>(a); after(blocking, s, true); after(t, blocking);
         consume<<<ALL(t)>>>(b, a); },
    [] { produce<<<ALL(s)>>>(a); await(right ? s : t, true); consume<<<ALL(t)>>>(b, a); },
    /* The default streams. */
    [] { produce<<<ALL(0)>>>(a); consume<<<ALL(right ? blocking : s)>>>(b, a); },
    [] { produce<<<ALL(right ? blocking : s)>>>(a);
         cudaMemcpy(pageable, a, BYTES, cudaMemcpyDeviceToHost); },
    [] { cudaMemset(a, 0, BYTES); await(0); consume<<<ALL(s)>>>(b, a); },
    [] { cudaMemcpy(b, a, BYTES, cudaMemcpyDeviceToDevice); await(0); consume<<<ALL(s)>>>(c, b); },
    [] { produce<<<ALL(cudaStreamPerThread)>>>(a);
         consume<<<ALL(right ? cudaStreamLegacy : blocking)>>>(b, a); },
    [] { produce<<<ALL(cudaStreamPerThread)>>>(a); await(cudaStreamPerThread);
         std::thread([] { consume<<<ALL(cudaStreamPerThread)>>>(b, a); }).join(); },
    /* The host. */
    [] { copy(pinned, a, s); await(s); sink = pinned[100]; },
    [] { copy(a, right ? pageable : pinned, s); pageable[5] = pinned[5] = 1; },
    [] { produce<<<ALL(s)>>>(managed); while (right && cudaStreamQuery(s) != cudaSuccess) {}
         sink = managed[COUNT - 1]; },
    [] { consume<<<HALVES(s)>>>(a, managed); managed[HALF - !right] = 1; },
    [] { produce<<<ALL(s)>>>(pinned); const cudaEvent_t done = mark(right ? s : t);
         cudaEventSynchronize(done); sink = pinned[0]; },
    [] { copy(pinned, a, s); cudaLaunchHostFunc(right ? s : t, read_pinned, nullptr); await(t, true); },
    [] { overlap_chunks(!right, true); },
    [] { overlap_chunks(false, right); },
    /* Memory in streams. */
    [] { float *own; cudaMallocAsync(&own, BYTES, s); after(t, s); produce<<<ALL(t)>>>(own); },
    [] { float *own; cudaMallocAsync(&own, BYTES, s); produce<<<ALL(s)>>>(own); after(t, s);
         cudaFreeAsync(own, t); cudaMallocAsync(&own, BYTES, s); produce<<<ALL(s)>>>(own); },
    /* Dependent launches, graphs, and a launch that has come many times. */
    [] { cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
         early.val.programmaticStreamSerializationAllowed = 1;
         const cudaLaunchConfig_t launch = {1, 32, 0, s, &early, 1};
         produce<<<ALL(s)>>>(a); cudaLaunchKernelEx(&launch, follow, b, a, right); },
    [] { cudaGraph_t graph; cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
         after(t, s, true); produce<<<ALL(s)>>>(a); after(t, s); consume<<<ALL(t)>>>(b, a);
         after(s, t, true); cudaStreamEndCapture(s, &graph); replay(graph); },
    [] { for (int turn = 0; turn < 20; turn++) { produce<<<ALL(s)>>>(a); await(s, turn < 19 || right); }
         copy(pinned, a, t); },
    /* Constant memory; and a file, while the rest of a page is in flight. */
    [] { scale<<<ALL(s)>>>(a); after(t, s); cudaMemcpyToSymbolAsync(factor, b, sizeof factor, 0, cudaMemcpyDefault, t); },
    [] { copy(pinned + 500, a, s, 2000); FILE *file = tmpfile();
         EXPECT(write(fileno(file), pinned + (right ? 0 : 1), 2000) == 2000); },
    [] { copy(pinned, a, s); await(s); EXPECT(fwrite(pinned, BYTES, 1, tmpfile()) == 1); },
};
/* clang-format on */

int main(int count, char **words) {
    EXPECT(count == 3 && (size_t)atoi(words[1]) < sizeof cases / sizeof *cases);
    right = strcmp(words[2], "right") == 0;
    CUDA(cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking));
    CUDA(cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking));
    CUDA(cudaStreamCreate(&blocking));
    CUDA(cudaMallocHost(&pinned, BYTES));
    CUDA(cudaMallocManaged(&managed, BYTES));
    memset(pinned, 0, BYTES);
    memset(managed, 0, BYTES);
    for (float **memory : {&a, &b, &c}) {
        CUDA(cudaMalloc(memory, BYTES));
        produce<<<ALL(0)>>>(*memory);
    }
    CUDA(cudaDeviceSynchronize());
    cases[atoi(words[1])]();
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaGetLastError());
}
