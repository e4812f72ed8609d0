// Asynchronous copies, right or with one chosen mistake. All but the tensor kernel reverse the
// chunks of each tile, so that a thread reads what another warp copied.
#include "kernels/common/async.cuh"
#include "tests/kernels/async.h"

#if __CUDA_ARCH__ >= 800

__device__ unsigned opposite() {
    return ASYNC_THREADS - 1 - threadIdx.x;
}

extern "C" __global__ void groups(float4 *out, const float4 *in, async_mistake mistake) {
    __shared__ float4 buffers[2][ASYNC_THREADS];
    const auto start = [&](unsigned tile) {
        if (tile < ASYNC_TILES) {
            async::copy(async::shared(&buffers[tile % 2][threadIdx.x]),
                        &in[tile * ASYNC_THREADS + threadIdx.x]);
        }
        async::commit();
    };
    start(0);
#pragma unroll 1
    for (unsigned tile = 0; tile < ASYNC_TILES; tile++) {
        start(tile + 1);
        if (mistake != MISTAKE_NO_WAIT) {
            async::wait_groups<2>(mistake == MISTAKE_WRONG_GROUP ? 2 : 1);
        }
        if (mistake != MISTAKE_NO_BARRIER) {
            __syncthreads();
        }
        out[tile * ASYNC_THREADS + threadIdx.x] =
            buffers[(tile + (mistake == MISTAKE_WRONG_BUFFER)) % 2][opposite()];
        if (mistake != MISTAKE_EARLY_REFILL) {
            __syncthreads();
        }
    }
}

#endif
#if __CUDA_ARCH__ >= 900

constexpr unsigned TILE_BYTES = ASYNC_THREADS * sizeof(float4);

// cp.async that completes on an mbarrier.
extern "C" __global__ void arrivals(float4 *out, const float4 *in, async_mistake mistake) {
    __shared__ float4 buffer[ASYNC_THREADS];
    __shared__ uint64_t object;
    const async::Shared full = async::shared(&object);
    if (threadIdx.x == 0 && mistake != MISTAKE_NO_INIT) {
        async::barrier_init(full, ASYNC_THREADS + (mistake == MISTAKE_MISSING_ARRIVAL));
    }
#pragma unroll 1
    for (unsigned tile = 0; tile < ASYNC_TILES; tile++) {
        __syncthreads();
        async::copy(async::shared(&buffer[threadIdx.x]), &in[tile * ASYNC_THREADS + threadIdx.x]);
        asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(full) : "memory");
        if (mistake == MISTAKE_NO_WAIT) {
            __syncthreads();
        } else {
            async::barrier_wait(full, tile % 2);
        }
        out[tile * ASYNC_THREADS + threadIdx.x] = buffer[opposite()];
    }
}

// Two buffers on the way in, and one on the way out.
extern "C" __global__ void bulk(float4 *out, const float4 *in, async_mistake mistake) {
    __shared__ float4 buffers[2][ASYNC_THREADS];
    __shared__ float4 reversed[ASYNC_THREADS];
    __shared__ uint64_t full[2];
    const auto start = [&](unsigned tile) {
        if (threadIdx.x == 0 && tile < ASYNC_TILES) {
            const char *from = reinterpret_cast<const char *>(&in[tile * ASYNC_THREADS]);
            const async::Shared barrier = async::shared(&full[tile % 2]);
            async::barrier_expect(barrier, TILE_BYTES + 16 * (mistake == MISTAKE_MISSING_BYTES));
            async::bulk_load(async::shared(buffers[tile % 2]) +
                                 8 * (mistake == MISTAKE_MISALIGNED_TARGET),
                             from + 8 * (mistake == MISTAKE_MISALIGNED_SOURCE),
                             TILE_BYTES - 8 * (mistake == MISTAKE_ODD_SIZE), barrier);
        }
    };
    if (threadIdx.x == 0) {
        async::barrier_init(async::shared(&full[0]), 1);
        async::barrier_init(async::shared(&full[1]), 1);
        async::fence_proxy();
    }
    start(0);
    start(1);
#pragma unroll 1
    for (unsigned tile = 0; tile < ASYNC_TILES; tile++) {
        __syncthreads();
        if (mistake != MISTAKE_NO_WAIT) {
            async::barrier_wait(
                async::shared(&full[(tile + (mistake == MISTAKE_WRONG_BUFFER)) % 2]),
                mistake == MISTAKE_WRONG_PARITY ? 1 : tile / 2 % 2);
        }
        reversed[threadIdx.x] = buffers[tile % 2][opposite()];
        if (mistake == MISTAKE_EARLY_REFILL) {
            start(tile + 2);
        }
        if (mistake != MISTAKE_NO_FENCE) {
            async::fence_proxy();
        }
        __syncthreads();
        if (mistake != MISTAKE_EARLY_REFILL) {
            start(tile + 2);
        }
        if (threadIdx.x == 0) {
            async::bulk_store(&out[tile * ASYNC_THREADS], async::shared(reversed), TILE_BYTES);
            if (mistake != MISTAKE_NO_STORE_WAIT) {
                async::wait_stores_read();
            }
        }
    }
}

// Loads a box that overhangs the tensor on every side, shows its bytes as they lie in shared
// memory, and stores it at the corner of another tensor.
extern "C" __global__ void tensor(const __grid_constant__ async::TensorMap in,
                                  const __grid_constant__ async::TensorMap out, float *layout,
                                  unsigned floats, async_mistake mistake) {
    __shared__ __align__(1024) float box[(ASYNC_BOX_ROWS + 1) * ASYNC_WIDEST_BOX];
    __shared__ uint64_t object;
    const async::Shared full = async::shared(&object);
    if (threadIdx.x == 0) {
        async::barrier_init(full, 1);
        async::fence_proxy();
        async::barrier_expect(full, floats * sizeof(float));
        async::tensor_load(
            async::shared(box) + 16 * (mistake == MISTAKE_MISALIGNED_TARGET), &in,
            {(mistake == MISTAKE_MISALIGNED_SOURCE) - ASYNC_SHIFT_X, -ASYNC_SHIFT_Y, 0}, full);
    }
    __syncthreads();
    if (mistake != MISTAKE_NO_WAIT) {
        async::barrier_wait(full, 0);
    }
    for (unsigned i = threadIdx.x; i < floats; i += ASYNC_THREADS) {
        layout[i] = box[i];
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        if (mistake == MISTAKE_NO_FENCE) {
            box[0] = 1;
        }
        async::tensor_store(&out, {0, -(mistake == MISTAKE_NEGATIVE_STORE), 0}, async::shared(box));
        async::wait_stores_read();
    }
}

#endif
