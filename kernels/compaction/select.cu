// Stream compaction: keeps the records of the blocks that hold at most `threshold` objects.
//
//   atomic    appends through one counter, in no particular order
//   scan      counts each tile, scans the counts, and reads the input again to scatter it
//   lookback  reads the input once: a tile learns its offset from the tiles before it
//   vendor    is CUB's DeviceSelect, in vendor/
#include "kernels/compaction/select.h"

#include <stdint.h>

constexpr uint32_t ALL_LANES = ~0u;
constexpr uint32_t WARPS = SELECT_THREADS / 32;
constexpr uint32_t WARP_RECORDS = 32 * SELECT_ITEMS;
constexpr uint32_t ROWS = SELECT_ITEMS / 4; // a row is 16 bytes for each lane

__device__ bool is_wanted(uint32_t record, uint32_t threshold) {
    return record % SELECT_SLOTS < threshold;
}

// `count` starts at 0. The compiler makes one atomic of a warp's.
extern "C" __global__ void select_atomic(uint32_t *__restrict__ out, uint32_t *count,
                                         const uint32_t *__restrict__ in, uint32_t size,
                                         uint32_t threshold) {
    const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < size && is_wanted(in[index], threshold)) {
        out[atomicAdd(count, 1)] = in[index];
    }
}

