// Staging and little else: an array goes through shared memory and back, with some multiply-adds
// on the way. The ladder is the five mechanisms of staging.cuh: load_store, copy_warps, cp_async,
// bulk and tensor. The last two also hand the way back to the copy engine.
#include "kernels/common/staging_store.cuh"
#include "kernels/staging/tiles.h"

using Walk = staging::Walk<STREAM_WIDTH, true>;

template <class Mechanism>
__device__ __forceinline__ void
stream(const async::TensorMap &in_map, const async::TensorMap &out_map, staging_descriptor in,
       staging_descriptor out, staging_options options, stream_work work) {
    // With a known block, a batch's addresses are constant offsets from its first.
    if (!Mechanism::HAS_ENGINE) {
        __builtin_assume(blockDim.x == STREAM_THREADS + Mechanism::EXTRA_THREADS);
    }
    const int rows = in.tile_rows;
    const int top = blockIdx.x * STREAM_RUN * rows;
    const unsigned steps = min((in.height - top + rows - 1) / rows, unsigned(STREAM_RUN));
    const Walk source{in, &in_map, {0, top, 0}, {0, rows, 0}};
    const Walk target{out, &out_map, source.start, source.stride};

    const auto change = [&](auto &values) {
#pragma unroll 2
        for (unsigned round = 0; round < work.rounds; round++) {
#pragma unroll
            for (float4 &value : values) {
                value.x = fmaf(value.x, work.scale, work.offset);
                value.y = fmaf(value.y, work.scale, work.offset);
                value.z = fmaf(value.z, work.scale, work.offset);
                value.w = fmaf(value.w, work.scale, work.offset);
            }
        }
    };
    const auto compute = [&](unsigned step, float *box) {
        if (!options.only_buffering) {
            staging::write_back<Mechanism>(target[step], box, work.rounds > 0, change);
        }
    };
    Mechanism::run(options.stages, steps, compute, source);
}

#define KERNEL(name, Mechanism)                                                                    \
    extern "C" __global__ void stream_##name(const __grid_constant__ async::TensorMap in_map,      \
                                             const __grid_constant__ async::TensorMap out_map,     \
                                             staging_descriptor in, staging_descriptor out,        \
                                             staging_options options, stream_work work) {          \
        stream<Mechanism>(in_map, out_map, in, out, options, work);                                \
    }
STAGING_EACH_MECHANISM(KERNEL)
