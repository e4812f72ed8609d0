// Kernels whose every count can be worked out by hand, and spins that do or do not end.
#include <cstdio>

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, const unsigned *in, int n)

// Every block reads the same words twice, with n barriers in between.
KERNEL(rereads) {
    const unsigned first = __ldca(in + threadIdx.x);
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        __syncthreads();
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = first + __ldca(in + (threadIdx.x ^ 1));
}

KERNEL(adds) {
    atomicAdd(out + threadIdx.x % 4, in[threadIdx.x]);
}

// Lanes read their neighbours' words, which those then overwrite; with n, after meeting.
KERNEL(overwrites_in_warp) {
    __shared__ unsigned cells[32];
    cells[threadIdx.x] = in[threadIdx.x];
    __syncwarp();
    out[threadIdx.x] = cells[threadIdx.x ^ 1];
    if (n != 0) {
        __syncwarp();
    }
    asm volatile("" ::: "memory");
    cells[threadIdx.x] = in[threadIdx.x + 32];
    __syncwarp();
    out[threadIdx.x + 32] = cells[threadIdx.x ^ 2];
}

#define FLAG (*reinterpret_cast<volatile unsigned *>(out))

KERNEL(waits) {
    while (FLAG == 0) {
    }
}

KERNEL(backs_off) {
    unsigned tries = 0;
    while (FLAG == 0) {
        __nanosleep(++tries);
    }
    out[1] = tries;
}

KERNEL(keeps_its_lock) {
    while (atomicCAS(out, 0, 1) != 0) {
    }
}

KERNEL(waits_together) {
    __shared__ volatile unsigned done;
    done = 0;
    while (done == 0) {
        __syncthreads();
    }
}

KERNEL(waits_for_every_block) {
    if (threadIdx.x == 0) {
        atomicAdd(out, 1);
        while (FLAG < gridDim.x) {
        }
    }
    __syncthreads();
}

KERNEL(gives_up) {
    int tries = 0;
    while (FLAG == 0 && ++tries < n) {
    }
    out[1] = tries;
}

KERNEL(waits_for_a_slow_warp) {
    if (threadIdx.x == 32) {
        while (atomicAdd(out + 1, 1) < n) {
        }
        FLAG = 1;
    }
    while (FLAG == 0) {
    }
}

KERNEL(doubles_its_sleep) {
    for (unsigned sleep = 8; FLAG == 0; sleep = min(2 * sleep, 1u << 20)) {
        __nanosleep(sleep);
    }
}

KERNEL(votes_to_go_on) {
    while (!__syncthreads_or(FLAG)) {
    }
}

KERNEL(counts_its_polls) {
    for (unsigned polls = 0; FLAG == 0; polls++) {
        atomicAdd(out + 1, 1);
        out[2 + threadIdx.x] = polls;
    }
}

KERNEL(looks_now_and_then) {
    for (unsigned i = 0; i % 100 != 0 || FLAG == 0; i++) {
        __nanosleep(i);
    }
}

KERNEL(sleeps_by_the_clock) {
    for (const long long start = clock64(); FLAG == 0;) {
        if (clock64() - start > 1ll << 40) {
            __nanosleep(1000000);
        }
    }
}

KERNEL(ends_by_the_clock) {
    for (const long long start = clock64(); FLAG == 0 && clock64() - start < 4 * n;) {
    }
}

KERNEL(stores_its_own_flag) {
    for (int i = 0; FLAG == 0; i++) {
        FLAG = i > n;
    }
}

// Its store comes upon the flag at last.
KERNEL(sweeps_over_its_flag) {
    for (int i = n / 2; FLAG == 0; i--) {
        out[i / 128] = 1;
    }
}

KERNEL(counts_now_and_then) {
    for (unsigned i = 0; FLAG < n / 4096; i++) {
        if (i % 4096 == 0) {
            atomicAdd(out, 1);
        }
    }
}

KERNEL(rests_now_and_then) {
    for (unsigned i = blockIdx.x * 37; FLAG == 0; i++) {
        if (i % 1024 == 0) {
            __nanosleep(100);
        }
    }
}

KERNEL(prints_now_and_then) {
    for (unsigned i = 1; FLAG == 0; i++) {
        if (i % (1 << 30) == 0) {
            printf("%u polls\n", i);
        }
    }
}

KERNEL(waits_for_each_flag) {
    unsigned tries = 0;
    for (bool all = false; !__syncthreads_and(all); tries++) {
        all = true;
        for (unsigned i = 0; i < gridDim.x; i++) {
            all &= ((volatile unsigned *)out)[i] != 0;
        }
    }
    out[0] = tries;
}

KERNEL(probes_a_full_table) {
    for (unsigned i = threadIdx.x; atomicCAS(out + i % 128, 1, 2) != 1; i++) {
        i %= 128;
    }
}

// Its registers come round, but memory does not.
KERNEL(probes_and_fills) {
    for (unsigned i = 0; ((volatile unsigned char *)(out + i))[2] == 0; i = (i + 1) % 4) {
        atomicAdd(out + i, 1);
    }
}

// Each warp comes round soon, but they agree only once in 499 * 503 turns.
KERNEL(votes_in_its_own_time) {
    const unsigned period = threadIdx.x < 32 ? 499 : 503;
    for (unsigned i = 1; !__syncthreads_and(i == 0); i = i + 1 == period ? 0 : i + 1) {
    }
}

// Only arithmetic lies between its loops.
KERNEL(leaves_by_a_long_way) {
    unsigned hash = 0;
    for (int i = 0; i < n / 64; i++) {
        while (FLAG == 0 && ++hash % 64 != 0) {
        }
        hash *= 64 * 33 + 1;
    }
    out[1] = hash;
}
