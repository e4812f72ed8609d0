// Kernels of different kinds, each beside the same work in scalar C.
// Usage: kinds NAME UNTIMED TIMED [c]     Prints the wall seconds that one launch takes.
// Each launch has an argument of its own, so that none repeats another.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_fp16.h>
#include <mma.h>
#include <vector>

constexpr int side = 2048, count = side * side, matrix = 512, row_length = 16;

#define BOTH __host__ __device__
#define ARGUMENTS float *out, const float *in, const int *index, int n, float turn

__global__ void stream(ARGUMENTS) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n * n) {
        out[i] = turn * in[i] + 1;
    }
}

static void stream_c(ARGUMENTS) {
    for (int i = 0; i < n * n; i++) {
        out[i] = turn * in[i] + 1;
    }
}

BOTH static void relax(ARGUMENTS, int x, int y) {
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        const int i = y * n + x;
        out[i] = turn * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
}

#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
// A kernel with a thread for each point of a square, and the loops that take its place.
#define SQUARE(name, point)                                                                        \
    __global__ void name(ARGUMENTS) {                                                              \
        point(out, in, index, n, turn, X, Y);                                                      \
    }                                                                                              \
    static void name##_c(ARGUMENTS) {                                                              \
        for (int y = 0; y < n; y++) {                                                              \
            for (int x = 0; x < n; x++) {                                                          \
                point(out, in, index, n, turn, x, y);                                              \
            }                                                                                      \
        }                                                                                          \
    }
SQUARE(stencil, relax)

BOTH static void dot(ARGUMENTS, int x, int y) {
    float sum = turn;
    for (int k = 0; k < n; k++) {
        sum += in[y * n + k] * in[(n + k) * n + x];
    }
    out[y * n + x] = sum;
}
SQUARE(product, dot)

BOTH static void turn_over(ARGUMENTS, int x, int y) {
    out[y * n + x] = turn + in[x * n + y];
}
SQUARE(strided, turn_over)

BOTH static void escape(ARGUMENTS, int x, int y) {
    const float u = 3.0f * x / n - 2 + turn * 1e-6f, v = 3.0f * y / n - 1.5f;
    float a = 0, b = 0;
    int steps = 0;
    for (; steps < 256 && a * a + b * b < 4; steps++) {
        const float next = a * a - b * b + u;
        b = 2 * a * b + v;
        a = next;
    }
    out[y * n + x] = steps;
}
SQUARE(divergent, escape)

BOTH static void gather_row(ARGUMENTS, int x, int y) {
    float sum = turn;
    for (int k = 0; k < row_length; k++) {
        sum += in[index[(y * n + x) * row_length + k] % (1 << 16)];
    }
    out[y * n + x] = sum;
}
SQUARE(gather, gather_row)

BOTH __attribute__((noinline)) static float smooth(float value, float by) {
    return value * value * (3 - 2 * value) + by;
}

BOTH static void call_twice(ARGUMENTS, int x, int y) {
    out[y * n + x] = smooth(smooth(in[y * n + x], turn), 1);
}
SQUARE(calls, call_twice)

__global__ void tiled(ARGUMENTS) {
    __shared__ float a[16][16], b[16][16];
    const int x = threadIdx.x, y = threadIdx.y;
    float sum = turn;
    for (int tile = 0; tile < n; tile += 16) {
        a[y][x] = in[Y * n + tile + x];
        b[y][x] = in[(n + tile + y) * n + X];
        __syncthreads();
        for (int k = 0; k < 16; k++) {
            sum += a[y][k] * b[k][x];
        }
        __syncthreads();
    }
    out[Y * n + X] = sum;
}

__global__ void barriers(ARGUMENTS) {
    __shared__ float sums[256];
    sums[threadIdx.x] = turn * in[X];
    for (unsigned apart = blockDim.x / 2; apart > 0; apart /= 2) {
        __syncthreads();
        if (threadIdx.x < apart) {
            sums[threadIdx.x] += sums[threadIdx.x + apart];
        }
    }
    if (threadIdx.x == 0) {
        out[blockIdx.x] = sums[0];
    }
}

static void barriers_c(ARGUMENTS) {
    for (int i = 0; i < n * n; i++) {
        out[i / 256] = (i % 256 == 0 ? 0 : out[i / 256]) + turn * in[i];
    }
}

__global__ void atomics(ARGUMENTS) {
    __shared__ int bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = X; i < n * n; i += gridDim.x * blockDim.x) {
        atomicAdd(&bins[(index[i] + (int)turn) & 255], 1);
    }
    __syncthreads();
    atomicAdd((int *)out + threadIdx.x, bins[threadIdx.x]);
}

static void atomics_c(ARGUMENTS) {
    for (int i = 0; i < n * n; i++) {
        ((int *)out)[(index[i] + (int)turn) & 255]++;
    }
}

