// Pairs of kernels that differ in one mistake: NAME_right and NAME_wrong. `out` starts as zeros,
// and in[i] is i. The test names each pair's shape and the check that its mistake trips.
#define PAIR(name)                                                                                 \
    template <bool wrong>                                                                          \
    __device__ __forceinline__ void name(int *out, int *in, int n);                                \
    extern "C" __global__ void name##_right(int *out, int *in, int n) {                            \
        name<false>(out, in, n);                                                                   \
    }                                                                                              \
    extern "C" __global__ void name##_wrong(int *out, int *in, int n) {                            \
        name<true>(out, in, n);                                                                    \
    }                                                                                              \
    template <bool wrong>                                                                          \
    __device__ __forceinline__ void name(int *out, int *in, int n)

#define T int(threadIdx.x)
#define B int(blockIdx.x)
#define I (B * int(blockDim.x) + T)
#define ALL int(gridDim.x * blockDim.x)
#define UNLESS_WRONG(...)                                                                          \
    if (!wrong) {                                                                                  \
        __VA_ARGS__;                                                                               \
    }

__device__ inline volatile int &shaky(int &word) {
    return word;
}

__device__ inline void release(int *word, int value) {
    asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(word), "r"(value) : "memory");
}

__device__ inline int acquire(int *word) {
    int value;
    asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

__device__ inline void await(int &flag, int value = 1) {
    while (shaky(flag) < value) {
    }
}

// Updates with no atomic.

PAIR(total) {
    if (T == 0) {
        wrong ? *out += in[B + 1] : atomicAdd(out, in[B + 1]);
    }
}

PAIR(histogram) {
    wrong ? out[in[I] % 7]++ : atomicAdd(&out[in[I] % 7], 1);
}

PAIR(maximum) {
    wrong ? *out = max(*out, in[I]) : atomicMax(out, in[I]);
}

PAIR(append) {
    out[1 + (wrong ? out[0]++ : atomicAdd(out, 1))] = I;
}

PAIR(set_bits) {
    wrong ? out[I / 32] |= 1 << I % 32 : atomicOr(&out[I / 32], 1 << I % 32);
}

PAIR(clear_then_add) {
    if (T == 0) {
        out[wrong ? 0 : B] = 0;
    }
    __syncthreads();
    atomicAdd(&out[wrong ? 0 : B], in[I]);
}

PAIR(add_then_read) {
    atomicAdd(&out[wrong ? 0 : B], 1);
    __syncthreads();
    in[I] = out[wrong ? 0 : B];
}

PAIR(swap_loop) {
    int seen = *out;
    for (int guess = ~seen; !wrong && guess != seen;) {
        guess = seen;
        seen = atomicCAS(out, guess, guess * 3 + I);
    }
    if (wrong) {
        atomicExch(out, seen * 3 + I);
    }
}

namespace counters {
__device__ int hits;
}

PAIR(variable) {
    wrong ? counters::hits++ : atomicAdd(&counters::hits, 1);
}

// Threads whose parts overlap.

PAIR(stencil) {
    (wrong ? in : out)[I + 1] = in[I] + in[I + 2];
}

PAIR(shift) {
    (wrong ? in : out)[I] = in[I + 1];
}

PAIR(transpose) {
    (wrong ? in : out)[T * gridDim.x + B] = in[I];
}

PAIR(forgets_block) {
    out[wrong ? T : I] = I;
}

PAIR(strides) {
    for (int i = I; i < 2048; i += wrong ? blockDim.x : ALL) {
        out[i] += i;
    }
}

PAIR(found) {
    if (in[I] % 3 == 0) {
        *out = wrong ? I : 1;
    }
    __syncthreads();
    in[I] = *out;
}

PAIR(lanes_agree) {
    out[I / 32] = wrong ? T : T / 32 + 1;
}

PAIR(bytes) {
    reinterpret_cast<char *>(out)[I] = 1;
    if (T == 0) {
        in[B] = wrong ? out[I / 4] : reinterpret_cast<char *>(out)[I];
    }
}

// A whole warp's row, and then one byte of it, by its own lane or the next.
PAIR(row_then_byte) {
    out[I] = I + 1;
    asm volatile("" ::: "memory");
    if (T == (wrong ? 6 : 5)) {
        reinterpret_cast<char *>(out + B * 64 + 5)[n] = 7;
    }
}

PAIR(row_after_row) {
    const int other = in[I ^ 32];
    UNLESS_WRONG(__syncthreads());
    if (T < 32) {
        in[I] = other + 1;
    }
    out[I] = other;
}

PAIR(vectors) {
    reinterpret_cast<int4 *>(out)[I] = make_int4(I, 1, 2, 3);
    out[4 * I + (wrong ? 5 : 1)] = -I;
}

PAIR(loaded_pointer) {
    __shared__ int *volatile target;
    target = wrong ? in : out;
    const int value = in[(I + 100) % ALL];
    target[I] = value + 1;
}

// Barriers.

PAIR(through_memory) {
    out[I] = I + 1;
    UNLESS_WRONG(__syncthreads());
    in[I] = out[I ^ 32];
}

PAIR(reverse) {
    const int value = in[I ^ 63];
    UNLESS_WRONG(__syncthreads());
    in[I] = value;
}

PAIR(tree) {
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        if (T < half) {
            in[I] += in[I + half];
        }
        UNLESS_WRONG(__syncthreads());
    }
}

