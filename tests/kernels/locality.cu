// Kernels for the static profile, which never run. Each takes two arrays and a number.
#define KERNEL(name) extern "C" __global__ void name(int *out, const int *in, int n)

KERNEL(strided) {
    out[threadIdx.x] = in[1024 + int(threadIdx.x) * n];
}

KERNEL(guarded) {
    if (threadIdx.x < n) {
        out[threadIdx.x] = in[threadIdx.x];
    }
}

KERNEL(scattered) {
    out[threadIdx.x] = in[threadIdx.x * threadIdx.x * n];
}

KERNEL(counted_loop) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        sum += in[size_t(i) * 33 + threadIdx.x];
    }
    out[threadIdx.x] = sum;
}

KERNEL(nested_loops) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < n; i++) {
#pragma unroll 1
        for (int j = 0; j < n; j++) {
            sum += in[(size_t(i) * n + j) * 32 + threadIdx.x];
        }
    }
    out[threadIdx.x] = sum;
}

KERNEL(two_passes) {
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < 2 * n; i++) {
        sum += in[i % n * 32 + threadIdx.x];
    }
    out[threadIdx.x] = sum;
}

KERNEL(data_loop) {
    const int count = in[0];
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        out[i * 64 + 2 * threadIdx.x] = n;
    }
    out[threadIdx.x] = 0;
}

KERNEL(data_branch) {
    int place = threadIdx.x;
    if (in[threadIdx.x] > 0) {
        out[4 * threadIdx.x] = 1;
        __threadfence();
        place += n;
    }
    out[place] = 2;
}

KERNEL(spin_wait) {
    while (*static_cast<const volatile int *>(in) != n) {
    }
    out[threadIdx.x] = 1;
}

// The spin and the loop round it start at the same label, as nvcc may have it.
KERNEL(spin_in_loop) {
    asm volatile("{ .reg .pred again; .reg .u32 flag, done; .reg .u64 place;\n"
                 "mov.u32 done, 0; mov.u64 place, %0;\n"
                 "TOP: ld.volatile.global.u32 flag, [%1];\n"
                 "setp.eq.u32 again, flag, 0; @again bra TOP;\n"
                 "st.global.u32 [place], flag; add.u64 place, place, 128; add.u32 done, done, 1;\n"
                 "setp.lt.u32 again, done, %2; @again bra TOP; }" ::"l"(out + threadIdx.x),
                 "l"(in), "r"(n));
}

KERNEL(divided) {
    out[(blockIdx.x * 256 + threadIdx.x) / 5] = n;
}

KERNEL(endless) {
    for (;;) {
        *static_cast<volatile int *>(out) = n;
    }
}

KERNEL(through_shared) {
    __shared__ int places[32];
    places[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[places[n]] = 1;
}

KERNEL(shuffled) {
    const int voters = __popc(__ballot_sync(~0U, threadIdx.x < n));
    out[__shfl_xor_sync(~0U, threadIdx.x, 31) * voters] = 1;
}

__device__ __noinline__ int fetch(const int *from, int stride) {
    return from[threadIdx.x * stride];
}

__device__ __noinline__ int twice(int value) {
    return 2 * value;
}

// The second call's generic pointer is to shared memory.
KERNEL(calling) {
    __shared__ int near[64];
    near[threadIdx.x] = n;
    out[twice(threadIdx.x)] = fetch(in, n) + fetch(near, 1);
}

__device__ __noinline__ int descend(const int *from, int depth) {
    return depth < 2 ? from[threadIdx.x]
                     : descend(from, depth - 1) ^ descend(from + 1, depth - 2) * 3;
}

KERNEL(recursive) {
    out[threadIdx.x] = descend(in, n);
}

KERNEL(foreign) {
    unsigned place;
    asm volatile("vadd.u32.u32.u32 %0, %1, %2;" : "=r"(place) : "r"(threadIdx.x), "r"(n));
    out[place] = 1;
}

KERNEL(counting) {
    out[atomicAdd(out, n)] = 1;
}