__device__ uint32_t warp_total(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(ALL_LANES, value);
#else
#pragma unroll
    for (uint32_t distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
#endif
}

// Inclusive.
__device__ uint32_t warp_scan(uint32_t value) {
#pragma unroll
    for (uint32_t distance = 1; distance < 32; distance *= 2) {
        const uint32_t below = __shfl_up_sync(ALL_LANES, value, distance);
        value += threadIdx.x % 32 >= distance ? below : 0;
    }
    return value;
}

// A thread's part of a tile. Each warp has a run of the input, in rows.
struct portion {
    uint32_t records[SELECT_ITEMS];
    uint32_t wanted; // a bit for each
};

// All of a thread's loads are in flight at once.
__device__ portion load_portion(const uint32_t *__restrict__ in, uint32_t size, uint32_t threshold,
                                uint32_t tile) {
    const uint32_t first =
        tile * SELECT_TILE + threadIdx.x / 32 * WARP_RECORDS + threadIdx.x % 32 * 4;
    portion own;
    uint32_t present = ~0u;
    if ((tile + 1) * SELECT_TILE <= size) {
#pragma unroll
        for (uint32_t row = 0; row < ROWS; row++) {
            const uint4 four = reinterpret_cast<const uint4 *>(in + first)[row * 32];
            own.records[4 * row] = four.x;
            own.records[4 * row + 1] = four.y;
            own.records[4 * row + 2] = four.z;
            own.records[4 * row + 3] = four.w;
        }
    } else {
        present = 0;
#pragma unroll
        for (uint32_t item = 0; item < SELECT_ITEMS; item++) {
            const uint32_t index = first + item / 4 * 128 + item % 4;
            own.records[item] = index < size ? in[index] : 0;
            present |= uint32_t(index < size) << item;
        }
    }
    own.wanted = 0;
#pragma unroll
    for (uint32_t item = 0; item < SELECT_ITEMS; item++) {
        own.wanted |= uint32_t(is_wanted(own.records[item], threshold)) << item;
    }
    own.wanted &= present;
    return own;
}

struct shares {
    uint32_t before; // in the earlier warps of the thread block
    uint32_t warp;
    uint32_t all;
};

// Adds up `count` over the thread block. Call it once in a kernel.
__device__ shares share_out(uint32_t count) {
    __shared__ uint32_t totals[WARPS];
    const uint32_t lane = threadIdx.x % 32;
    const uint32_t own = warp_total(count);
    if (lane == 0) {
        totals[threadIdx.x / 32] = own;
    }
    __syncthreads();
    const uint32_t other = lane < WARPS ? totals[lane] : 0;
    return {warp_total(lane < threadIdx.x / 32 ? other : 0), own, warp_total(other)};
}

// Packs a warp's wanted records in shared memory, and returns where. A row has at most 128, so one
// scan serves four rows, a byte each.
__device__ const uint32_t *pack(const portion &own) {
    __shared__ uint32_t staged[WARPS][WARP_RECORDS];
    uint32_t *run = staged[threadIdx.x / 32];
    uint32_t row_start = 0;
#pragma unroll
    for (uint32_t group = 0; group < ROWS; group += 4) {
        uint32_t counts = 0;
#pragma unroll
        for (uint32_t row = 0; row < 4; row++) {
            counts |= __popc(own.wanted & 0xfu << 4 * (group + row)) << 8 * row;
        }
        const uint32_t scanned = warp_scan(counts);
        const uint32_t totals = __shfl_sync(ALL_LANES, scanned, 31);
#pragma unroll
        for (uint32_t row = 0; row < 4; row++) {
            uint32_t *next = run + row_start + ((scanned - counts) >> 8 * row & 0xff);
#pragma unroll
            for (uint32_t item = 4 * (group + row); item < 4 * (group + row + 1); item++) {
                if (own.wanted >> item & 1) {
                    *next++ = own.records[item];
                }
            }
            row_start += totals >> 8 * row & 0xff;
        }
    }
    __syncwarp();
    return run;
}

// Each store of the warp lies within one 128-byte line.
__device__ void write_run(uint32_t *__restrict__ out, uint32_t offset, const uint32_t *run,
                          int32_t count) {
    int32_t index = int32_t(threadIdx.x % 32) - int32_t(offset % 32);
    out += offset;
    if (index >= 0 && index < count) {
        out[index] = run[index];
    }
#pragma unroll 4
    for (index += 32; index < count; index += 32) {
        out[index] = run[index];
    }
}

extern "C" __global__ void select_count(uint32_t *tiles, const uint32_t *__restrict__ in,
                                        uint32_t size, uint32_t threshold) {
    const shares found = share_out(__popc(load_portion(in, size, threshold, blockIdx.x).wanted));
    if (threadIdx.x == 0) {
        tiles[blockIdx.x] = found.all;
    }
}

// One thread block turns the tiles' counts into offsets. Each warp takes a run of them.
extern "C" __global__ void select_offsets(uint32_t *tiles, uint32_t tile_count, uint32_t *count) {
    const uint32_t span = (tile_count + SELECT_THREADS - 1) / SELECT_THREADS * 32;
    const uint32_t first = threadIdx.x / 32 * span + threadIdx.x % 32;
    uint32_t sum = 0;
    for (uint32_t index = first; index < first + span; index += 32) {
        sum += index < tile_count ? tiles[index] : 0;
    }
    const shares found = share_out(sum);
    uint32_t offset = found.before;
#pragma unroll 1
    for (uint32_t index = first; index < first + span; index += 32) {
        const uint32_t own = index < tile_count ? tiles[index] : 0;
        const uint32_t scanned = warp_scan(own);
        if (index < tile_count) {
            tiles[index] = offset + scanned - own;
        }
        offset += __shfl_sync(ALL_LANES, scanned, 31);
    }
    if (threadIdx.x == 0) {
        *count = found.all;
    }
}

extern "C" __global__ void __launch_bounds__(SELECT_THREADS)
    select_scatter(uint32_t *__restrict__ out, const uint32_t *__restrict__ tiles,
                   const uint32_t *__restrict__ in, uint32_t size, uint32_t threshold) {
    const uint32_t offset = tiles[blockIdx.x];
    const portion own = load_portion(in, size, threshold, blockIdx.x);
    const shares found = share_out(__popc(own.wanted));
    write_run(out, offset + found.before, pack(own), found.warp);
}

// A tile's status is one word, so its flag and its count arrive together and need no fence. It is 0
// until the tile has counted its records.
constexpr uint32_t COUNTED = 1u << 30; // the count is the tile's own
constexpr uint32_t SUMMED = 2u << 30;  // the count includes all earlier tiles
constexpr uint32_t WINDOWS = 4;        // of 32 tiles, that are read at once

// The wanted records before `tile`. One warp calls this. It must pass tiles faster than the card
// starts them, so each trip to L2 reads several windows.
__device__ uint32_t look_back(const volatile uint32_t *statuses, uint32_t tile) {
    const uint32_t lane = threadIdx.x % 32;
    uint32_t sum = 0;
    for (int32_t nearest = int32_t(tile - 1 - lane);; nearest -= 32 * WINDOWS) {
        uint32_t seen[WINDOWS];
#pragma unroll
        for (int32_t window = 0; window < WINDOWS; window++) {
            seen[window] = nearest < 32 * window ? SUMMED : statuses[nearest - 32 * window];
        }
#pragma unroll
        for (int32_t window = 0; window < WINDOWS; window++) {
            uint32_t status = seen[window];
            while (__any_sync(ALL_LANES, status == 0)) {
                status = status != 0 ? status : statuses[nearest - 32 * window];
            }
            const uint32_t summed = __ballot_sync(ALL_LANES, status >= SUMMED);
            sum += (summed & ((1u << lane) - 1)) == 0 ? status % COUNTED : 0;
            if (summed != 0) {
                return warp_total(sum);
            }
        }
    }
}

// `statuses` starts as zeros, with one more word after the tiles'. That one hands out the tiles in
// the order in which thread blocks start, so a tile waits only for tiles that are running.
extern "C" __global__ void __launch_bounds__(SELECT_THREADS, 4)
    select_lookback(uint32_t *__restrict__ out, uint32_t *count, uint32_t *statuses,
                    const uint32_t *__restrict__ in, uint32_t size, uint32_t threshold) {
    __shared__ uint32_t ticket;
    __shared__ uint32_t offset;
    if (threadIdx.x == 0) {
        ticket = atomicAdd(statuses + gridDim.x, 1);
    }
    __syncthreads();
    const uint32_t tile = ticket;
    volatile uint32_t *status = statuses + tile;
    const portion own = load_portion(in, size, threshold, tile);
    const shares found = share_out(__popc(own.wanted));
    if (threadIdx.x == 0) {
        *status = COUNTED | found.all;
    }
    const uint32_t *run = pack(own); // meanwhile the earlier tiles get further
    if (threadIdx.x < 32) {
        const uint32_t before = look_back(statuses, tile);
        if (threadIdx.x == 0) {
            *status = SUMMED | (before + found.all);
            offset = before;
            if (tile == gridDim.x - 1) {
                *count = before + found.all;
            }
        }
    }
    __syncthreads();
    write_run(out, offset + found.before, run, found.warp);
}