PAIR(second_barrier) {
    for (int step = 0; step < n; step++) {
        const int value = in[I ^ 32];
        __syncthreads();
        in[I] = value + 1;
        UNLESS_WRONG(__syncthreads());
    }
}

PAIR(barrier_is_local) {
    out[I] = I + 1;
    __syncthreads();
    in[I] = out[I ^ (wrong ? 64 : 32)];
}

PAIR(named_barrier) {
    if (T < 32) {
        out[I] = I + 1;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        const int early = wrong ? out[I - 32] : 0;
        asm volatile("bar.sync 1, 64;" ::: "memory");
        in[I] = early + out[I - 32];
    }
}

PAIR(neighbour_lane) {
    out[I] = I + 1;
    UNLESS_WRONG(__syncwarp());
    in[I] = out[I ^ 1];
}

// Fences. out[0] to out[63] are flags.

enum mistake {
    NONE,
    NO_FENCE,
    LATE_DATA,
    NO_READERS_FENCE,
    OTHER_FLAG,
    NO_BARRIER
};

template <mistake made>
__device__ __forceinline__ void pass_on(int *out) {
    if (T == 0 && B > 0) {
        await(out[made == OTHER_FLAG ? B / 2 : B - 1], made != OTHER_FLAG || B > 1);
        if (made != NO_READERS_FENCE) {
            __threadfence();
        }
    }
    __syncthreads();
    const int value = B > 0 ? out[I] + 1 : 1;
    if (made != LATE_DATA) {
        out[64 + I] = value;
    }
    if (made != NO_BARRIER) {
        __syncthreads();
    }
    if (made != NO_FENCE && T == 0) {
        __threadfence();
    }
    if (made == LATE_DATA) {
        out[64 + I] = value;
    }
    if (T == 0) {
        shaky(out[B]) = 1;
    }
}

PAIR(no_fence) {
    pass_on<wrong ? NO_FENCE : NONE>(out);
}
PAIR(block_fence) {
    if (T == 0 && B > 0) {
        await(out[B - 1]);
        __threadfence();
    }
    if (T == 0) {
        out[64 + B] = out[63 + B] + 1;
        wrong ? __threadfence_block() : __threadfence_system();
        atomicExch(&out[B], 1);
    }
}
extern "C" __global__ void late_data_wrong(int *out, int *, int) {
    pass_on<LATE_DATA>(out);
}
extern "C" __global__ void no_readers_fence_wrong(int *out, int *, int) {
    pass_on<NO_READERS_FENCE>(out);
}
extern "C" __global__ void other_flag_wrong(int *out, int *, int) {
    pass_on<OTHER_FLAG>(out);
}
extern "C" __global__ void no_barrier_wrong(int *out, int *, int) {
    pass_on<NO_BARRIER>(out);
}

PAIR(release_and_acquire) {
    while (T == 0 && B > 0 && acquire(&out[B - 1]) == 0) {
    }
    __syncthreads();
    out[64 + I] = B > 0 ? out[I] + 1 : 1;
    __syncthreads();
    if (T == 0) {
        wrong ? void(shaky(out[B]) = 1) : release(&out[B], 1);
    }
}

PAIR(plain_flag) {
    if (T == 0) {
        in[B] = B > 0 && (wrong ? out[B - 1] : int(shaky(out[B - 1])));
        __threadfence();
        atomicExch(&out[B], 1);
    }
}

PAIR(last_block) {
    __shared__ bool last;
    out[64 + I] = I + 1;
    UNLESS_WRONG(__threadfence());
    __syncthreads();
    if (T == 0) {
        last = atomicAdd(out, 1) == gridDim.x - 1;
    }
    __syncthreads();
    for (int i = T; last && i < ALL; i += blockDim.x) {
        in[T] += out[64 + i];
    }
    if (last && T == 0) {
        *out = 0;
    }
}

PAIR(lock) {
    for (bool done = T % 16 != 0; !done;) {
        if (atomicCAS(out, 0, 1) == 0) {
            out[1] += I;
            UNLESS_WRONG(__threadfence());
            atomicExch(out, 0);
            done = true;
        }
    }
}

