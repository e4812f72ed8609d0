// Gaussian blur of each slice. A pixel outside the slice has the value of the nearest one inside.
//
//   naive      reads the whole square of (2r + 1)^2 pixels from global memory
//   separable  blurs the rows and then the columns, which takes 2 (2r + 1) reads
//   shared     gives each of those passes a tile in shared memory
//   onepass    does both passes on one tile, so the image between them is never stored
//   fused      adds 16-byte accesses and 4 x 8 pixels a thread, with the second pass in registers
//   streaming  walks a warp down its columns, so that no row pass is repeated
#include "kernels/patterns/blur.h"

__constant__ float blur_weights[BLUR_WEIGHTS];

__device__ inline float weight(int offset) {
    return blur_weights[BLUR_CENTRE + offset];
}

__device__ inline int clamp(int position, int extent) {
    return min(max(position, 0), extent - 1);
}

template <class Pixel>
__device__ Pixel *row_at(Pixel *pixels, int y, const blur_image &image) {
    return pixels + size_t(blockIdx.z) * image.width * image.height + unsigned(y * image.width);
}

// The weighted sum of value(-radius) to value(radius).
template <class Value>
__device__ float weigh(int radius, Value value) {
    float sum = 0;
    for (int offset = -radius; offset <= radius; offset++) {
        sum += weight(offset) * value(offset);
    }
    return sum;
}

__device__ inline float blur_along_row(const float *in, int x, int y, const blur_image &image) {
    const float *row = row_at(in, y, image);
    return weigh(image.radius, [&](int dx) { return row[clamp(x + dx, image.width)]; });
}

// Stores value(x, y) for the thread's one pixel.
template <class Value>
__device__ void each_pixel(float *out, const blur_image &image, Value value) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < image.width && y < image.height) {
        row_at(out, y, image)[x] = value(x, y);
    }
}

extern "C" __global__ void blur_naive(float *__restrict__ out, const float *__restrict__ in,
                                      blur_image image) {
    each_pixel(out, image, [&](int x, int y) {
        return weigh(image.radius, [&](int dy) {
            return blur_along_row(in, x, clamp(y + dy, image.height), image);
        });
    });
}

extern "C" __global__ void blur_rows(float *__restrict__ out, const float *__restrict__ in,
                                     blur_image image) {
    each_pixel(out, image, [&](int x, int y) { return blur_along_row(in, x, y, image); });
}

extern "C" __global__ void blur_columns(float *__restrict__ out, const float *__restrict__ in,
                                        blur_image image) {
    each_pixel(out, image, [&](int x, int y) {
        return weigh(image.radius,
                     [&](int dy) { return row_at(in, clamp(y + dy, image.height), image)[x]; });
    });
}

constexpr int HALOED_WIDTH = BLUR_LANES + 2 * BLUR_LARGEST_RADIUS;
constexpr int HALOED_HEIGHT = BLUR_TILE_HEIGHT + 2 * BLUR_LARGEST_RADIUS;

// Fills the block's square tile, with halos of `across` columns and `down` rows.
template <int PITCH>
__device__ void load_tile(float (*tile)[PITCH], const float *in, int across, int down,
                          const blur_image &image) {
    const int left = blockIdx.x * BLUR_LANES - across;
    const int top = blockIdx.y * BLUR_TILE_HEIGHT - down;
#pragma unroll 1
    for (int x = threadIdx.x; x < BLUR_LANES + 2 * across; x += BLUR_LANES) {
        const int column = clamp(left + x, image.width);
        for (int y = threadIdx.y; y < BLUR_TILE_HEIGHT + 2 * down; y += BLUR_ROWS) {
            tile[y][x] = row_at(in, clamp(top + y, image.height), image)[column];
        }
    }
    __syncthreads();
}

