// Feeds a block's tiles through shared memory. The compute code is written once:
//
//     const staging::Walk<WIDTH> walk{descriptor, &map, start, stride};
//     Mechanism::run(stages, steps, [&](unsigned step, float *box) { ... }, walk);
//
// and the mechanism decides how the tiles arrive:
//
//   LoadStore  every thread loads and stores; the block meets before and after each tile
//   CopyWarps  extra warps do that ahead of the rest, with two named barriers a buffer
//   CpAsync    every thread starts copies that pass by its registers (sm_80)
//   Bulk       one warp hands the copy engine a row at a time (sm_90)
//   Tensor     one thread hands it the whole box; the engine makes addresses and edges (sm_90)
//
// Every thread of a 1-D block of whole warps calls `run`, once. It returns false in copy warps,
// which compute nothing and must not meet a __syncthreads. Several walks share a buffer, one box
// after another. It takes all the dynamic shared memory; staging.h gives the size.
#ifndef WM_KERNELS_COMMON_STAGING_CUH
#define WM_KERNELS_COMMON_STAGING_CUH

#include "staging_tile.cuh"

namespace staging {

extern __shared__ __align__(STAGING_UNIT_BYTES) char memory[];

// A position in the ring of buffers.
struct Ring {
    unsigned stages;
    unsigned bytes; // of a buffer
    unsigned slot = 0;
    unsigned lap = 0; // its parity

    template <class... Walks>
    __device__ Ring(unsigned stages, const Walks &...walks)
        : stages(stages), bytes((walks[0].room() + ...)) {
    }

    __device__ char *buffer() const {
        return memory + STAGING_UNIT_BYTES + slot * bytes;
    }
    __device__ float *floats() const {
        return reinterpret_cast<float *>(buffer());
    }

    __device__ void advance() {
        if (++slot == stages) {
            slot = 0;
            lap ^= 1;
        }
    }

    // Calls load(target, box) for each walk's part of the buffer.
    template <class Load, class... Walks>
    __device__ __forceinline__ void fill(unsigned step, Load load, const Walks &...walks) const {
        char *target = buffer();
        ((load(target, walks[step]), target += walks[step].room()), ...);
    }
};

// What most mechanisms have in common.
struct Defaults {
    static constexpr unsigned EXTRA_THREADS = 0;
    static constexpr bool HAS_ENGINE = false;
};

// The threads that compute.
template <class Mechanism>
__device__ Team workers() {
    return {int(threadIdx.x), int(blockDim.x - Mechanism::EXTRA_THREADS)};
}

// One buffer, whatever `stages` says: other blocks of the SM hide the wait.
struct LoadStore : Defaults {
    template <class Compute, class... Walks>
    static __device__ __forceinline__ bool run(unsigned, unsigned steps, Compute compute,
                                               const Walks &...walks) {
        const Ring ring(1, walks...);
        const auto load = [](char *to, const auto &box) {
            load_through_registers(to, box, workers<LoadStore>());
        };
#pragma unroll 1
        for (unsigned step = 0; step < steps; step++) {
            ring.fill(step, load, walks...);
            __syncthreads();
            compute(step, ring.floats());
            __syncthreads();
        }
        return true;
    }
};

// No mechanism, but what the others are measured against: the computing alone, on a buffer of
// zeros.
struct Unstaged : Defaults {
    template <class Compute, class... Walks>
    static __device__ __forceinline__ bool run(unsigned, unsigned steps, Compute compute,
                                               const Walks &...walks) {
        const Ring ring(1, walks...);
#pragma unroll 1
        for (unsigned chunk = threadIdx.x; chunk < ring.bytes / sizeof(float4);
             chunk += blockDim.x) {
            reinterpret_cast<float4 *>(ring.buffer())[chunk] = {};
        }
        __syncthreads();
#pragma unroll 1
        for (unsigned step = 0; step < steps; step++) {
            compute(step, ring.floats());
            __syncwarp(); // or the compiler would read the buffer just once
        }
        return true;
    }
};

// The block's last warps play the copy engine. Each side only arrives at the barrier at which the
// other waits, so the copy warps run up to `stages` tiles ahead.
struct CopyWarps : Defaults {
    static constexpr unsigned EXTRA_THREADS = STAGING_COPY_THREADS;

    static __device__ unsigned full(const Ring &ring) {
        return 1 + 2 * ring.slot;
    }
    static __device__ unsigned empty(const Ring &ring) {
        return 2 + 2 * ring.slot;
    }

