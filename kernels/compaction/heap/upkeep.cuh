// The kernels that every heap needs. Include this in one source file.
#pragma once

#include "heap.cuh"

// Makes the heap empty. A thread for each block.
extern "C" __global__ void heap_clear(HEAP_PARAMETER layout) {
    using namespace heap;
    const uint32_t index = thread_index();
    if (index == 0) {
        *layout.counters = {0, 0, 0, layout.blocks, 0};
    }
    if (index < HEAP_FILLS) {
        for (auto &tally : layout.plan->tally) {
            tally[index] = 0;
        }
    }
    if (index < layout.blocks) {
        layout.occupancy[index] = NO_ROOM;
        layout.incoming[index] = 0;
        layout.block_types[index] = HEAP_NO_TYPE;
    }
#pragma unroll 1
    for (uint32_t level = 0, bits = layout.blocks; level < HEAP_LEVELS; level++) {
        const uint32_t words = (bits + 63) / 64;
#pragma unroll 1
        for (uint32_t bitmap = 0; bitmap < HEAP_BITMAPS && index < words; bitmap++) {
            bitmap_words(layout, bitmap)[layout.level_start[level] + index] =
                bitmap == HEAP_FREE ? low_bits(bits - 64 * index) : 0;
        }
        bits = words;
    }
}

// Lists the blocks of one of a type's bitmaps in ascending order, with their live slots. A thread
// block for each HEAP_LIST_WORDS words. A bitmap is so small that each thread block counts all the
// bits before its own, which takes one launch and no waiting.
extern "C" __global__ void heap_list(HEAP_PARAMETER layout, uint32_t kind, uint32_t type) {
    using namespace heap;
    constexpr uint32_t WARPS = HEAP_THREADS / 32;
    constexpr uint32_t WARP_WORDS = HEAP_LIST_WORDS / WARPS;
    __shared__ uint32_t earlier[WARPS];
    __shared__ uint32_t own[WARPS];
    const uint64_t *bitmap = bitmap_words(layout, kind + type);
    const uint32_t warp = threadIdx.x / 32;
    const uint32_t first = blockIdx.x * HEAP_LIST_WORDS + warp * WARP_WORDS;
    const uint64_t held =
        lane() < WARP_WORDS && first + lane() < layout.level_start[1] ? bitmap[first + lane()] : 0;
    uint32_t count = 0;
    for (uint32_t word = threadIdx.x; word < blockIdx.x * HEAP_LIST_WORDS; word += HEAP_THREADS) {
        count += __popcll(bitmap[word]);
    }
    const uint32_t earlier_sum = warp_sum(count);
    const uint32_t own_sum = warp_sum(__popcll(held));
    if (lane() == 0) {
        earlier[warp] = earlier_sum;
        own[warp] = own_sum;
    }
    __syncthreads();
    uint32_t start =
        warp_sum(lane() < WARPS ? earlier[lane()] + (lane() < warp ? own[lane()] : 0) : 0);
    for (uint32_t rest = __ballot_sync(ALL_LANES, held != 0); rest != 0; rest &= rest - 1) {
        const uint32_t index = __ffs(rest) - 1;
        const uint64_t word = __shfl_sync(ALL_LANES, held, index);
        for (uint32_t bit = lane(); bit < 64; bit += 32) {
            if ((word >> bit) & 1) {
                const uint32_t block = (first + index) * 64 + bit;
                const uint32_t entry = start + __popcll(word & low_bits(bit));
                layout.list[entry] = block;
                layout.listed_slots[entry] = live_slots(layout, type, block);
            }
        }
        start += __popcll(word);
    }
    if (thread_index() == gridDim.x * HEAP_THREADS - 1) {
        layout.counters->listed = start;
    }
}

// Adds a type's totals to `census`. A thread for each block.
extern "C" __global__ void heap_count(HEAP_PARAMETER layout, uint32_t type, heap_census *census) {
    using namespace heap;
    const uint32_t block = thread_index();
    const bool counted = block < layout.blocks && layout.block_types[block] == type;
    const uint32_t blocks = __popc(__ballot_sync(ALL_LANES, counted));
    if (blocks == 0) {
        return;
    }
    const uint32_t objects = warp_sum(counted ? __popcll(live_slots(layout, type, block)) : 0);
    const uint32_t candidates = __popc(
        __ballot_sync(ALL_LANES, counted && bitmap_has(layout, HEAP_CANDIDATE + type, block)));
    if (lane() == 0) {
        atomicAdd(&census->blocks, blocks);
        atomicAdd(&census->objects, objects);
        atomicAdd(&census->candidates, candidates);
    }
}