// Stores value(y) for the thread's column in each of its rows of the tile.
template <class Value>
__device__ void store_tile(float *out, const blur_image &image, Value value) {
    const int x = blockIdx.x * BLUR_LANES + threadIdx.x;
    const int top = blockIdx.y * BLUR_TILE_HEIGHT;
    const int rows = x < image.width ? min(BLUR_TILE_HEIGHT, image.height - top) : 0;
#pragma unroll 1
    for (int y = threadIdx.y; y < rows; y += BLUR_ROWS) {
        row_at(out, top + y, image)[x] = value(y);
    }
}

__device__ inline float blur_tile_row(const float *row, int radius) {
    return weigh(radius, [&](int dx) { return row[threadIdx.x + radius + dx]; });
}

__device__ inline void store_tile_columns(float *out, const float (*tile)[BLUR_LANES],
                                          const blur_image &image) {
    store_tile(out, image, [&](int y) {
        return weigh(image.radius,
                     [&](int dy) { return tile[y + image.radius + dy][threadIdx.x]; });
    });
}

extern "C" __global__ void blur_shared_rows(float *__restrict__ out, const float *__restrict__ in,
                                            blur_image image) {
    __shared__ float tile[BLUR_TILE_HEIGHT][HALOED_WIDTH];
    load_tile(tile, in, image.radius, 0, image);
    store_tile(out, image, [&](int y) { return blur_tile_row(tile[y], image.radius); });
}

extern "C" __global__ void blur_shared_columns(float *__restrict__ out,
                                               const float *__restrict__ in, blur_image image) {
    __shared__ float tile[HALOED_HEIGHT][BLUR_LANES];
    load_tile(tile, in, 0, image.radius, image);
    store_tile_columns(out, tile, image);
}

extern "C" __global__ void blur_onepass(float *__restrict__ out, const float *__restrict__ in,
                                        blur_image image) {
    __shared__ float tile[HALOED_HEIGHT][HALOED_WIDTH];
    __shared__ float between[HALOED_HEIGHT][BLUR_LANES];
    load_tile(tile, in, image.radius, image.radius, image);
#pragma unroll 1
    for (int y = threadIdx.y; y < BLUR_TILE_HEIGHT + 2 * image.radius; y += BLUR_ROWS) {
        between[y][threadIdx.x] = blur_tile_row(tile[y], image.radius);
    }
    __syncthreads();
    store_tile_columns(out, between, image);
}

// The tile of `fused` for radii up to REACH, in vectors. Its halo across is whole vectors.
template <int REACH>
struct vector_tile {
    static constexpr int HALO = (REACH + BLUR_VECTOR - 1) / BLUR_VECTOR;
    static constexpr int COLUMNS = BLUR_LANES + 2 * HALO;
    static constexpr int ROWS = BLUR_TILE_HEIGHT + 2 * REACH;
    float4 vectors[ROWS][COLUMNS];
};

