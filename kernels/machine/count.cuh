// Every probe counts its steps with the operation that it times, and gives its index plus the
// rounds that it counted. The compiler is not told that `zero` is 0 and `one` is 1.
#pragma once

#include "kernels/machine/probes.h"

#define PROBE(name)                                                                                \
    extern "C" __global__ void name(unsigned *out, unsigned rounds, unsigned zero, unsigned one)

__device__ inline void give(unsigned *out, unsigned steps, unsigned rounds, unsigned per_round) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    out[index] = index + steps - (per_round - 1) * rounds;
}

// `step` takes a chain's value, the round and the step's number, and adds one. Chains start apart,
// and differ by lane, so that none can stand for another.
template <typename Value, int chains = PROBE_CHAINS, int rounds_at_once = 1, typename Step>
__device__ void count(unsigned *out, unsigned rounds, Step step) {
    constexpr int STEPS = PROBE_CHAINS * PROBE_DEPTH;
    Value values[chains];
#pragma unroll
    for (int i = 0; i < chains; i++) {
        values[i] = Value(threadIdx.x % 16 + i);
    }
#pragma unroll rounds_at_once
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < STEPS; i++) {
            values[i % chains] = step(values[i % chains], round, i);
        }
    }
    unsigned steps = 0;
#pragma unroll
    for (int i = 0; i < chains; i++) {
        steps += unsigned(values[i]) - (threadIdx.x % 16 + i);
    }
    give(out, steps, rounds, STEPS);
}
