// The way back to global memory, for the compute code of staging.cuh. Stores are marked as
// streaming, so that L2 keeps halos and factors in preference.
#ifndef WM_KERNELS_COMMON_STAGING_STORE_CUH
#define WM_KERNELS_COMMON_STAGING_STORE_CUH

#include "staging.cuh"

namespace staging {

// Stores what lies inside an unpadded row, from an x that is a multiple of a chunk. The array
// starts on a multiple of 16 bytes; its rows do so only if the width is whole chunks.
__device__ __forceinline__ void store_chunk(float *row, unsigned x, unsigned width, float4 value) {
    if (width % STAGING_CHUNK == 0) {
        if (x < width) {
            __stcs(reinterpret_cast<float4 *>(row + x), value);
        }
        return;
    }
    const float values[] = {value.x, value.y, value.z, value.w};
#pragma unroll
    for (unsigned i = 0; i < STAGING_CHUNK; i++) {
        if (x + i < width) {
            row[x + i] = values[i];
        }
    }
}

// Passes the buffer's chunks through change(float4 (&)[Box::BATCH]), and then to put(chunk, value).
template <class Box, class Change, class Put>
__device__ __forceinline__ void change_chunks(const Box &box, const float4 *buffer, Team team,
                                              Change change, Put put) {
    for_each_batch(box, team, [&](int first, bool whole) {
        float4 values[Box::BATCH];
        bool present[Box::BATCH];
#pragma unroll
        for (int i = 0; i < Box::BATCH; i++) {
            const int chunk = first + i * team.size;
            present[i] = whole || (chunk < box.chunks() && box.has_chunk(chunk));
            values[i] = present[i] ? buffer[chunk] : float4{};
        }
        change(values);
#pragma unroll
        for (int i = 0; i < Box::BATCH; i++) {
            if (present[i]) {
                put(first + i * team.size, values[i]);
            }
        }
    });
}

// Writes a staged buffer to a packed box that starts inside its array, through `change`. Threads
// store straight from their registers; an engine takes the buffer, changed in place. `changes` is
// false if `change` does nothing: with an engine, no thread then touches the data.
template <class Mechanism, class Box, class Change>
__device__ __forceinline__ void write_back(const Box &box, float *floats, bool changes,
                                           Change change) {
    static_assert(Box::IS_PACKED);
    float4 *buffer = reinterpret_cast<float4 *>(floats);
    if constexpr (!Mechanism::HAS_ENGINE) {
        change_chunks(box, buffer, workers<Mechanism>(), change,
                      [&](int chunk, float4 value) { __stcs(box.address(chunk), value); });
    } else {
#if __CUDA_ARCH__ >= 900
        if (changes) {
            change_chunks(box, buffer, workers<Mechanism>(), change,
                          [&](int chunk, float4 value) { buffer[chunk] = value; });
            async::fence_proxy();
            __syncthreads();
        }
        // This thread's warp is the one that refills the buffer, so no other need wait.
        if (threadIdx.x == 0) {
            Mechanism::store(box, async::shared(buffer));
            async::wait_stores_read();
        }
#endif
    }
}

} // namespace staging

#endif