// For a width that is a multiple of four, so that every row starts on a vector. A warp loads the
// 16 whole sectors of a row at once, and the halo comes apart: no sector is asked for twice. All of
// a thread's loads are in flight before its first store.
template <int REACH>
__device__ void load_vectors(vector_tile<REACH> &tile, const float *in, const blur_image &image) {
    using shape = vector_tile<REACH>;
    constexpr int THREADS = BLUR_LANES * BLUR_FUSED_WARPS;
    constexpr int BODY = shape::ROWS / BLUR_FUSED_WARPS;
    constexpr int RIM = (shape::ROWS * 2 * shape::HALO + THREADS - 1) / THREADS;
    static_assert(shape::ROWS % BLUR_FUSED_WARPS == 0, "the warps share the rows evenly");
    const int left = blockIdx.x * BLUR_FUSED_WIDTH - shape::HALO * BLUR_VECTOR;
    const int top = blockIdx.y * BLUR_TILE_HEIGHT - REACH;
    // The row and column of the thread's i-th vector.
    const auto place = [](int i) {
        if (i < BODY) {
            return make_int2(shape::HALO + threadIdx.x, i * BLUR_FUSED_WARPS + threadIdx.y);
        }
        const unsigned item = (i - BODY) * THREADS + threadIdx.y * BLUR_LANES + threadIdx.x;
        const int side = item % (2 * shape::HALO);
        return make_int2(side < shape::HALO ? side : side + BLUR_LANES, item / (2 * shape::HALO));
    };
    float4 loaded[BODY + RIM] = {};
#pragma unroll
    for (int i = 0; i < BODY + RIM; i++) {
        const int2 at = place(i);
        const int x = clamp(left + at.x * BLUR_VECTOR, image.width - BLUR_VECTOR + 1);
        if (i < BODY || at.y < shape::ROWS) {
            loaded[i] = *reinterpret_cast<const float4 *>(
                row_at(in, clamp(top + at.y, image.height), image) + x);
        }
    }
#pragma unroll
    for (int i = 0; i < BODY + RIM; i++) {
        const int2 at = place(i);
        const int x = left + at.x * BLUR_VECTOR;
        float4 vector = loaded[i];
        if (i >= BODY && x < 0) {
            vector.y = vector.z = vector.w = vector.x;
        } else if (x >= image.width) {
            vector.x = vector.y = vector.z = vector.w;
        }
        if (i < BODY || at.y < shape::ROWS) {
            tile.vectors[at.y][at.x] = vector;
        }
    }
}

// For any other width.
template <int REACH>
__device__ void load_scalars(vector_tile<REACH> &tile, const float *in, const blur_image &image) {
    using shape = vector_tile<REACH>;
    const int left = blockIdx.x * BLUR_FUSED_WIDTH - shape::HALO * BLUR_VECTOR;
    const int top = blockIdx.y * BLUR_TILE_HEIGHT - REACH;
#pragma unroll 1
    for (int y = threadIdx.y; y < shape::ROWS; y += BLUR_FUSED_WARPS) {
        const float *row = row_at(in, clamp(top + y, image.height), image);
#pragma unroll
        for (int start = 0; start < shape::COLUMNS * BLUR_VECTOR; start += BLUR_LANES) {
            const int x = start + threadIdx.x;
            if (x < shape::COLUMNS * BLUR_VECTOR) {
                reinterpret_cast<float *>(tile.vectors[y])[x] = row[clamp(left + x, image.width)];
            }
        }
    }
}

// Blurs four pixels along their row. `vectors` starts at their halo.
template <int REACH>
__device__ void blur_vector(float (&sums)[BLUR_VECTOR], const float4 *vectors) {
    constexpr int HALO = vector_tile<REACH>::HALO;
    float4 window[2 * HALO + 1];
#pragma unroll
    for (int i = 0; i < 2 * HALO + 1; i++) {
        window[i] = vectors[i];
    }
#pragma unroll
    for (int x = 0; x < BLUR_VECTOR; x++) {
        const float *centre = reinterpret_cast<const float *>(window) + HALO * BLUR_VECTOR + x;
        sums[x] = weight(0) * centre[0];
#pragma unroll
        for (int dx = 1; dx <= REACH; dx++) {
            sums[x] += weight(dx) * centre[-dx];
            sums[x] += weight(dx) * centre[dx];
        }
    }
}

__device__ inline void store_vector(float *out, int x, int y, const float (&pixels)[BLUR_VECTOR],
                                    const blur_image &image) {
    if (x >= image.width || y >= image.height) {
        return;
    }
    float *first = row_at(out, y, image) + x;
    if (image.width % BLUR_VECTOR == 0) {
        // Nothing reads the result again, so it should not push halos out of L2.
        __stcs(reinterpret_cast<float4 *>(first),
               make_float4(pixels[0], pixels[1], pixels[2], pixels[3]));
        return;
    }
#pragma unroll
    for (int i = 0; i < BLUR_VECTOR; i++) {
        if (x + i < image.width) {
            first[i] = pixels[i];
        }
    }
}

