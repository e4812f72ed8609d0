// The life of a block: free, opened for a type, filled and emptied, and released.
//
// A block's occupancy word is the truth. Each change to it is one atomic operation, and the thread
// that made it flips the bitmaps in which the old and new words differ. A block keeps its type for
// as long as anyone holds one of its slots.
#pragma once

#include "bitmap.cuh"

namespace heap {

constexpr uint64_t NO_ROOM = ~uint64_t(0);
constexpr uint32_t ACTIVE_TRIES = 4;     // lost races before a free block is opened instead
constexpr uint32_t LAST_LOOKS = 8;       // at a heap that seems full, for flips under way
constexpr uint32_t MOST_TRIES = 1 << 16; // so that a stalled thread cannot hold up another

struct grant {
    uint32_t block;
    uint64_t slots; // none if the request failed
};

// The occupancy word of a block with no objects.
__device__ inline uint64_t vacant(const heap_layout &heap, uint32_t type) {
    return ~low_bits(heap.types[type].capacity);
}

__device__ inline uint64_t live_slots(const heap_layout &heap, uint32_t type, uint32_t block) {
    return heap.occupancy[block] & ~vacant(heap, type);
}

// Bits 0, 1 and 2: whether such a block is allocated, active and a candidate.
__device__ inline uint32_t standing(const heap_layout &heap, uint32_t type, uint64_t occupancy) {
    const uint32_t objects = __popcll(occupancy & ~vacant(heap, type));
    return objects == 0 ? 0
                        : 1 | (occupancy != NO_ROOM) << 1 |
                              (objects <= heap.types[type].candidate_most) << 2;
}

__device__ inline void record_change(const heap_layout &heap, uint32_t type, uint32_t block,
                                     uint64_t before, uint64_t after) {
    uint32_t changed = standing(heap, type, before) ^ standing(heap, type, after);
#pragma unroll 1
    for (; changed != 0; changed &= changed - 1) {
        bitmap_flip(heap, HEAP_ALLOCATED + (__ffs(changed) - 1) * HEAP_TYPES + type, block);
    }
}

// Gives up slots that the caller holds. The last ones close the block in the same step, so nobody
// can slip into a block that is being released.
__device__ inline void return_slots(const heap_layout &heap, uint32_t type, grant held) {
    uint64_t *word = heap.occupancy + held.block;
    uint64_t before, after, seen = peek(word);
    fence();
    do {
        before = seen;
        after = before & ~held.slots;
        seen = atomicCAS(atomic(word), before, after == vacant(heap, type) ? NO_ROOM : after);
    } while (seen != before);
    record_change(heap, type, held.block, before, after);
    if (after == vacant(heap, type)) {
        fence();
        heap.block_types[held.block] = HEAP_NO_TYPE;
        atomicAdd(&heap.counters->spare, 1);
        fence();
        bitmap_flip(heap, HEAP_FREE, held.block);
    }
}

// Up to `wanted` slots of a block that was active a moment ago.
__device__ inline grant take_slots(const heap_layout &heap, uint32_t type, uint32_t block,
                                   uint32_t wanted) {
    uint64_t *word = heap.occupancy + block;
    const uint64_t chosen = first_bits(~peek(word), wanted);
    const uint64_t before = chosen == 0 ? NO_ROOM : atomicOr(atomic(word), chosen);
    const grant taken = {block, chosen & ~before};
    if (taken.slots == 0) {
        return taken;
    }
    fence();
    const uint32_t actual = peek(heap.block_types + block);
    record_change(heap, actual, block, before, before | chosen);
    if (actual != type) { // it was released and opened again in between
        return_slots(heap, actual, taken);
        return {};
    }
    return taken;
}

// Up to `wanted` slots of a free block that the caller has claimed.
__device__ inline grant open_block(const heap_layout &heap, uint32_t type, uint32_t block,
                                   uint32_t wanted) {
    const uint64_t slots = low_bits(min(wanted, heap.types[type].capacity));
    fence();
    heap.block_types[block] = type;
    fence();
    atomicExch(atomic(heap.occupancy + block), vacant(heap, type) | slots);
    record_change(heap, type, block, vacant(heap, type), vacant(heap, type) | slots);
    fence();
    atomicSub(&heap.counters->spare, 1);
    return {block, slots};
}

__device__ inline uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 16) * 0x9e3779b1u;
    value = (value ^ value >> 15) * 0x85ebca6bu;
    return value ^ value >> 14;
}

// From 1 to `wanted` slots of one block, or none if the heap is full.
__device__ inline grant reserve(const heap_layout &heap, uint32_t type, uint32_t wanted) {
    uint32_t random = thread_index();
#pragma unroll 1
    for (uint32_t tries = 0, looks = 0; tries < MOST_TRIES && looks < LAST_LOOKS; tries++) {
        random = scramble(random + tries + 1);
        const uint32_t active = bitmap_find(heap, HEAP_ACTIVE + type, random);
        const grant taken = active < heap.blocks ? take_slots(heap, type, active, wanted) : grant{};
        if (taken.slots != 0) {
            return taken;
        }
        if (active != BITMAP_EMPTY && tries < ACTIVE_TRIES) {
            continue;
        }
        const uint32_t fresh = bitmap_find(heap, HEAP_FREE, random);
        if (fresh < heap.blocks && bitmap_claim(heap, HEAP_FREE, fresh)) {
            return open_block(heap, type, fresh, wanted);
        }
        if (active == BITMAP_EMPTY && peek(&heap.counters->spare) == 0) {
            looks++;
            fence();
        }
    }
    return {};
}

} // namespace heap
