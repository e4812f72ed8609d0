// C = AB + C, with the structure of the kernel whose timings are published. A is stored by k then
// m, B by k then n, and C by n then m. Takes TILE_M, TILE_N, BLOCK_X, BLOCK_Y, LOADERS_M,
// LOADERS_N, VECTOR_M, VECTOR_N, STAGED_A and STAGED_B.
constexpr int SLAB = 32;
constexpr int THREADS = BLOCK_X * BLOCK_Y;

template <int WIDTH>
struct alignas(WIDTH < 4 ? 4 * WIDTH : 16) run {
    float at[WIDTH];
};

// One of the two factors, as a block sees it: TILE wide, of which a thread needs PATCH.
template <int TILE, int PATCH, int VECTOR, int LOADERS, bool STAGED>
struct factor {
    typedef run<VECTOR> vector;
    static constexpr int ROW = TILE / VECTOR;
    static constexpr int ROOM = STAGED ? SLAB * ROW : 1;

    static __device__ void stage(vector *slab, const vector *__restrict__ from, int pitch, int tile,
                                 int first_k) {
        constexpr int WIDE = ROW / LOADERS;
        constexpr int DEEP = SLAB * LOADERS / THREADS;
        const int thread = threadIdx.x + BLOCK_X * threadIdx.y;
#pragma unroll
        for (int i = 0; i < (STAGED ? WIDE : 0); i++) {
#pragma unroll
            for (int j = 0; j < DEEP; j++) {
                const int x = thread % LOADERS * WIDE + i;
                const int k = thread / LOADERS * DEEP + j;
                slab[k * ROW + x] = from[(first_k + k) * pitch + tile * ROW + x];
            }
        }
    }

    static __device__ void read(vector *into, const vector *slab, const vector *__restrict__ from,
                                int pitch, int tile, int thread, int first_k, int k) {
#pragma unroll
        for (int i = 0; i < PATCH / VECTOR; i++) {
            const int x = thread * (PATCH / VECTOR) + i;
            into[i] = STAGED ? slab[k * ROW + x] : from[(first_k + k) * pitch + tile * ROW + x];
        }
    }
};

constexpr int PATCH_M = TILE_M / BLOCK_X;
constexpr int PATCH_N = TILE_N / BLOCK_Y;
typedef factor<TILE_M, PATCH_M, VECTOR_M, LOADERS_M, STAGED_A> left;
typedef factor<TILE_N, PATCH_N, VECTOR_N, LOADERS_N, STAGED_B> right;

extern "C" __global__ void __launch_bounds__(THREADS)
    multiply(left::vector *c, const left::vector *__restrict__ a,
             const right::vector *__restrict__ b, int side) {
    __shared__ left::vector slab_a[left::ROOM];
    __shared__ right::vector slab_b[right::ROOM];
    float sums[PATCH_N][PATCH_M] = {};
    for (int first_k = 0; first_k < side; first_k += SLAB) {
        left::stage(slab_a, a, side / VECTOR_M, blockIdx.x, first_k);
        right::stage(slab_b, b, side / VECTOR_N, blockIdx.y, first_k);
        if (STAGED_A || STAGED_B) {
            __syncthreads();
        }
        for (int pair = 0; pair < SLAB; pair += 2) {
#pragma unroll
            for (int k = pair; k < pair + 2; k++) {
                left::vector of_a[PATCH_M / VECTOR_M];
                right::vector of_b[PATCH_N / VECTOR_N];
                left::read(of_a, slab_a, a, side / VECTOR_M, blockIdx.x, threadIdx.x, first_k, k);
                right::read(of_b, slab_b, b, side / VECTOR_N, blockIdx.y, threadIdx.y, first_k, k);
#pragma unroll
                for (int n = 0; n < PATCH_N; n++) {
#pragma unroll
                    for (int m = 0; m < PATCH_M; m++) {
                        sums[n][m] += of_a[m / VECTOR_M].at[m % VECTOR_M] *
                                      of_b[n / VECTOR_N].at[n % VECTOR_N];
                    }
                }
            }
        }
        if (STAGED_A || STAGED_B) {
            __syncthreads();
        }
    }
#pragma unroll
    for (int n = 0; n < PATCH_N; n++) {
        left::vector *row = c +
                            (blockIdx.y * TILE_N + threadIdx.y * PATCH_N + n) * (side / VECTOR_M) +
                            (blockIdx.x * TILE_M + threadIdx.x * PATCH_M) / VECTOR_M;
#pragma unroll
        for (int i = 0; i < PATCH_M / VECTOR_M; i++) {
            left::vector value = row[i];
#pragma unroll
            for (int m = 0; m < VECTOR_M; m++) {
                value.at[m] += sums[n][i * VECTOR_M + m];
            }
            row[i] = value;
        }
    }
}
