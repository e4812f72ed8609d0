// The tiles that staging.cuh moves, and each mechanism's way to move one.
#ifndef WM_KERNELS_COMMON_STAGING_TILE_CUH
#define WM_KERNELS_COMMON_STAGING_TILE_CUH

#include "async.cuh"
#include "staging.h"

namespace staging {

// The threads that share a copy.
struct Team {
    int rank;
    int size;
};

// How a box lies in shared memory. The last two are for rows of 128 bytes, and put the chunks of a
// column in different banks.
enum class Order {
    PLAIN,
    SWIZZLED, // as a tensor map's swizzle of 128 bytes does; not for Bulk
    PADDED    // a spare chunk follows each row; not for Tensor
};

// A tile with its halo, WIDTH floats a row. PACKED promises that the array is exactly that wide and
// has no halo, so that the box is one run of bytes. A thread that loads it has LOADS in flight.
template <unsigned WIDTH, bool PACKED, unsigned LOADS, Order ORDER>
struct Box {
    static_assert(WIDTH % STAGING_CHUNK == 0 && WIDTH <= STAGING_WIDEST_BOX);
    static constexpr bool IS_PACKED = PACKED;
    static constexpr int BATCH = LOADS;
    static constexpr unsigned ROW_CHUNKS = WIDTH / STAGING_CHUNK;
    static constexpr unsigned ROW_BYTES = WIDTH * sizeof(float);
    static constexpr unsigned PITCH = ROW_BYTES + (ORDER == Order::PADDED ? sizeof(float4) : 0);
    static_assert(ORDER == Order::PLAIN || (ROW_BYTES == STAGING_UNIT_BYTES && !PACKED));

    staging_descriptor array;
    const async::TensorMap *map;
    int3 corner;

    __device__ unsigned rows() const {
        return array.tile_rows + (PACKED ? 0 : 2 * array.halo);
    }
    __device__ int chunks() const {
        return rows() * ROW_CHUNKS;
    }
    __device__ unsigned bytes() const {
        return rows() * ROW_BYTES;
    }

    // The bytes that it takes in a buffer.
    __device__ unsigned room() const {
        return (rows() * PITCH + STAGING_UNIT_BYTES - 1) / STAGING_UNIT_BYTES * STAGING_UNIT_BYTES;
    }

    // Where a chunk lies in a box that starts at `start`. The swizzle follows the address itself,
    // so a box needs no more alignment than any other.
    __device__ static async::Shared place(async::Shared start, unsigned chunk) {
        const async::Shared plain = start + chunk * sizeof(float4);
        if constexpr (ORDER == Order::SWIZZLED) {
            return plain ^ (plain / ROW_BYTES % ROW_CHUNKS * sizeof(float4));
        }
        return plain + chunk / ROW_CHUNKS * (PITCH - ROW_BYTES);
    }

    // A negative coordinate wraps round, so one comparison covers both ends.
    __device__ bool has_row(unsigned row) const {
        return corner.y + row < array.height && unsigned(corner.z) < array.depth;
    }

    __device__ bool has_chunk(unsigned chunk) const {
        return has_row(chunk / ROW_CHUNKS) &&
               (PACKED || corner.x + chunk % ROW_CHUNKS * STAGING_CHUNK < array.width);
    }

    __device__ bool is_inside() const {
        return has_chunk(0) && corner.y + rows() <= array.height &&
               (PACKED || corner.x + WIDTH <= array.width);
    }

    // Where a chunk lies in global memory, or would lie.
    __device__ float4 *address(unsigned chunk) const {
        const int64_t first = corner.z * int64_t(array.plane_stride) +
                              corner.y * int64_t(array.row_stride) + corner.x;
        float4 *origin = static_cast<float4 *>(
            __cvta_global_to_generic(array.base + first * int64_t(sizeof(float))));
        if constexpr (PACKED) {
            return origin + int(chunk);
        }
        const unsigned gap = array.row_stride / STAGING_CHUNK - ROW_CHUNKS;
        return origin + (chunk + chunk / ROW_CHUNKS * gap);
    }
};

// The tiles that a block takes in turn: the first at `start`, and each `stride` after the last.
// WIDTH counts the halo's columns; x is a multiple of a chunk. Only tensor copies use the map.
template <unsigned WIDTH, bool PACKED = false, unsigned LOADS = 4, Order ORDER = Order::PLAIN>
struct Walk {
    using Tile = Box<WIDTH, PACKED, LOADS, ORDER>;
    staging_descriptor array;
    const async::TensorMap *map;
    int3 start;
    int3 stride;

