// A seven-point stencil over a volume, with zeros beyond the faces: rolling planes. A block walks
// along z. Each plane is staged once; what it adds to its neighbours waits in registers. The ladder
// is the five mechanisms of staging.cuh: load_store, copy_warps, cp_async, bulk and tensor.
#include "kernels/common/staging_store.cuh"
#include "kernels/staging/tiles.h"

// What a thread carries from one plane to the next, for one chunk.
struct Carried {
    float points[STAGING_CHUNK]; // of the last plane
    float sums[STAGING_CHUNK];   // of the last plane, which lack only this one's share
};

// Takes in the chunk at `own`, and returns the finished chunk of the plane before.
__device__ __forceinline__ float4 roll(Carried &carried, const float *own, float4 above,
                                       float4 middle, float4 below,
                                       const stencil_weights &weights) {
    // Single words a chunk apart would conflict four ways, so neighbours come by shuffle, and only
    // the warp's two end lanes read the halo.
    const unsigned lane = threadIdx.x % 32;
    const float halo = lane == 0 || lane == 31 ? own[lane == 0 ? -1 : STAGING_CHUNK] : 0;
    const float left = __shfl_up_sync(~0U, middle.w, 1);
    const float right = __shfl_down_sync(~0U, middle.x, 1);
    const float row[] = {lane == 0 ? halo : left,  middle.x, middle.y, middle.z, middle.w,
                         lane == 31 ? halo : right};
    const float upper[] = {above.x, above.y, above.z, above.w};
    const float lower[] = {below.x, below.y, below.z, below.w};
    float finished[STAGING_CHUNK];
#pragma unroll
    for (unsigned x = 0; x < STAGING_CHUNK; x++) {
        finished[x] = carried.sums[x] + weights.z[1] * row[x + 1];
        carried.sums[x] = weights.z[0] * carried.points[x] + weights.centre * row[x + 1] +
                          weights.x[0] * row[x] + weights.x[1] * row[x + 2] +
                          weights.y[0] * upper[x] + weights.y[1] * lower[x];
        carried.points[x] = row[x + 1];
    }
    return {finished[0], finished[1], finished[2], finished[3]};
}

template <class Mechanism>
__device__ __forceinline__ void sweep(const async::TensorMap &map, staging_descriptor in,
                                      float *out, staging_options options,
                                      const stencil_weights &weights) {
    const int left = blockIdx.x * HALO_TILE_WIDTH;
    const int top = blockIdx.y * in.tile_rows;
    const int front = blockIdx.z * STENCIL_RUN;
    const unsigned planes = min(in.depth - front, unsigned(STENCIL_RUN));
    const unsigned column = threadIdx.x % 32 * STAGING_CHUNK;
    const unsigned row = threadIdx.x / 32 * HALO_WARP_ROWS;
    Carried carried[HALO_WARP_ROWS] = {};

    // Step s stages the plane front - 1 + s, and so finishes the plane front - 2 + s.
    const auto compute = [&](unsigned step, const float *box) {
        if (options.only_buffering) {
            return;
        }
        const float *own = box + (row + 1) * HALO_BOX_WIDTH + STAGING_CHUNK + column;
        const auto chunk = [&](int i) {
            return *reinterpret_cast<const float4 *>(own + i * HALO_BOX_WIDTH);
        };
        const size_t first_row = size_t(front + step - 2) * in.height + top + row;
        float4 above = chunk(-1);
        float4 middle = chunk(0);
#pragma unroll
        for (int i = 0; i < HALO_WARP_ROWS; i++) {
            const float4 below = chunk(i + 1);
            const float4 finished =
                roll(carried[i], own + i * HALO_BOX_WIDTH, above, middle, below, weights);
            if (step >= 2 && top + row + i < in.height) {
                staging::store_chunk(out + (first_row + i) * in.width, left + column, in.width,
                                     finished);
            }
            above = middle;
            middle = below;
        }
    };
    Mechanism::run(options.stages, planes + 2, compute,
                   staging::Walk<HALO_BOX_WIDTH>{in, &map, {left, top, front - 1}, {0, 0, 1}});
}

// The bound on threads leaves each 80 registers, so that an SM holds three blocks of the default
// tile, or two with copy warps. Before sm_90 that is too few for copy warps, which would spill.
#if __CUDA_ARCH__ >= 900
constexpr unsigned THREAD_BOUND = 768;
#else
constexpr unsigned THREAD_BOUND = HALO_MOST_THREADS + STAGING_COPY_THREADS;
#endif

#define KERNEL(name, Mechanism)                                                                    \
    extern "C" __global__ void __launch_bounds__(THREAD_BOUND)                                     \
        stencil3d_##name(const __grid_constant__ async::TensorMap map, staging_descriptor in,      \
                         float *out, staging_options options, stencil_weights weights) {           \
        sweep<Mechanism>(map, in, out, options, weights);                                          \
    }
STAGING_EACH_MECHANISM(KERNEL)
