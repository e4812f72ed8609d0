// Kernels for the estimate's tests. Those with a `bool` are a pair: before and after one change.
__device__ inline int thread() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// ptxas makes one 128-bit load of either form.
template <bool SCALARS>
__global__ void quads(float *out, const float *in, int) {
    __shared__ __align__(16) float tile[512];
    for (int i = threadIdx.x; i < 512; i += 128) {
        tile[i] = in[i];
    }
    __syncthreads();
    const float *at = tile + 4 * threadIdx.x;
    const float4 v = SCALARS ? make_float4(at[0], at[1], at[2], at[3]) : *(const float4 *)at;
    out[thread()] = v.x + v.y + v.z + v.w;
}

__global__ void twice(float *out, const float *in, int n) {
    for (int i = thread(); i < n; i += gridDim.x * blockDim.x) {
        out[i] = 2 * in[i];
    }
}

template <typename T>
__global__ void halving(float *out, const float *in, int) {
    const T x = in[thread()];
    T y = x;
#pragma unroll
    for (int i = 0; i < 400; i++) {
        y = y * T(0.5) + x;
    }
    out[thread()] = y;
}

template <bool ONE_ADDRESS>
__global__ void tally(float *out, const float *in, int n) {
    atomicAdd(out + (ONE_ADDRESS ? thread() / n : thread()), in[thread()]);
}

template <bool ONE_BANK>
__global__ void bins(float *out, const float *, int) {
    __shared__ int counts[32][32];
    const int lane = threadIdx.x % 32;
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) {
        counts[i / 32][lane] = 0;
    }
    __syncthreads();
    for (int i = 0; i < 32; i++) {
        atomicAdd(ONE_BANK ? &counts[lane][i] : &counts[i][lane], 2);
    }
    __syncthreads();
    out[thread()] = counts[0][lane];
}

// A 256 x 256 transpose, by 32 x 4 threads for each tile.
template <bool TILED>
__global__ void flip(float *out, const float *in, int) {
    __shared__ float tile[32][33];
    const int left = blockIdx.x % 8 * 32;
    const int top = blockIdx.x / 8 * 32;
    const int x = threadIdx.x % 32;
    for (int y = threadIdx.x / 32; y < 32; y += 4) {
        (TILED ? tile[y][x] : out[(left + x) * 256 + top + y]) = in[(top + y) * 256 + left + x];
    }
    if (TILED) {
        __syncthreads();
        for (int y = threadIdx.x / 32; y < 32; y += 4) {
            out[(left + y) * 256 + top + x] = tile[x][y];
        }
    }
}

__global__ void apart(float *__restrict__ out, const float *__restrict__ in, int) {
    for (int i = 0; i < 4; i++) {
        out[thread() + i * 8192] = 2 * in[thread() + i * 8192];
    }
}

__global__ void aliased(float *out, const float *in, int) {
    for (int i = 0; i < 4; i++) {
        out[thread() + i * 8192] = 2 * in[thread() + i * 8192];
    }
}

template <bool INDEXED>
__global__ void sixteen(float *out, const float *in, int) {
    float sums[16] = {};
    for (int i = 0; i < 8; i++) {
        const float x = in[thread() + i];
#pragma unroll
        for (int bin = 0; bin < (INDEXED ? 1 : 16); bin++) {
            sums[INDEXED ? int(x * 16) : bin] += INDEXED || bin == int(x * 16) ? x : 0;
        }
    }
    float total = 0;
#pragma unroll
    for (int bin = 0; bin < 16; bin++) {
        total += bin * sums[bin];
    }
    out[thread()] = total;
}

// ptxas makes several bodies of this loop. Each turn is one FP32 instruction.
__global__ void turns(float *out, const float *in, int n) {
    const float x = in[thread()];
    float y = x;
    for (int i = 0; i < n; i++) {
        y = fmaf(y, 0.5f, x);
    }
    out[thread()] = y;
}

// Its slow path lies out of line, and never runs.
__global__ void quotients(float *out, const float *in, int n) {
    float y = in[thread()] + 1;
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        y = 3 / y;
    }
    out[thread()] = y;
}

// Among the slowest to emulate, so that a short timeout comes long before a limit on instructions.
__global__ void scatter(float *out, const float *, int n) {
#pragma unroll 16
    for (int i = 0; i < n; i++) {
        atomicAdd(&out[threadIdx.x * 37 % 512], 1);
    }
}

