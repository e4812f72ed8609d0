// Kernels that each break one rule.
#include <cassert>

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, const unsigned *in, int n)

KERNEL(reads_past_end) {
    out[threadIdx.x] = in[threadIdx.x + n];
}

KERNEL(writes_before_start) {
    out[int(threadIdx.x) - n] = 1;
}

KERNEL(follows_null) {
    out[0] = *reinterpret_cast<const unsigned *>(size_t(in[0]));
}

KERNEL(misaligned) {
    out[0] = reinterpret_cast<const uint4 *>(in + n)->w +
             reinterpret_cast<const uint4 *>(in + n)->x +
             __ldg(reinterpret_cast<const uint2 *>(in + n)).y;
}

KERNEL(overruns_shared_array) {
    __shared__ unsigned first[64], second[64];
    first[threadIdx.x] = second[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = first[threadIdx.x + n] + second[63 - threadIdx.x];
}

KERNEL(reads_unwritten) {
    __shared__ unsigned cells[128];
    cells[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = cells[threadIdx.x + n] + 1;
}

// n is the distance between the writer and the reader: within a warp, or across warps.
KERNEL(misses_barrier) {
    __shared__ unsigned cells[64];
    cells[threadIdx.x] = 0;
    __syncthreads();
    cells[threadIdx.x] = in[threadIdx.x] + 1;
    out[threadIdx.x] = cells[threadIdx.x ^ n];
}

KERNEL(overwrites_too_soon) {
    __shared__ unsigned cells[64];
    for (int round = 0; round < n; round++) {
        cells[threadIdx.x] = in[threadIdx.x] + round;
        __syncthreads();
        out[threadIdx.x] += cells[63 - threadIdx.x];
    }
}

// Its only race is one warp's write after its read of what a barrier had settled.
KERNEL(overwrites_what_was_settled) {
    __shared__ unsigned cells[64];
    cells[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < 32) {
        cells[threadIdx.x] = cells[threadIdx.x ^ n] + 1;
    }
    __syncthreads();
    out[threadIdx.x] = cells[63 - threadIdx.x];
}

KERNEL(writes_different_values) {
    __shared__ unsigned cell;
    cell = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = cell;
}

KERNEL(deadlocks) {
    asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 32));
}

KERNEL(names_absent_lanes) {
    if (threadIdx.x < n) {
        out[threadIdx.x] = __shfl_sync(~0U, in[threadIdx.x], 0);
    }
    __syncthreads();
    out[64 + threadIdx.x] = 1;
}

KERNEL(runs_away) {
    while (reinterpret_cast<const volatile unsigned *>(in)[0] != n) {
    }
}

KERNEL(asserts) {
    assert(threadIdx.x != n);
}

__device__ __noinline__ unsigned descend(unsigned *out, unsigned depth) {
    return depth == ~0U ? 0 : out[descend(out, depth + 1) % 2]++;
}

KERNEL(overflows_stack) {
    descend(out, in[0]);
}

KERNEL(uses_texture) {
    out[0] = tex1Dfetch<unsigned>(cudaTextureObject_t(n), 0);
}

KERNEL(uses_cube) {
    out[0] = texCubemap<unsigned>(cudaTextureObject_t(n), 0, 0, 1);
}
