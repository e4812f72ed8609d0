// A small kernel for each bound of the estimate, and for each kind of wait.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

constexpr int TURNS = 64;
constexpr int CHAINS = 8;

__device__ unsigned place() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// TURNS * CHAINS steps a thread, in chains that do not wait for each other.
template <typename T, typename Step>
__device__ void repeat(float *out, T seed, Step step) {
    T values[CHAINS];
    for (int i = 0; i < CHAINS; i++) {
        values[i] = seed + T(i + threadIdx.x);
    }
#pragma unroll 8
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < CHAINS; i++) {
            values[i] = step(values[i]);
        }
    }
    for (int i = 1; i < CHAINS; i++) {
        values[0] += values[i];
    }
    out[place()] = float(values[0]);
}

__global__ void dram(float *out, const float *in) {
    reinterpret_cast<float4 *>(out)[place()] = reinterpret_cast<const float4 *>(in)[place()];
}

__global__ void l2(float *out, const float *in) {
    float sum = 0;
    for (int turn = 0; turn < 16; turn++) {
        sum += __ldcg(in + (place() + 4096 * turn) % 65536);
    }
    out[place()] = sum;
}

__global__ void l1(float *out, const float *in) {
    float sum = 0;
    for (int turn = 0; turn < 32; turn++) {
        sum += in[threadIdx.x % 32 * 32 + turn];
    }
    out[place()] = sum;
}

__global__ void shared(float *out, const float *in) {
    __shared__ volatile float tile[256 * 32];
    for (int turn = 0; turn < 16; turn++) {
        tile[threadIdx.x * 32 + turn] = turn;
    }
    out[place()] = tile[threadIdx.x * 32];
}

__global__ void issue(float *out, const float *in) {
    unsigned bits = threadIdx.x;
    repeat(out, in[0], [&bits](float x) { return bits = (bits >> 1) ^ bits, x * x * x + 1; });
    out[place()] += bits;
}

__global__ void fp32(float *out, const float *in) {
    repeat(out, in[0], [](float x) { return x * x + 1; });
}

__global__ void fp64(float *out, const float *in) {
    repeat(out, double(in[0]), [](double x) { return x * x + 1; });
}

__global__ void integer(float *out, const float *in) {
    repeat(out, __float_as_uint(in[0]), [](unsigned x) { return (x >> 3) ^ x; });
}

__global__ void special(float *out, const float *in) {
    repeat(out, in[0], [](float x) {
        asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
        return x;
    });
}

__global__ void tensor(float *out, const float *in) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(a, half(in[0]));
    fill_fragment(b, half(in[1]));
    for (int i = 0; i < c.num_elements; i++) {
        c.x[i] = i;
    }
    for (int turn = 0; turn < 16; turn++) {
        mma_sync(c, a, b, c);
    }
    out[place()] = c.x[0] + c.x[2] + c.x[4] + c.x[6];
}

__global__ void atomics(float *out, const float *in) {
    atomicAdd(out, in[place()]);
}

__global__ void latency(float *out, const float *in) {
    float sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < TURNS; turn++) {
        sum += in[place() + 4096 * turn];
    }
    out[place()] = sum;
}

__global__ void barriers(float *out, const float *in) {
#pragma unroll 1
    for (int turn = 0; turn < 16 * TURNS; turn++) {
        __syncthreads();
    }
    out[place()] = 0;
}

__global__ void copies(float *out, const float *in) {
    __shared__ float tile[256];
    float sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < TURNS; turn++) {
        __pipeline_memcpy_async(tile + threadIdx.x, in + place() + 4096 * turn, sizeof *tile);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        sum += tile[threadIdx.x];
    }
    out[place()] = sum;
}

__global__ void launch(float *out, const float *in) {
    out[place()] = 0;
}