// An indirect branch, and then one FP64 instruction a turn.
__global__ void cases(float *out, const float *in, int n) {
    double y = in[thread()];
#pragma unroll 1
    for (int i = 0; i < n; i++) {
        switch (i % 7) {
#define CASE(k)                                                                                    \
    case k:                                                                                        \
        asm volatile("nanosleep.u32 " #k ";");                                                     \
        break;
            CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6)
        }
        y = fma(y, 0.5, 1.0);
    }
    out[thread()] = y;
}

// The input, from 0 to 1, says how far apart the lanes read.
__global__ void gather(float *out, const float *in, int n) {
    out[thread()] = in[int(in[thread()] * (n - 1))];
}

// Only the last block is slow.
__global__ void straggler(float *out, const float *in, int) {
    float y = in[thread()];
#pragma unroll 1
    for (int i = 0; i < (blockIdx.x + 1 == gridDim.x ? 20000 : 1); i++) {
        y = fmaf(y, 0.5f, 1);
    }
    out[thread()] = y;
}

// A tenth of the blocks are slow, in no order; so is the first.
__global__ void patchy(float *out, const float *in, int) {
    float y = in[thread()];
#pragma unroll 1
    for (int i = 0; i < ((blockIdx.x * blockIdx.x * 2654435761u >> 8) % 10 == 0 ? 1000 : 1); i++) {
        y = fmaf(y, 0.5f, 1);
    }
    out[thread()] = y;
}

// Each pixel of a 2-D grid reads the rows above and below it.
__global__ void column(float *out, const float *in, int n) {
    const int y = blockIdx.y;
    const int x = thread();
    out[y * n + x] = in[max(y - 1, 0) * n + x] + in[y * n + x] + in[min(y + 1, n - 1) * n + x];
}

// One block would take all the work if it ran alone.
__device__ int taken;
__global__ void queue(float *out, const float *in, int n) {
    for (int i = atomicAdd(&taken, 1); i < n; i = atomicAdd(&taken, 1)) {
        out[i] = in[i];
    }
}

// As `column`, with rows of 4096 on a 1-D grid.
__global__ void flat_column(float *out, const float *in, int n) {
    const int i = thread();
    out[i] = in[max(i - 4096, 0)] + in[i] + in[min(i + 4096, n - 1)];
}

// A division splits the loop's body, and ptxas flattens the branches after it.
__global__ void seldom(float *out, const float *in, int n) {
    float values[8];
    int counts[8] = {};
    for (int i = 0; i < 8; i++) {
        values[i] = in[thread() + 128 * i];
    }
#pragma unroll 1
    for (int turn = 2; turn < n; turn++) {
        const float slope = 5.0f / turn;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            if (values[i] > turn && values[7 - i] < slope * (values[i] - turn) + turn) {
                counts[i]++;
            }
        }
    }
    for (int i = 0; i < 8; i++) {
        out[thread() + 128 * i] = counts[i];
    }
}

__constant__ float table[256];
template <bool LANES_DIFFER>
__global__ void look_up(float *out, const float *, int n) {
    float sum = 0;
    for (int i = 0; i < 8; i++) {
        sum += table[(LANES_DIFFER ? threadIdx.x : blockIdx.x) % 32 + 32 * i];
    }
    out[thread()] = sum;
}

// Each block writes the same words either way.
template <bool SCATTERED>
__global__ void store_words(float *out, const float *, int) {
    const unsigned place = blockIdx.x % 2 * 128 + threadIdx.x;
    out[blockIdx.x / 2 * 256 + (SCATTERED ? place % 32 * 8 + place / 32 : place)] = 1;
}

// The card adds to a double in shared memory with a loop that swaps.
template <bool ONE_PLACE>
__global__ void share_sums(float *out, const float *, int) {
    __shared__ double sums[128];
    sums[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(sums + (ONE_PLACE ? 0 : threadIdx.x), 1.0);
    __syncthreads();
    out[thread()] = sums[threadIdx.x];
}

// No two lanes of a warp share an address either way.
template <bool ONE_SLICE>
__global__ void add_nearby(float *out, const float *, int) {
    atomicAdd(out + (ONE_SLICE ? threadIdx.x : thread()), 1);
}

#define PAIR(name, a, b)                                                                           \
    template __global__ void name<a>(float *, const float *, int);                                 \
    template __global__ void name<b>(float *, const float *, int);
PAIR(quads, false, true)
PAIR(halving, float, double)
PAIR(tally, false, true)
PAIR(bins, false, true)
PAIR(flip, false, true)
PAIR(sixteen, false, true)
PAIR(look_up, false, true)
PAIR(store_words, false, true)
PAIR(share_sums, false, true)
PAIR(add_nearby, false, true)