PAIR(two_locks) {
    int *lock = &out[wrong ? B % 2 : 0];
    if (T == 0) {
        while (atomicCAS(lock, 0, 1) != 0) {
        }
        __threadfence();
        out[2] += B + 1;
        __threadfence();
        atomicExch(lock, 0);
    }
}

PAIR(grid_barrier) {
    for (int step = 1; step <= 2 * n; step++) {
        (step % 2 ? out + 64 : in)[I] = (step % 2 ? in : out + 64)[ALL - 1 - I] + 1;
        __syncthreads();
        if (T == 0 && (!wrong || step % 2)) {
            __threadfence();
            atomicAdd(out, 1);
            await(*out, (wrong ? step / 2 + 1 : step) * gridDim.x);
            __threadfence();
        }
        __syncthreads();
    }
}

// A scan's look-back, whose sums lie apart from their flags: 1 for a tile's own, 2 for all so far.
PAIR(look_back) {
    int *const sums[] = {nullptr, out + 64, out + 128};
    int sum = in[B];
    for (int state = B == 0 ? 2 : 1; T == 0 && state <= 2; state++) {
        for (int tile = B - 1, seen = 0; state == 2 && tile >= 0 && seen != 2; tile--) {
            while ((seen = shaky(out[tile])) == 0) {
            }
            __threadfence();
            sum += sums[seen][tile];
        }
        sums[state][B] = sum;
        UNLESS_WRONG(__threadfence());
        shaky(out[B]) = state;
    }
}

// Long enough that the history is swept between the two accesses.
PAIR(long_run) {
    if (B == 0 || wrong) {
        out[64 + T] = B + 1;
    }
    for (int step = 0; B == 0 && step < 40000; step++) {
        out[T] += step;
        __syncthreads();
    }
}

// Shared memory.

PAIR(volatile_total) {
    __shared__ volatile int total;
    total = 0;
    __syncthreads();
    if (T == 63) {
        total = in[1];
    }
    UNLESS_WRONG(__syncthreads());
    out[I] = total;
}

PAIR(volatile_tail) {
    __shared__ volatile int sums[128];
    sums[T] = in[I];
    sums[T + 64] = 0;
    __syncthreads();
    for (int half = 32; half > 0; half /= 2) {
        if (wrong || T < 32) {
            sums[T] += sums[T + half];
        }
    }
    out[I] = T < 32 ? sums[0] : 0;
}

PAIR(volatile_flag) {
    __shared__ volatile int flag;
    __shared__ volatile int message;
    flag = message = 0;
    __syncthreads();
    if (T == 0) {
        message = in[5];
        flag = 1;
    } else if (T == 32) {
        while (!wrong && flag == 0) {
        }
        out[B] = message;
    }
}

PAIR(vote) {
    __shared__ int box[64];
    box[T] = in[I];
    if (__any_sync(~0U, in[I] < 0)) {
        return;
    }
    UNLESS_WRONG(__syncwarp());
    out[I] = box[T ^ 1];
}

PAIR(shuffle_then_overwrite) {
    __shared__ int box[64];
    box[T] = in[I];
    __syncthreads();
    const int value = __shfl_xor_sync(~0U, box[T ^ 1], 2);
    UNLESS_WRONG(__syncwarp());
    box[T] = value + 1;
    __syncthreads();
    out[I] = box[63 - T];
}

PAIR(ballot_in_global) {
    out[I] = I + 1;
    const int votes = __ballot_sync(~0U, T % 2);
    UNLESS_WRONG(__syncwarp());
    in[I] = out[I ^ 1] + votes;
}

// Shuffles among 20 lanes of each warp.

PAIR(sum_down) {
    int value = in[I];
    for (int step = 16; T % 32 < 20 && step > 0; step /= 2) {
        const int other = __shfl_down_sync(0xfffff, value, step);
        value += wrong || T % 32 + step < 20 ? other : 0;
    }
    if (T % 32 == 0) {
        out[I] = value;
    }
}

PAIR(unused_lanes) {
    if (T % 32 >= 16) {
        return;
    }
    int value = in[I];
    for (int step = 8; step > 0; step /= 2) {
        value += __shfl_down_sync(0xffff, value, step);
    }
    if (wrong || T % 32 == 0) {
        out[I] = value;
    }
}

PAIR(as_address) {
    if (T % 32 < 20) {
        out[I] = in[__shfl_sync(0xfffff, T, wrong ? 31 : 19) & 63];
    }
}

PAIR(as_condition) {
    if (T % 32 < 20) {
        const int other = __shfl_xor_sync(0xfffff, in[I], 4);
        if ((wrong | ((T % 32 ^ 4) < 20)) & (other >= 0)) {
            out[I] = 1;
        }
    }
}