// A thread walks down its four columns, blurs each row along itself, and adds that to the results
// within reach. A short walk is unrolled, which drops the products whose weight is 0.
template <int REACH>
__device__ void blur_fused(float *__restrict__ out, const float *__restrict__ in,
                           const blur_image &image) {
    constexpr int WALK = BLUR_FUSED_ROWS + 2 * REACH;
    constexpr bool UNROLLED = REACH <= 4;
    __shared__ vector_tile<REACH> tile;
    if (image.width % BLUR_VECTOR == 0) {
        load_vectors(tile, in, image);
    } else {
        load_scalars(tile, in, image);
    }
    __syncthreads();
    const int first = threadIdx.y * BLUR_FUSED_ROWS;
    float results[BLUR_FUSED_ROWS][BLUR_VECTOR] = {};
#pragma unroll(UNROLLED ? WALK : 1)
    for (int step = 0; step < WALK; step++) {
        float across[BLUR_VECTOR];
        blur_vector<REACH>(across, &tile.vectors[first + step][threadIdx.x]);
#pragma unroll
        for (int y = 0; y < BLUR_FUSED_ROWS; y++) {
            const int offset = step - REACH - y;
#pragma unroll
            for (int x = 0; x < BLUR_VECTOR; x++) {
                if (!UNROLLED || abs(offset) <= REACH) {
                    results[y][x] += weight(UNROLLED ? abs(offset) : offset) * across[x];
                }
            }
        }
    }
#pragma unroll
    for (int y = 0; y < BLUR_FUSED_ROWS; y++) {
        store_vector(out, blockIdx.x * BLUR_FUSED_WIDTH + threadIdx.x * BLUR_VECTOR,
                     blockIdx.y * BLUR_TILE_HEIGHT + first + y, results[y], image);
    }
}

// Asking for only BLOCKS blocks an SM leaves the registers to keep all the loads in flight.
#define BLUR_FUSED(REACH, BLOCKS)                                                                  \
    extern "C" __global__ void __launch_bounds__(BLUR_LANES *BLUR_FUSED_WARPS, BLOCKS)             \
        blur_fused_##REACH(float *__restrict__ out, const float *__restrict__ in,                  \
                           blur_image image) {                                                     \
        blur_fused<REACH>(out, in, image);                                                         \
    }

BLUR_FUSED(4, 6)
BLUR_FUSED(8, 5)
BLUR_FUSED(16, 4)

// Four pixels from column x on, which is a multiple of four.
__device__ inline float4 load_vector(const float *in, int x, int y, const blur_image &image) {
    const float *row = row_at(in, clamp(y, image.height), image);
    if (image.width % BLUR_VECTOR == 0 && unsigned(x) < unsigned(image.width)) {
        return *reinterpret_cast<const float4 *>(row + x);
    }
    return {row[clamp(x, image.width)], row[clamp(x + 1, image.width)],
            row[clamp(x + 2, image.width)], row[clamp(x + 3, image.width)]};
}

// A lane's share of a batch of rows: its own vector of each, and one vector of all their halos.
template <int REACH>
struct row_batch {
    static constexpr int ROWS = 4;
    static constexpr int HALO = vector_tile<REACH>::HALO;
    static_assert(ROWS * 2 * HALO <= BLUR_LANES, "a lane for each vector of the halos");
    using buffer = float4[ROWS][vector_tile<REACH>::COLUMNS];

    const int halo_row = threadIdx.x / (2 * HALO);
    const int side = threadIdx.x % (2 * HALO);
    const int halo_column = side < HALO ? side : side + BLUR_LANES;
    float4 own[ROWS];
    float4 halo;