    template <class Compute, class... Walks>
    static __device__ __forceinline__ bool run(unsigned stages, unsigned steps, Compute compute,
                                               const Walks &...walks) {
        Ring ring(stages, walks...);
        const unsigned first_copier = workers<CopyWarps>().size;
        if (threadIdx.x >= first_copier) {
            const auto load = [&](char *to, const auto &box) {
                load_through_registers(to, box, {int(threadIdx.x - first_copier), EXTRA_THREADS});
            };
#pragma unroll 1
            for (unsigned step = 0; step < steps; step++, ring.advance()) {
                if (step >= stages) {
                    async::named_wait(empty(ring), blockDim.x);
                }
                ring.fill(step, load, walks...);
                async::named_arrive(full(ring), blockDim.x);
            }
            return false;
        }
#pragma unroll 1
        for (unsigned step = 0; step < steps; step++, ring.advance()) {
            async::named_wait(full(ring), blockDim.x);
            compute(step, ring.floats());
            if (step + stages < steps) {
                async::named_arrive(empty(ring), blockDim.x);
            }
        }
        return true;
    }
};

#if __CUDA_ARCH__ >= 800

// A group of copies for each tile, and empty groups after the last, so that the count stays true.
struct CpAsync : Defaults {
    template <class Compute, class... Walks>
    static __device__ __forceinline__ bool run(unsigned stages, unsigned steps, Compute compute,
                                               const Walks &...walks) {
        Ring reading(stages, walks...);
        Ring filling = reading;
        unsigned started = 0;
        const auto load = [](char *to, const auto &box) {
            load_async(to, box, workers<CpAsync>());
        };
#pragma unroll 1
        for (unsigned step = 0; step < steps; step++, reading.advance()) {
            // One barrier says both that this tile has come and that the last has been read.
            const bool on_its_way = started > step;
            if (on_its_way) {
                async::wait_groups<STAGING_MOST_STAGES - 2>(stages - 2);
            }
            __syncthreads();
#pragma unroll 1
            for (; started < step + stages; started++, filling.advance()) {
                if (started < steps) {
                    filling.fill(started, load, walks...);
                }
                async::commit();
            }
            if (!on_its_way) {
                async::wait_groups<STAGING_MOST_STAGES - 1>(stages - 1);
                __syncthreads();
            }
            compute(step, reading.floats());
        }
        return true;
    }
};

#endif
#if __CUDA_ARCH__ >= 900

// Each buffer has two mbarriers. `full` counts the bytes that the engine delivers, and `empty` the
// warps that have finished reading. Only the first warp, which refills, ever waits for another.
template <class Copy>
struct Engine : Defaults {
    static constexpr bool HAS_ENGINE = true;
    static_assert(2 * sizeof(uint64_t) * STAGING_MOST_STAGES <= STAGING_UNIT_BYTES);

    static __device__ async::Shared full(unsigned slot) {
        return async::shared(memory) + 2 * sizeof(uint64_t) * slot;
    }
    static __device__ async::Shared empty(unsigned slot) {
        return full(slot) + sizeof(uint64_t);
    }

    template <class... Walks>
    static __device__ __forceinline__ void refill(const Ring &ring, unsigned step,
                                                  const Walks &...walks) {
        const auto load = [&](char *to, const auto &box) {
            Copy::load(async::shared(to), box, full(ring.slot));
        };
        async::barrier_wait(empty(ring.slot), ring.lap ^ 1);
        if (threadIdx.x == 0) {
            async::barrier_expect(full(ring.slot), (walks[step].bytes() + ...));
        }
        __syncwarp();
        ring.fill(step, load, walks...);
    }

    template <class Compute, class... Walks>
    static __device__ __forceinline__ bool run(unsigned stages, unsigned steps, Compute compute,
                                               const Walks &...walks) {
        // compute-sanitizer takes lanes that each initialise a barrier for a race.
        if (threadIdx.x == 0) {
#pragma unroll 1
            for (unsigned stage = 0; stage < stages; stage++) {
                async::barrier_init(full(stage), 1);
                async::barrier_init(empty(stage), blockDim.x / 32);
            }
            async::fence_proxy();
        }
        __syncthreads();
        Ring reading(stages, walks...);
        Ring filling = reading;
        unsigned started = threadIdx.x < 32 ? 0 : steps;
#pragma unroll 1
        for (unsigned step = 0; step < steps; step++, reading.advance()) {
#pragma unroll 1
            for (; started < min(step + stages, steps); started++, filling.advance()) {
                refill(filling, started, walks...);
            }
            async::barrier_wait(full(reading.slot), reading.lap);
            compute(step, reading.floats());
            // An arrival alone would let the engine overwrite what a load has yet to read.
            async::fence_proxy();
            __syncwarp();
            if (threadIdx.x % 32 == 0) {
                async::barrier_arrive(empty(reading.slot));
            }
        }
        return true;
    }
};

// `load` is for the whole first warp, and `store` for one thread.
struct Bulk : Engine<Bulk> {
    template <class Box>
    static __device__ __forceinline__ void load(async::Shared to, const Box &box,
                                                async::Shared barrier) {
        load_bulk(to, box, barrier);
    }

    template <class Box>
    static __device__ void store(const Box &box, async::Shared from) {
        const unsigned rows = min(box.rows(), box.array.height - box.corner.y);
        async::bulk_store(box.address(0), from, rows * Box::ROW_BYTES);
    }
};

struct Tensor : Engine<Tensor> {
    template <class Box>
    static __device__ void load(async::Shared to, const Box &box, async::Shared barrier) {
        if (threadIdx.x == 0) {
            async::tensor_load(to, box.map, box.corner, barrier);
        }
    }

    template <class Box>
    static __device__ void store(const Box &box, async::Shared from) {
        async::tensor_store(box.map, box.corner, from);
    }
};

#endif

} // namespace staging

// Expands to KERNEL(name, Mechanism) for each mechanism that the target has, and for Unstaged.
#if __CUDA_ARCH__ >= 900
#define STAGING_NEWER_(KERNEL)                                                                     \
    KERNEL(cp_async, staging::CpAsync) KERNEL(bulk, staging::Bulk) KERNEL(tensor, staging::Tensor)
#elif __CUDA_ARCH__ >= 800
#define STAGING_NEWER_(KERNEL) KERNEL(cp_async, staging::CpAsync)
#else
#define STAGING_NEWER_(KERNEL)
#endif
#define STAGING_EACH_MECHANISM(KERNEL)                                                             \
    KERNEL(unstaged, staging::Unstaged)                                                            \
    KERNEL(load_store, staging::LoadStore)                                                         \
    KERNEL(copy_warps, staging::CopyWarps) STAGING_NEWER_(KERNEL)

#endif
