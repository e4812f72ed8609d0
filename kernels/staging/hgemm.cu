// A matrix product on the tensor cores, c[y][x] = the sum over k of a[y][k] * b[x][k], with factors
// in half precision and sums in single. The arithmetic is so quick that staging sets the pace. A
// block walks along k, and a warp keeps 64 x 64 sums. The ladder is the five mechanisms of
// staging.cuh, which take each pair of halves for a float: load_store, copy_warps, cp_async, bulk
// and tensor.
//
// Tiles of 128 x 128 keep L2 about as busy as the tensor cores. A larger tile would ease that, but
// three of its buffers would not fit an sm_86 or sm_89 card.
#include "kernels/common/staging.cuh"
#include "kernels/staging/tiles.h"

constexpr unsigned WARP_SIDE = 64;
constexpr unsigned BANDS = WARP_SIDE / 16; // of rows, along each side of a warp's sums
constexpr unsigned ROW_CHUNKS = HGEMM_BOX_WIDTH / STAGING_CHUNK;

// A lane's share of 16 rows by 16 terms, as four matrices of 8 x 8.
struct Fragment {
    uint32_t quarters[4];

    // Each lane names one row of one quarter.
    __device__ void load(async::Shared row) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(quarters[0]), "=r"(quarters[1]), "=r"(quarters[2]), "=r"(quarters[3])
                     : "r"(row)
                     : "memory");
    }
};

// Adds 16 terms to 16 rows by 8 columns of sums.
__device__ __forceinline__ void add_terms(float (&sums)[4], const uint32_t *a, const uint32_t *b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
        " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (unsigned half = 0; half < 2; half++) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
            " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(b[half]));
    }
#endif
}

using Sums = float[BANDS][2 * BANDS][4];

// `a` and `b` are the lane's first chunks in the two boxes. Eight loads feed 32 multiplications.
template <class Tile>
__device__ __forceinline__ void add_box(Sums &sums, async::Shared a_box, unsigned a,
                                        async::Shared b_box, unsigned b) {
#pragma unroll
    for (unsigned chunk = 0; chunk < ROW_CHUNKS; chunk += 2) {
        Fragment down[BANDS];
        Fragment across[BANDS];
#pragma unroll
        for (unsigned band = 0; band < BANDS; band++) {
            down[band].load(Tile::place(a_box, a + chunk) + band * 16 * Tile::PITCH);
            across[band].load(Tile::place(b_box, b + chunk) + band * 16 * Tile::PITCH);
        }
#pragma unroll
        for (unsigned i = 0; i < BANDS * 2 * BANDS; i++) {
            const unsigned y = i / (2 * BANDS);
            const unsigned x = i % (2 * BANDS);
            add_terms(sums[y][x], down[y].quarters, across[x / 2].quarters + x % 2 * 2);
        }
    }
}

// A lane has pairs of columns, 8 apart, in rows that are 8 apart. Four lanes fill a sector.
__device__ __forceinline__ void store_sums(const Sums &sums, float *c, unsigned top, unsigned left,
                                           unsigned height, unsigned width) {
    const auto each_pair = [&](auto store) {
#pragma unroll
        for (unsigned row = 0; row < 2 * BANDS; row++) {
            float *target = c + size_t(top + 8 * row) * width + left;
#pragma unroll
            for (unsigned x = 0; x < 2 * BANDS; x++) {
                store(target + 8 * x, top + 8 * row, left + 8 * x, sums[row / 2][x] + row % 2 * 2);
            }
        }
    };
    if (width % 2 == 0) {
        each_pair([&](float *to, unsigned y, unsigned x, const float *pair) {
            if (y < height && x < width) {
                __stcs(reinterpret_cast<float2 *>(to), {pair[0], pair[1]});
            }
        });
        return;
    }
    each_pair([&](float *to, unsigned y, unsigned x, const float *pair) {
#pragma unroll
        for (unsigned i = 0; i < 2; i++) {
            if (y < height && x + i < width) {
                to[i] = pair[i];
            }
        }
    });
}

// A bulk copy cannot swizzle, but it can leave a gap after each row.
template <class Mechanism>
constexpr staging::Order ORDER = staging::Order::SWIZZLED;
#if __CUDA_ARCH__ >= 900
template <>
constexpr staging::Order ORDER<staging::Bulk> = staging::Order::PADDED;
#endif

template <class Mechanism>
__device__ __forceinline__ void multiply(const async::TensorMap &a_map,
                                         const async::TensorMap &b_map, staging_descriptor a,
                                         staging_descriptor b, float *c, staging_options options) {
    __builtin_assume(blockDim.x == HGEMM_THREADS + Mechanism::EXTRA_THREADS);
    // A thread has all its chunks of a box in flight at once.
    using Walk = staging::Walk<HGEMM_BOX_WIDTH, false, HGEMM_SIDE * ROW_CHUNKS / HGEMM_THREADS,
                               ORDER<Mechanism>>;
    using Tile = typename Walk::Tile;
    a.tile_rows = b.tile_rows = HGEMM_SIDE;
    a.halo = b.halo = 0;
    const unsigned lane = threadIdx.x % 32;
    const unsigned row = threadIdx.x / 64 * WARP_SIDE;
    const unsigned column = threadIdx.x / 32 % 2 * WARP_SIDE;
    const int top = blockIdx.y * HGEMM_SIDE;
    const int left = blockIdx.x * HGEMM_SIDE;
    Sums sums = {};

    // The quarters of a's fragments run down and then along k, and those of b's the other way
    // round.
    const auto compute = [&](unsigned, const float *boxes) {
        const async::Shared start = async::shared(boxes);
        if (!options.only_buffering) {
            add_box<Tile>(sums, start, (row + lane % 16) * ROW_CHUNKS + lane / 16,
                          start + HGEMM_SIDE * Tile::PITCH,
                          (column + lane / 16 * 8 + lane % 8) * ROW_CHUNKS + lane / 8 % 2);
        }
    };
    const int3 stride = {HGEMM_BOX_WIDTH, 0, 0};
    const bool computed =
        Mechanism::run(options.stages, (a.width + HGEMM_BOX_WIDTH - 1) / HGEMM_BOX_WIDTH, compute,
                       Walk{a, &a_map, {0, top, 0}, stride}, Walk{b, &b_map, {0, left, 0}, stride});
    if (computed && !options.only_buffering) {
        store_sums(sums, c, top + row + lane / 4, left + column + lane % 4 * 2, a.height, b.height);
    }
}

// Two blocks fit an SM's registers, unless they bring copy warps. Unless told that one will do,
// ptxas makes room for a third, by loading each fragment only just before its use.
#define KERNEL(name, Mechanism)                                                                    \
    extern "C" __global__ void __launch_bounds__(HGEMM_THREADS + Mechanism::EXTRA_THREADS, 1)      \
        hgemm_##name(const __grid_constant__ async::TensorMap a_map,                               \
                     const __grid_constant__ async::TensorMap b_map, staging_descriptor a,         \
                     staging_descriptor b, float *c, staging_options options) {                    \
        multiply<Mechanism>(a_map, b_map, a, b, c, options);                                       \
    }
STAGING_EACH_MECHANISM(KERNEL)
