// Probes of the way to memory, and of launching.
#include "kernels/common/async.cuh"
#include "kernels/machine/count.cuh"

namespace {

__device__ unsigned place() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// The table holds zeros, so each load only delays the next one's address.
template <bool cached>
__device__ void chase(unsigned *out, const unsigned *table, unsigned words, unsigned lines,
                      unsigned rounds) {
    unsigned at = threadIdx.x % lines * 32;
#pragma unroll 16
    for (unsigned round = 0; round < rounds; round++) {
        const unsigned *next = table + (at & (words - 1));
        at += lines * 32 + (cached ? __ldca(next) : __ldcg(next));
    }
    give(out, at / (lines * 32), rounds, 1);
}

// The table holds ones. A block reads its own stretch, and the stretches wrap round.
__device__ const uint4 *vector_at(const uint4 *table, unsigned vectors, unsigned rounds,
                                  unsigned round) {
    return table + (((blockIdx.x * rounds + round) * blockDim.x + threadIdx.x) & (vectors - 1));
}

__device__ unsigned sum_of(uint4 vector) {
    return vector.x + vector.y + vector.z + vector.w;
}

template <bool cached>
__device__ void read(unsigned *out, const uint4 *table, unsigned vectors, unsigned rounds) {
    unsigned sum = 0;
#pragma unroll 4
    for (unsigned round = 0; round < rounds; round++) {
        const uint4 *next = vector_at(table, vectors, rounds, round);
        sum += sum_of(cached ? __ldca(next) : __ldcg(next));
    }
    give(out, sum, rounds, 4);
}

// Each thread then reads what the opposite one has brought.
template <typename Copy, typename Wait>
__device__ void stage(unsigned *out, const uint4 *table, unsigned vectors, unsigned rounds,
                      Copy copy, Wait wait) {
    extern __shared__ uint4 staged[];
    unsigned sum = 0;
    for (unsigned first = 0; first < rounds; first += PROBE_STAGED) {
#pragma unroll
        for (unsigned i = 0; i < PROBE_STAGED; i++) {
            copy(&staged[i * blockDim.x + threadIdx.x],
                 vector_at(table, vectors, rounds, first + i));
        }
        wait();
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < PROBE_STAGED; i++) {
            sum += first + i < rounds ? sum_of(staged[(i + 1) * blockDim.x - 1 - threadIdx.x]) : 0;
        }
        __syncthreads();
    }
    give(out, sum, rounds, 4);
}

template <typename Value>
__device__ void add(Value *to, unsigned rounds) {
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
        atomicAdd(to, Value(1));
    }
}

// Of an unrolled loop's stores, ptxas would keep only the last.
__device__ void store(unsigned *out, unsigned index, unsigned rounds) {
#pragma unroll 1
    for (unsigned round = 1; round <= rounds; round++) {
        __stwb(out + index, index + round);
    }
}

} // namespace

#define KERNEL extern "C" __global__ void

KERNEL latency_cached(unsigned *out, const unsigned *table, unsigned words, unsigned lines,
                      unsigned rounds) {
    chase<true>(out, table, words, lines, rounds);
}

KERNEL latency_past_l1(unsigned *out, const unsigned *table, unsigned words, unsigned lines,
                       unsigned rounds) {
    chase<false>(out, table, words, lines, rounds);
}

KERNEL bandwidth_cached(unsigned *out, const uint4 *table, unsigned vectors, unsigned rounds) {
    read<true>(out, table, vectors, rounds);
}

KERNEL bandwidth_past_l1(unsigned *out, const uint4 *table, unsigned vectors, unsigned rounds) {
    read<false>(out, table, vectors, rounds);
}

KERNEL bandwidth_load_store(unsigned *out, const uint4 *table, unsigned vectors, unsigned rounds) {
    stage(
        out, table, vectors, rounds, [](uint4 *to, const uint4 *from) { *to = __ldg(from); },
        [] {});
}

#if __CUDA_ARCH__ >= 800
KERNEL bandwidth_cp_async(unsigned *out, const uint4 *table, unsigned vectors, unsigned rounds) {
    stage(
        out, table, vectors, rounds,
        [](uint4 *to, const uint4 *from) { async::copy(async::shared(to), from); },
        [] {
            async::commit();
            async::wait_groups<0>();
        });
}
#endif

KERNEL atomics_spread(unsigned *table, unsigned rounds) {
    add(table + place(), rounds);
}

KERNEL atomics_one_line(unsigned *table, unsigned rounds) {
    add(table + threadIdx.x % 32, rounds);
}

KERNEL atomics_doubles(double *table, unsigned rounds) {
    add(table + threadIdx.x % 32, rounds);
}

KERNEL atomics_one_integer(unsigned *table, unsigned rounds) {
    add(table, rounds);
}

KERNEL atomics_one_real(float *table, unsigned rounds) {
    add(table, rounds);
}

KERNEL stores_rows(unsigned *out, unsigned rounds) {
    store(out, place(), rounds);
}

KERNEL stores_scattered(unsigned *out, unsigned rounds) {
    store(out, blockIdx.x * blockDim.x + threadIdx.x % 32 * (blockDim.x / 32) + threadIdx.x / 32,
          rounds);
}

KERNEL launch_empty(unsigned *out, unsigned rounds) {
    if (threadIdx.x == 0) {
        out[blockIdx.x] = blockIdx.x + rounds;
    }
}
