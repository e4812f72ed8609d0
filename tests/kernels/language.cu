// Correct kernels that use much of the language. Each writes one word for each thread.
#include <cstdio>

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, const unsigned *in, int n)

KERNEL(diverges) {
    unsigned steps = 0;
    for (unsigned value = in [threadIdx.x] + 1; value != 1; steps++) {
        value = value % 2 == 0 ? value / 2 : 3 * value + 1;
    }
    out[threadIdx.x] = steps;
}

__device__ __noinline__ unsigned fibonacci(unsigned n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

KERNEL(recurses) {
    out[threadIdx.x] = fibonacci(in[threadIdx.x] % 12);
}

struct Triple {
    unsigned a, b, c;
};

__device__ __noinline__ Triple rotate(Triple value, unsigned *sum) {
    *sum += value.a;
    return {value.b, value.c, value.a};
}

__device__ unsigned twice(unsigned value) {
    return 2 * value;
}

__device__ unsigned square(unsigned value) {
    return value * value;
}

__device__ unsigned (*operations[])(unsigned) = {twice, square};

KERNEL(calls) {
    unsigned sum = 1;
    const Triple turned = rotate({in[threadIdx.x], 5, 7}, &sum);
    out[threadIdx.x] = operations[threadIdx.x % 2](sum) + 100 * turned.a + turned.c;
}

__constant__ short primes[] = {2, -3, 5, -7};
__device__ unsigned table[] = {10, 20, 30};
__device__ unsigned *middle = &table[1];

KERNEL(uses_every_space) {
    __shared__ unsigned cells[64];
    unsigned own[16];
    for (int i = 0; i < 16; i++) {
        own[(i * n) % 16] = i;
    }
    cells[threadIdx.x] = 1000;
    __syncthreads();
    const unsigned *places[] = {&cells[63 - threadIdx.x], &own[threadIdx.x % 16], middle};
    out[threadIdx.x] = *places[in[threadIdx.x] % 3] + primes[threadIdx.x % 4];
}

KERNEL(jumps) {
    asm("{ .reg .u32 way; rem.u32 way, %1, 3;\n"
        "ways: .branchtargets one, two, three;\n"
        "brx.idx way, ways;\n"
        "one: mov.u32 %0, 11; bra done;\n"
        "two: mov.u32 %0, 22; bra done;\n"
        "three: mov.u32 %0, 33;\n"
        "done: }"
        : "=r"(out[threadIdx.x])
        : "r"(threadIdx.x));
}

// Every thread takes a lock in turn, so lanes of one warp must let each other run.
KERNEL(locks) {
    __shared__ unsigned lock, total;
    lock = total = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1) != 0) {
    }
    __threadfence_block();
    total += in[threadIdx.x];
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    out[threadIdx.x] = total;
}

KERNEL(trades_within_warps) {
    __shared__ unsigned cells[64];
    cells[threadIdx.x] = in[threadIdx.x];
    if (threadIdx.x % 2 == 0) {
        out[64 + threadIdx.x] = 1;
        __syncwarp();
    } else {
        __syncwarp();
        out[128 + threadIdx.x] = 2;
    }
    out[threadIdx.x] = cells[threadIdx.x ^ 1];
}

KERNEL(trades_by_volatile) {
    __shared__ volatile unsigned cells[64];
    cells[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = cells[threadIdx.x ^ 1];
}

KERNEL(hands_over) {
    __shared__ unsigned cells[32];
    for (int round = 0; round < 3; round++) {
        if (threadIdx.x < 32) {
            cells[threadIdx.x] = in[threadIdx.x] + round;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            out[threadIdx.x] += cells[63 - threadIdx.x];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
}

KERNEL(votes_as_a_block) {
    if (threadIdx.x < 40) {
        out[threadIdx.x] = 1;
    }
    out[threadIdx.x] += 100 * __syncthreads_count(threadIdx.x % 3 == 0) +
                        10 * (__syncthreads_or(threadIdx.x == 63) != 0) +
                        1000 * __syncthreads_and(threadIdx.x != 63);
}

KERNEL(leaves_early) {
    __shared__ unsigned char bytes[64];
    bytes[threadIdx.x] = in[threadIdx.x];
    if (threadIdx.x >= 20) {
        return;
    }
    __syncthreads();
    out[threadIdx.x] = bytes[63 - threadIdx.x] + __popc(__ballot_sync(~0U, true));
}

// A barrier over the whole grid, which ends only if all its blocks are resident together.
KERNEL(waits_for_all_blocks) {
    atomicAdd(&out[0], 1);
    while (*static_cast<volatile unsigned *>(out) < gridDim.x) {
    }
    atomicAdd(&out[1], 1);
}

KERNEL(takes_tickets) {
    out[1 + atomicAdd(&out[0], 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

KERNEL(prints) {
    printf("%d|%5u|%#x|%lld|%.2f|%c|%s|100%%\n", -n, threadIdx.x, 255, -(1LL << 40), 1.5F, 'z',
           "text");
}
