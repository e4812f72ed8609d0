// hgemm's product by Hopper's own means. The tensor cores read both factors from shared memory, so
// nothing passes through registers but the sums: two warpgroups keep 64 x 256 each, and one more
// warp feeds them. Two blocks, one above the other, fetch half of their common b each and give it
// to both, which saves a third of L2's traffic. A block stays for all its tiles, so that the next
// one's factors arrive while the last one's sums leave.
#include "kernels/common/warpgroup.cuh"
#include "kernels/staging/tiles.h"

#ifdef WARPGROUPS
namespace {

constexpr unsigned BOX_BYTES = HGEMM_SIDE * HGEMM_BOX_WIDTH * sizeof(float);
constexpr unsigned STAGE_BYTES = WARPGROUP_BOXES * BOX_BYTES;
constexpr unsigned GROUPS = 2;
constexpr unsigned BAND = 8; // rows of tiles that are walked together, column by column

// The buffers, and a thread's place in their round.
struct Ring {
    async::Shared start;
    unsigned stage = 0;
    unsigned parity = 0;

    __device__ async::Shared boxes() const {
        return start + stage * STAGE_BYTES;
    }
    __device__ async::Shared full(unsigned of) const {
        return start + WARPGROUP_STAGES * STAGE_BYTES + 8 * of;
    }
    __device__ async::Shared empty(unsigned of) const {
        return full(WARPGROUP_STAGES + of);
    }
    __device__ void advance() {
        stage = (stage + 1) % WARPGROUP_STAGES;
        parity ^= stage == 0;
    }
};

// Calls `work` with the top and left of each of this block's tiles. The clusters that run at one
// time share few rows of a and b.
template <class Work>
__device__ __forceinline__ void each_tile(unsigned height, unsigned width, Work work) {
    const unsigned rows = (height + WARPGROUP_SIDE - 1) / WARPGROUP_SIDE;
    const unsigned columns = (width + WARPGROUP_SIDE - 1) / WARPGROUP_SIDE;
    for (unsigned tile = blockIdx.x / WARPGROUP_CLUSTER; tile < rows * columns;
         tile += gridDim.x / WARPGROUP_CLUSTER) {
        const unsigned first = tile / (BAND * columns) * BAND;
        const unsigned within = tile - first * columns;
        const unsigned band = min(rows - first, BAND);
        work((first + within % band) * WARPGROUP_SIDE + blockIdx.x % WARPGROUP_CLUSTER * HGEMM_SIDE,
             within / band * WARPGROUP_SIDE);
    }
}

__device__ __forceinline__ void store_sums(const warpgroup::Sums &sums, float *c, unsigned top,
                                           unsigned left, unsigned height, unsigned width) {
    const unsigned y = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const unsigned x = left + threadIdx.x % 4 * 2;
    float *const rows[] = {c + size_t(y) * width + x, c + size_t(y + 8) * width + x};
    if (width % 2 == 0 && top + HGEMM_SIDE <= height && left + WARPGROUP_SIDE <= width) {
#pragma unroll
        for (unsigned i = 0; i < 128; i += 2) {
            __stcs(reinterpret_cast<float2 *>(rows[i / 2 % 2] + i / 4 * 8), {sums[i], sums[i + 1]});
        }
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < 128; i++) {
        if (y + i / 2 % 2 * 8 < height && x + i / 4 * 8 + i % 2 < width) {
            rows[i / 2 % 2][i / 4 * 8 + i % 2] = sums[i];
        }
    }
}

} // namespace

extern "C" __global__ void __cluster_dims__(WARPGROUP_CLUSTER, 1, 1)
    __launch_bounds__(WARPGROUP_THREADS, 1)
        hgemm_warpgroup(const __grid_constant__ async::TensorMap a_map,
                        const __grid_constant__ async::TensorMap b_map, staging_descriptor a,
                        staging_descriptor b, float *c, staging_options) {
    extern __shared__ __align__(1024) char memory[];
    const unsigned steps = (a.width + HGEMM_BOX_WIDTH - 1) / HGEMM_BOX_WIDTH;
    const unsigned rank = blockIdx.x % WARPGROUP_CLUSTER;
    // The shuffle shows ptxas that it is uniform, as a descriptor must be.
    const unsigned group = __shfl_sync(~0U, threadIdx.x / 128, 0);
    Ring ring = {async::shared(memory)};
    if (threadIdx.x < WARPGROUP_STAGES) {
        async::barrier_init(ring.full(threadIdx.x), 1);
        async::barrier_init(ring.empty(threadIdx.x), GROUPS * WARPGROUP_CLUSTER);
        async::fence_proxy();
    }
    cluster::sync();

    if (group < GROUPS) {
        // Each block's producer must know that a buffer is free in both.
        const auto release = [&](unsigned stage) {
            if (threadIdx.x % 128 < WARPGROUP_CLUSTER) {
                cluster::barrier_arrive(ring.empty(stage), threadIdx.x % 128);
            }
        };
        warpgroup::Sums sums = {};
        each_tile(a.height, b.height, [&](unsigned top, unsigned left) {
            unsigned previous = 0;
#pragma unroll 1
            for (unsigned step = 0; step < steps; step++, ring.advance()) {
                const uint64_t down =
                    warpgroup::describe(ring.boxes() + group * (BOX_BYTES / GROUPS));
                const uint64_t across = warpgroup::describe(ring.boxes() + BOX_BYTES);
                async::barrier_wait(ring.full(ring.stage), ring.parity);
                warpgroup::fence();
#pragma unroll
                for (unsigned part = 0; part < 4; part++) {
                    warpgroup::multiply(sums, down + 2 * part, across + 2 * part, step + part > 0);
                }
                warpgroup::commit();
                warpgroup::wait_for_older();
                if (step > 0) {
                    release(previous);
                }
                previous = ring.stage;
            }
            warpgroup::wait_for(sums);
            release(previous);
            store_sums(sums, c, top, left, a.height, b.height);
        });
    } else if (threadIdx.x == GROUPS * 128) {
        each_tile(a.height, b.height, [&](int top, int left) {
#pragma unroll 1
            for (int step = 0; step < int(steps); step++, ring.advance()) {
                const async::Shared full = ring.full(ring.stage);
                async::barrier_wait(ring.empty(ring.stage), ring.parity ^ 1);
                async::barrier_expect(full, STAGE_BYTES);
                async::tensor_load(ring.boxes(), &a_map, {step * HGEMM_BOX_WIDTH, top, 0}, full);
                cluster::tensor_load(ring.boxes() + (1 + rank) * BOX_BYTES, &b_map,
                                     {step * HGEMM_BOX_WIDTH, left + int(rank) * HGEMM_SIDE, 0},
                                     full, (1 << WARPGROUP_CLUSTER) - 1);
            }
        });
    }
    // The other block may still arrive at this one's mbarriers.
    cluster::sync();
}
#endif
