// Hierarchical bitmaps: each level has one bit for each word below it that is not zero.
//
// Every change of state flips a bit, and flips commute. So two threads whose updates arrive in the
// wrong order need not wait for each other: a bitmap is a hint while a kernel changes it, and exact
// when the kernel has ended.
#pragma once

#include "layout.h"

namespace heap {

constexpr uint32_t ALL_LANES = ~0u;
constexpr uint32_t BITMAP_EMPTY = ~0u;
constexpr uint32_t BITMAP_CHANGING = ~1u; // a summary led to a word that is zero

__device__ inline uint32_t lane() {
    return threadIdx.x % 32;
}

__device__ inline uint32_t thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

template <class T>
__device__ T warp_sum(T value) {
#pragma unroll
    for (uint32_t distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

// Reads what other threads may be writing.
template <class T>
__device__ T peek(const T *address) {
    return *static_cast<const volatile T *>(address);
}

// Hands memory from thread to thread. __threadfence is sequentially consistent, which costs more.
__device__ inline void fence() {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

__device__ inline unsigned long long *atomic(uint64_t *word) {
    return reinterpret_cast<unsigned long long *>(word);
}

__device__ inline uint64_t low_bits(uint32_t count) {
    return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1;
}

// The place of the set bit that has `rank` set bits below it.
__device__ inline uint32_t nth_bit(uint64_t word, uint32_t rank) {
    const uint32_t in_low_half = __popc(uint32_t(word));
    const bool high = rank >= in_low_half;
    const uint32_t half = uint32_t(high ? word >> 32 : word);
    rank -= high ? in_low_half : 0;
    uint32_t place = 0;
#pragma unroll
    for (uint32_t step = 16; step > 0; step /= 2) {
        place += __popc(half & ((1u << (place + step)) - 1)) <= rank ? step : 0;
    }
    return place + (high ? 32 : 0);
}

// The lowest `count` set bits, or all if there are fewer.
__device__ inline uint64_t first_bits(uint64_t word, uint32_t count) {
    return count >= __popcll(word) ? word : word & low_bits(nth_bit(word, count));
}

__device__ inline uint64_t *bitmap_words(const heap_layout &heap, uint32_t bitmap) {
    return heap.bitmaps + bitmap * heap.bitmap_words;
}

// Only while no thread changes the bitmap.
__device__ inline bool bitmap_has(const heap_layout &heap, uint32_t bitmap, uint32_t block) {
    return (bitmap_words(heap, bitmap)[block / 64] >> block % 64) & 1;
}

// Flips a bit, and the bits above it for as long as a word becomes zero or stops being zero.
__device__ inline void bitmap_flip(const heap_layout &heap, uint32_t bitmap, uint32_t index,
                                   uint32_t level = 0) {
#pragma unroll 1
    for (; level < HEAP_LEVELS; level++, index /= 64) {
        const uint64_t bit = uint64_t(1) << index % 64;
        uint64_t *word = bitmap_words(heap, bitmap) + heap.level_start[level] + index / 64;
        if ((atomicXor(atomic(word), bit) & ~bit) != 0) {
            return;
        }
    }
}

// Clears a bit. Of the threads that try at once, one gets true.
__device__ inline bool bitmap_claim(const heap_layout &heap, uint32_t bitmap, uint32_t block) {
    const uint64_t bit = uint64_t(1) << block % 64;
    const uint64_t before = atomicAnd(atomic(bitmap_words(heap, bitmap) + block / 64), ~bit);
    if (before == bit) {
        bitmap_flip(heap, bitmap, block / 64, 1);
    }
    return (before & bit) != 0;
}

// Some set bit, BITMAP_EMPTY or BITMAP_CHANGING. Each word is searched from a place that `random`
// picks, which keeps warps apart.
__device__ inline uint32_t bitmap_find(const heap_layout &heap, uint32_t bitmap, uint32_t random) {
    uint32_t index = 0;
#pragma unroll 1
    for (int level = HEAP_LEVELS - 1; level >= 0; level--, random /= 64) {
        const uint64_t word = peek(bitmap_words(heap, bitmap) + heap.level_start[level] + index);
        if (word == 0) {
            return level == HEAP_LEVELS - 1 ? BITMAP_EMPTY : BITMAP_CHANGING;
        }
        const uint64_t ahead = word & (~uint64_t(0) << random % 64);
        index = index * 64 + __ffsll(ahead != 0 ? ahead : word) - 1;
    }
    return index;
}

} // namespace heap