    __device__ void load(const float *in, int left, int top, const blur_image &image) {
        const int halo_x = left + (halo_column - HALO) * BLUR_VECTOR;
        if (image.width % BLUR_VECTOR == 0 && left + BLUR_FUSED_WIDTH <= image.width && top >= 0 &&
            top + ROWS <= image.height) {
            const float *row = row_at(in, top, image) + left;
#pragma unroll
            for (int i = 0; i < ROWS; i++, row += image.width) {
                own[i] = reinterpret_cast<const float4 *>(row)[threadIdx.x];
            }
        } else {
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                own[i] = load_vector(in, left + threadIdx.x * BLUR_VECTOR, top + i, image);
            }
        }
        if (halo_row < ROWS) {
            halo = load_vector(in, halo_x, top + halo_row, image);
        }
    }

    __device__ void share(buffer &rows) const {
        __syncwarp();
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            rows[i][HALO + threadIdx.x] = own[i];
        }
        if (halo_row < ROWS) {
            rows[halo_row][halo_column] = halo;
        }
        __syncwarp();
    }
};

// A warp walks down `run` rows of 128 columns, and loads each batch while it works on the last. A
// lane keeps the unfinished sums of the rows within reach. Each moves up one register as it gains
// its term, so the walk needs no unrolling and no copies.
template <int REACH>
__device__ void blur_streaming(float *__restrict__ out, const float *__restrict__ in,
                               const blur_image &image, int run) {
    using batch = row_batch<REACH>;
    __shared__ typename batch::buffer buffers[BLUR_FUSED_WARPS];
    const int left = (blockIdx.x * BLUR_FUSED_WARPS + threadIdx.y) * BLUR_FUSED_WIDTH;
    const int top = blockIdx.y * run;
    const int bottom = min(top + run, image.height);
    if (left >= image.width) {
        return;
    }
    float pending[2 * REACH + 1][BLUR_VECTOR] = {};
    batch next;
    // Most lanes store whole vectors, and need no other test than the row's.
    const int x = left + threadIdx.x * BLUR_VECTOR;
    const bool whole = image.width % BLUR_VECTOR == 0 && x < image.width;
    float *target = row_at(out, top, image) + x;
    // The first turn only loads.
#pragma unroll 1
    for (int first = top - REACH - batch::ROWS; first < bottom + REACH; first += batch::ROWS) {
        const bool loaded = first >= top - REACH;
        if (loaded) {
            next.share(buffers[threadIdx.y]);
        }
        if (first + batch::ROWS < bottom + REACH) {
            next.load(in, left, first + batch::ROWS, image);
        }
#pragma unroll 1
        for (int i = 0; loaded && i < batch::ROWS; i++) {
            float across[BLUR_VECTOR];
            blur_vector<REACH>(across, &buffers[threadIdx.y][i][threadIdx.x]);
#pragma unroll
            for (int tap = 0; tap <= 2 * REACH; tap++) {
#pragma unroll
                for (int j = 0; j < BLUR_VECTOR; j++) {
                    const float term = weight(abs(tap - REACH));
                    pending[tap][j] = tap == 2 * REACH ? term * across[j]
                                                       : fmaf(term, across[j], pending[tap + 1][j]);
                }
            }
            const int y = first + i - REACH;
            if (unsigned(y - top) >= unsigned(bottom - top)) {
                continue;
            }
            if (whole) {
                __stcs(reinterpret_cast<float4 *>(target),
                       make_float4(pending[0][0], pending[0][1], pending[0][2], pending[0][3]));
                target += image.width;
            } else {
                store_vector(out, x, y, pending[0], image);
            }
        }
    }
}

#define BLUR_STREAMING(REACH)                                                                      \
    extern "C" __global__ void __launch_bounds__(BLUR_LANES *BLUR_FUSED_WARPS,                     \
                                                 BLUR_STREAMING_BLOCKS(REACH))                     \
        blur_streaming_##REACH(float *__restrict__ out, const float *__restrict__ in,              \
                               blur_image image, int run) {                                        \
        blur_streaming<REACH>(out, in, image, run);                                                \
    }

BLUR_STREAMING(2)
BLUR_STREAMING(4)
BLUR_STREAMING(6)
BLUR_STREAMING(8)
BLUR_STREAMING(10)
BLUR_STREAMING(12)
BLUR_STREAMING(14)
BLUR_STREAMING(16)
