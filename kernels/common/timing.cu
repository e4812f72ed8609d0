// The kernels that the timer puts round a sample.
#include "kernels/common/timing.h"

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Holds the stream until the host opens the gate.
extern "C" __global__ void timing_hold(volatile timing_gate *gate) {
    const unsigned long long deadline = nanoseconds() + TIMING_HOLD_MILLISECONDS * 1000000ULL;
    while (gate->open == 0) {
        if (nanoseconds() > deadline) {
            gate->timed_out = 1;
            return;
        }
    }
}

// Empties L2 by reading zeros. Writing would leave dirty lines, and their write-back would be
// charged to the kernel that is timed next.
extern "C" __global__ void timing_flush(uint4 *zeros, unsigned long long bytes) {
    unsigned seen = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes / sizeof(uint4);
         i += gridDim.x * blockDim.x) {
        const uint4 value = __ldcg(&zeros[i]);
        seen |= value.x | value.y | value.z | value.w;
    }
    if (seen != 0) { // Never; but the compiler cannot know, and keeps the loads.
        zeros->x = 0;
    }
}

// Its time is the floor under every sample.
extern "C" __global__ void timing_empty() {
}
