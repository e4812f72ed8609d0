// A 5 x 5 filter over each slice of an image, with zeros beyond the edges: tiles with a halo. A
// block walks down a strip. The ladder is the five mechanisms of staging.cuh: load_store,
// copy_warps, cp_async, bulk and tensor.
#include "kernels/common/staging_store.cuh"
#include "kernels/staging/tiles.h"

// Filters the thread's patch of HALO_WARP_ROWS chunks, whose halo starts at `box`. Each row is read
// once, and serves every sum that it belongs to.
__device__ __forceinline__ void filter_patch(float (&sums)[HALO_WARP_ROWS][STAGING_CHUNK],
                                             const float *box, const convolution_weights &weights) {
    // The pairs to the left of the lanes' chunks lie in one half of the banks, and those to the
    // right in the other. Of the 16 lanes that are served together, 8 start with each, so none
    // conflict.
    const bool swapped = threadIdx.x & 8;
    const float *own = box + STAGING_CHUNK;
    const float *early = own + (swapped ? STAGING_CHUNK : -CONVOLUTION_RADIUS);
    const float *late = own + (swapped ? -CONVOLUTION_RADIUS : STAGING_CHUNK);
#pragma unroll
    for (int row = 0; row < HALO_WARP_ROWS + 2 * CONVOLUTION_RADIUS; row++) {
        const float4 mid = *reinterpret_cast<const float4 *>(own + row * HALO_BOX_WIDTH);
        const float2 first = *reinterpret_cast<const float2 *>(early + row * HALO_BOX_WIDTH);
        const float2 second = *reinterpret_cast<const float2 *>(late + row * HALO_BOX_WIDTH);
        const float2 left = swapped ? second : first;
        const float2 right = swapped ? first : second;
        const float pixels[] = {left.x, left.y, mid.x, mid.y, mid.z, mid.w, right.x, right.y};
        static_assert(sizeof pixels == (STAGING_CHUNK + 2 * CONVOLUTION_RADIUS) * sizeof(float));
#pragma unroll
        for (int y = 0; y < HALO_WARP_ROWS; y++) {
            if (row < y || row - y >= CONVOLUTION_SIDE) {
                continue;
            }
#pragma unroll
            for (int tap = 0; tap < CONVOLUTION_SIDE; tap++) {
#pragma unroll
                for (int x = 0; x < STAGING_CHUNK; x++) {
                    sums[y][x] = fmaf(weights.at[row - y][tap], pixels[x + tap], sums[y][x]);
                }
            }
        }
    }
}

template <class Mechanism>
__device__ __forceinline__ void convolve(const async::TensorMap &map, staging_descriptor in,
                                         float *out, staging_options options,
                                         const convolution_weights &weights) {
    const unsigned strips = (in.width + HALO_TILE_WIDTH - 1) / HALO_TILE_WIDTH;
    const int left = blockIdx.x % strips * HALO_TILE_WIDTH;
    const int slice = blockIdx.x / strips;
    const int rows = in.tile_rows;
    const int top = blockIdx.y * CONVOLUTION_RUN * rows;
    const unsigned steps = min((in.height - top + rows - 1) / rows, unsigned(CONVOLUTION_RUN));
    const unsigned column = threadIdx.x % 32 * STAGING_CHUNK;
    const unsigned row = threadIdx.x / 32 * HALO_WARP_ROWS;
    float *plane = out + size_t(slice) * in.height * in.width;

    const auto compute = [&](unsigned step, const float *box) {
        const unsigned y = top + step * rows + row;
        if (options.only_buffering || y >= in.height) {
            return;
        }
        float sums[HALO_WARP_ROWS][STAGING_CHUNK] = {};
        filter_patch(sums, box + row * HALO_BOX_WIDTH + column, weights);
#pragma unroll
        for (unsigned i = 0; i < HALO_WARP_ROWS; i++) {
            if (y + i < in.height) {
                staging::store_chunk(plane + size_t(y + i) * in.width, left + column, in.width,
                                     {sums[i][0], sums[i][1], sums[i][2], sums[i][3]});
            }
        }
    };
    Mechanism::run(options.stages, steps, compute,
                   staging::Walk<HALO_BOX_WIDTH>{in, &map, {left, top, slice}, {0, rows, 0}});
}

#define KERNEL(name, Mechanism)                                                                    \
    extern "C" __global__ void __launch_bounds__(HALO_MOST_THREADS + Mechanism::EXTRA_THREADS)     \
        convolution_##name(const __grid_constant__ async::TensorMap map, staging_descriptor in,    \
                           float *out, staging_options options, convolution_weights weights) {     \
        convolve<Mechanism>(map, in, out, options, weights);                                       \
    }
STAGING_EACH_MECHANISM(KERNEL)
