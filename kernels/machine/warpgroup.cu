// The probe of wgmma.
#include "kernels/common/warpgroup.cuh"
#include "kernels/machine/count.cuh"

#ifdef WARPGROUPS
// Every element is 1/16, so that each product adds 1/16.
PROBE(probe_warpgroup) {
    __shared__ __align__(1024) unsigned factors[256 * 32];
    for (unsigned i = threadIdx.x; i < 256 * 32; i += blockDim.x) {
        factors[i] = 0x2c002c00 * one;
    }
    async::fence_proxy();
    __syncthreads();
    const uint64_t tile = warpgroup::describe(async::shared(factors));
    warpgroup::Sums sums = {};
    for (unsigned round = 0; round < rounds; round++) {
        warpgroup::fence();
#pragma unroll
        for (unsigned i = 0; i < 16; i++) {
            warpgroup::multiply(sums, tile + 2 * (i % 4), tile + 2 * (i % 4), true);
        }
        warpgroup::commit();
        warpgroup::wait_for_older();
    }
    warpgroup::wait_for(sums);
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    out[thread] = thread + unsigned(sums[0] + sums[127]) / 2 + zero;
}
#endif