__global__ void shuffles(ARGUMENTS) {
    const float own = __expf(in[X] - turn * 1e-3f);
    float sum = own;
    for (int apart = 16; apart > 0; apart /= 2) {
        sum += __shfl_xor_sync(~0u, sum, apart);
    }
    out[X] = __any_sync(~0u, own > 1) ? own / sum : own;
}

static void shuffles_c(ARGUMENTS) {
    for (int first = 0; first < n * n; first += 32) {
        float sum = 0;
        bool any = false;
        for (int i = first; i < first + 32; i++) {
            sum += out[i] = expf(in[i] - turn * 1e-3f);
            any |= out[i] > 1;
        }
        for (int i = first; any && i < first + 32; i++) {
            out[i] /= sum;
        }
    }
}

__global__ void halves(ARGUMENTS) {
    const __half2 by = __float2half2_rn(turn * 1e-3f), own = __float2half2_rn(in[X]);
    ((__half2 *)out)[X] = __hfma2(__hfma2(own, by, own), own, by);
}

static void halves_c(ARGUMENTS) {
    for (int i = 0; i < n * n; i++) {
        const float by = turn * 1e-3f;
        ((__half2 *)out)[i] = __float2half2_rn((in[i] * by + in[i]) * in[i] + by);
    }
}

// The inputs' bits serve as halves.
__global__ void tensor(ARGUMENTS) {
    using namespace nvcuda::wmma;
    const int x = X / 32 * 16, y = Y * 16;
    const __half *both = (const __half *)index;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, turn);
    for (int k = 0; k < n; k += 16) {
        load_matrix_sync(a, both + y * n + k, n);
        load_matrix_sync(b, both + (n + k) * n + x, n);
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(out + y * n + x, sum, n, mem_row_major);
}

typedef void function(ARGUMENTS);
static const dim3 tile(16, 16);
static const struct {
    const char *name;
    function *kernel, *plain;
    int n;
    dim3 grid, block;
} kinds[] = {
    {"stream", stream, stream_c, side, count / 256, 256},
    {"stencil", stencil, stencil_c, side, {side / 32, side / 8}, {32, 8}},
    {"product", product, product_c, matrix, {matrix / 16, matrix / 16}, tile},
    {"tiled", tiled, product_c, matrix, {matrix / 16, matrix / 16}, tile},
    {"strided", strided, strided_c, side, {side / 32, side / 8}, {32, 8}},
    {"divergent", divergent, divergent_c, 1024, {1024 / 16, 1024 / 16}, tile},
    {"gather", gather, gather_c, matrix, {matrix / 128, matrix}, 128},
    {"calls", calls, calls_c, 1024, {1024 / 256, 1024}, 256},
    {"barriers", barriers, barriers_c, side, count / 256, 256},
    {"atomics", atomics, atomics_c, side, 512, 256},
    {"shuffles", shuffles, shuffles_c, side, count / 256, 256},
    {"halves", halves, halves_c, side, count / 256, 256},
    {"tensor", tensor, product_c, matrix, {matrix / 32, matrix / 32}, {64, 2}},
    {"product-1024", product, product_c, 1024, {1024 / 16, 1024 / 16}, tile},
};

int main(int argc, char **argv) {
    std::vector<float> host_in(count), host_out(count);
    std::vector<int> host_index(count);
    for (int i = 0; i < count; i++) {
        host_index[i] = (i * 2654435761u >> 7) & 0x33ff33ff;
        host_in[i] = host_index[i] % 1000 * 1e-3f;
    }
    float *out, *in;
    int *index;
    cudaMalloc(&out, 4 * count), cudaMalloc(&in, 4 * count), cudaMalloc(&index, 4 * count);
    cudaMemset(out, 0, 4 * count);
    cudaMemcpy(in, host_in.data(), 4 * count, cudaMemcpyHostToDevice);
    cudaMemcpy(index, host_index.data(), 4 * count, cudaMemcpyHostToDevice);
    const int untimed = atoi(argv[2]), timed = atoi(argv[3]);
    for (const auto &kind : kinds) {
        auto start = std::chrono::steady_clock::now();
        for (int turn = 0; strcmp(kind.name, argv[1]) == 0 && turn < untimed + timed; turn++) {
            if (turn == untimed) {
                cudaDeviceSynchronize();
                start = std::chrono::steady_clock::now();
            }
            if (argc > 4) {
                kind.plain(host_out.data(), host_in.data(), host_index.data(), kind.n, turn);
            } else {
                kind.kernel<<<kind.grid, kind.block>>>(out, in, index, kind.n, turn);
            }
            if (turn + 1 == untimed + timed) {
                cudaDeviceSynchronize();
                const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
                printf("seconds %.6f\n", took.count() / timed);
            }
        }
    }
    stream<<<1, 32>>>(out, in, index, 1, 1);
    cudaMemcpy(host_out.data(), out, 4, cudaMemcpyDeviceToHost);
    cudaFree(out), cudaFree(in), cudaFree(index);
}