    __device__ Tile operator[](int step) const {
        const int halo = PACKED ? 0 : array.halo;
        const int margin = (halo + STAGING_CHUNK - 1) & -STAGING_CHUNK;
        return {array,
                map,
                {start.x + step * stride.x - margin, start.y + step * stride.y - halo,
                 start.z + step * stride.z}};
    }
};

// Calls visit(first, whole) for each of the thread's batches: the chunks first + i * team.size.
// `whole` says that all of them are in the box and in the array; it is a constant at each call, so
// that most batches compile without a bounds test.
template <class Box, class Visit>
__device__ __forceinline__ void for_each_batch(const Box &box, Team team, Visit visit) {
    int first = team.rank;
    if (box.is_inside()) {
#pragma unroll 1
        for (; first + (Box::BATCH - 1) * team.size < box.chunks();
             first += Box::BATCH * team.size) {
            visit(first, true);
        }
    }
#pragma unroll 1
    for (; first < box.chunks(); first += Box::BATCH * team.size) {
        visit(first, false);
    }
}

template <class Box>
__device__ __forceinline__ void load_through_registers(char *to, const Box &box, Team team) {
    const async::Shared start = async::shared(to);
    for_each_batch(box, team, [&](int first, bool whole) {
        float4 values[Box::BATCH];
#pragma unroll
        for (int i = 0; i < Box::BATCH; i++) {
            const int chunk = first + i * team.size;
            const bool present = whole || (chunk < box.chunks() && box.has_chunk(chunk));
            values[i] = present ? __ldg(box.address(chunk)) : float4{};
        }
#pragma unroll
        for (int i = 0; i < Box::BATCH; i++) {
            const int chunk = first + i * team.size;
            if (whole || chunk < box.chunks()) {
                *reinterpret_cast<float4 *>(to + int(Box::place(start, chunk) - start)) = values[i];
            }
        }
    });
}

#if __CUDA_ARCH__ >= 800

template <class Box>
__device__ __forceinline__ void load_async(char *to, const Box &box, Team team) {
    const async::Shared target = async::shared(to);
    int chunk = team.rank;
    if (box.is_inside()) {
        // ptxas puts idle instructions before each run of copies, so longer runs cost less.
#pragma unroll 1
        while (chunk + (Box::BATCH - 1) * team.size < box.chunks()) {
#pragma unroll
            for (int i = 0; i < Box::BATCH; i++, chunk += team.size) {
                async::copy(Box::place(target, chunk), box.address(chunk));
            }
        }
#pragma unroll 1
        for (; chunk < box.chunks(); chunk += team.size) {
            async::copy(Box::place(target, chunk), box.address(chunk));
        }
        return;
    }
#pragma unroll 1
    for (; chunk < box.chunks(); chunk += team.size) {
        // A copy of no bytes still gets an address in the array.
        const bool present = box.has_chunk(chunk);
        async::copy(Box::place(target, chunk),
                    present ? box.address(chunk) : reinterpret_cast<float4 *>(box.array.base),
                    present ? sizeof(float4) : 0);
    }
}

#endif
#if __CUDA_ARCH__ >= 900

// A bulk copy cannot fill, so what lies outside the array is copied from here. Every box then
// delivers the same bytes, and all of them through the copy engine.
static __device__ float4 zeros[STAGING_WIDEST_BOX / STAGING_CHUNK];

// For a whole warp: a row for each lane.
template <class Box>
__device__ __forceinline__ void load_bulk(async::Shared to, const Box &box, async::Shared barrier) {
    const unsigned lane = threadIdx.x % 32;
    if (Box::IS_PACKED && box.is_inside()) {
        if (lane == 0) {
            async::bulk_load(to, box.address(0), box.bytes(), barrier);
        }
        return;
    }
    constexpr int CHUNKS = Box::ROW_CHUNKS;
    const int left = box.corner.x / STAGING_CHUNK;
    const int array_chunks = (box.array.width + STAGING_CHUNK - 1) / STAGING_CHUNK;
    const int begin = min(max(-left, 0), CHUNKS);
    const int end = min(max(array_chunks - left, begin), CHUNKS);
#pragma unroll 1
    for (unsigned row = lane; row < box.rows(); row += 32) {
        const auto copy = [&](int first, int last, const float4 *from) {
            if (first < last) {
                async::bulk_load(to + row * Box::PITCH + first * sizeof(float4), from,
                                 (last - first) * sizeof(float4), barrier);
            }
        };
        const int stop = box.has_row(row) ? end : begin;
        copy(0, begin, zeros);
        copy(begin, stop, box.address(row * CHUNKS + begin));
        copy(stop, CHUNKS, zeros);
    }
}

#endif

} // namespace staging

#endif
