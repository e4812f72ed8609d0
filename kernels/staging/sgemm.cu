// A matrix product in plain FP32, c[y][x] = the sum over k of a[k][y] * b[k][x]: strided tiles of
// two arrays in one buffer. A block walks along k, and a thread keeps 8 x 8 sums. The ladder is the
// five mechanisms of staging.cuh: load_store, copy_warps, cp_async, bulk and tensor.
#include "kernels/common/staging_store.cuh"
#include "kernels/staging/tiles.h"

// A warp takes 32 rows and 64 columns. A thread has two chunks along each, half of that apart.
constexpr unsigned SUMS = 2 * STAGING_CHUNK;
constexpr unsigned ROW_GAP = 16;
constexpr unsigned COLUMN_GAP = 32;

__device__ __forceinline__ void read_factors(float (&factors)[SUMS], const float *from,
                                             unsigned gap) {
#pragma unroll
    for (unsigned half = 0; half < 2; half++) {
        const float4 chunk = *reinterpret_cast<const float4 *>(from + half * gap);
        factors[half * STAGING_CHUNK] = chunk.x;
        factors[half * STAGING_CHUNK + 1] = chunk.y;
        factors[half * STAGING_CHUNK + 2] = chunk.z;
        factors[half * STAGING_CHUNK + 3] = chunk.w;
    }
}

// Four loads feed 64 multiply-adds.
__device__ __forceinline__ void add_term(float (&sums)[SUMS][SUMS], const float *a,
                                         const float *b) {
    float down[SUMS];
    float across[SUMS];
    read_factors(down, a, ROW_GAP);
    read_factors(across, b, COLUMN_GAP);
#pragma unroll
    for (unsigned y = 0; y < SUMS; y++) {
#pragma unroll
        for (unsigned i = 0; i < SUMS; i++) {
            // To and fro, so that each multiply-add shares an operand with the one before.
            const unsigned x = y % 2 == 0 ? i : SUMS - 1 - i;
            sums[y][x] = fmaf(down[y], across[x], sums[y][x]);
        }
    }
}

// A 16-byte access needs its registers in order. If the sums were stored as they are, each would
// lie in the register bank of the factor that it is multiplied by. Adding zero lets ptxas place
// them.
__device__ __forceinline__ float4 chunk_of(const float *sums) {
    return {sums[0] + 0, sums[1] + 0, sums[2] + 0, sums[3] + 0};
}

template <class Mechanism>
__device__ __forceinline__ void multiply(const async::TensorMap &a_map,
                                         const async::TensorMap &b_map, staging_descriptor a,
                                         staging_descriptor b, float *c, staging_options options) {
    __builtin_assume(blockDim.x == SGEMM_THREADS + Mechanism::EXTRA_THREADS);
    // Lanes t and t ^ 2 share their rows, and t and t ^ 1 their columns: shared memory then serves
    // a 16-byte load in two wavefronts, not four.
    const unsigned warp = threadIdx.x / 32;
    const unsigned lane = threadIdx.x % 32;
    const unsigned row = warp / 2 * 2 * ROW_GAP + (lane / 16 * 2 + lane % 2) * STAGING_CHUNK;
    const unsigned column = warp % 2 * 2 * COLUMN_GAP + lane / 2 % 8 * STAGING_CHUNK;
    const int top = blockIdx.y * SGEMM_SIDE;
    const int left = blockIdx.x * SGEMM_SIDE;
    const int terms = a.tile_rows;
    float sums[SUMS][SUMS] = {};

    const auto compute = [&](unsigned, const float *boxes) {
        const float *end = boxes + (options.only_buffering ? 0 : terms * SGEMM_SIDE);
#pragma unroll 1
        for (const float *next = boxes; next < end; next += SGEMM_UNROLL * SGEMM_SIDE) {
#pragma unroll
            for (unsigned k = 0; k < SGEMM_UNROLL; k++) {
                add_term(sums, next + k * SGEMM_SIDE + row,
                         next + (terms + k) * SGEMM_SIDE + column);
            }
        }
    };
    // Of the default tile, a thread loads two chunks from each array, or four in a copy warp.
    using Walk = staging::Walk<SGEMM_SIDE, false, Mechanism::EXTRA_THREADS == 0 ? 2 : 4>;
    const bool computed = Mechanism::run(options.stages, (a.height + terms - 1) / terms, compute,
                                         Walk{a, &a_map, {top, 0, 0}, {0, terms, 0}},
                                         Walk{b, &b_map, {left, 0, 0}, {0, terms, 0}});
    if (!computed || options.only_buffering) {
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < SUMS; i++) {
        const unsigned y = top + row + i / STAGING_CHUNK * ROW_GAP + i % STAGING_CHUNK;
        if (y < a.width) {
            float *target = c + size_t(y) * b.width;
            staging::store_chunk(target, left + column, b.width, chunk_of(sums[i]));
            staging::store_chunk(target, left + column + COLUMN_GAP, b.width,
                                 chunk_of(sums[i] + STAGING_CHUNK));
        }
    }
}

// Two blocks fit an SM's registers, unless they bring copy warps.
#define KERNEL(name, Mechanism)                                                                    \
    extern "C" __global__ void __launch_bounds__(SGEMM_THREADS + Mechanism::EXTRA_THREADS,         \
                                                 Mechanism::EXTRA_THREADS == 0 ? 2 : 1)            \
        sgemm_##name(const __grid_constant__ async::TensorMap a_map,                               \
                     const __grid_constant__ async::TensorMap b_map, staging_descriptor a,         \
                     staging_descriptor b, float *c, staging_options options) {                    \
        multiply<Mechanism>(a_map, b_map, a, b, c, options);                                       \
    }
STAGING_EACH_MECHANISM(KERNEL)
