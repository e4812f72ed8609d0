// Matrix transpose: out[x][y] = in[y][x].
//
//   naive   reads rows and writes columns, so each store touches 32 sectors
//   tiled   turns a tile round in shared memory, so both sides are coalesced
//   padded  makes the tile one word wider, so a column lies in 32 banks
//   wide    moves 16 bytes at a time through a tile four times as large
#include "kernels/coalescing/transpose.h"

extern "C" __global__ void transpose_naive(float *__restrict__ out, const float *__restrict__ in,
                                           unsigned width, unsigned height) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        out[size_t(x) * height + y] = in[size_t(y) * width + x];
    }
}

template <unsigned PITCH>
__device__ void transpose_tile(float *__restrict__ out, const float *__restrict__ in,
                               unsigned width, unsigned height) {
    __shared__ float tile[TRANSPOSE_TILE][PITCH];
    const unsigned left = blockIdx.x * TRANSPOSE_TILE;
    const unsigned top = blockIdx.y * TRANSPOSE_TILE;
#pragma unroll
    for (unsigned step = 0; step < TRANSPOSE_TILE; step += TRANSPOSE_ROWS) {
        const unsigned row = step + threadIdx.y;
        if (left + threadIdx.x < width && top + row < height) {
            tile[row][threadIdx.x] = in[size_t(top + row) * width + left + threadIdx.x];
        }
    }
    __syncthreads();
#pragma unroll
    for (unsigned step = 0; step < TRANSPOSE_TILE; step += TRANSPOSE_ROWS) {
        const unsigned row = step + threadIdx.y;
        if (top + threadIdx.x < height && left + row < width) {
            out[size_t(left + row) * height + top + threadIdx.x] = tile[threadIdx.x][row];
        }
    }
}

extern "C" __global__ void transpose_tiled(float *out, const float *in, unsigned width,
                                           unsigned height) {
    transpose_tile<TRANSPOSE_TILE>(out, in, width, height);
}

extern "C" __global__ void transpose_padded(float *out, const float *in, unsigned width,
                                            unsigned height) {
    transpose_tile<TRANSPOSE_TILE + 1>(out, in, width, height);
}

// Where a vector of a tile's row is kept. The eight lanes that share a wavefront reach eight
// different groups of banks, both when they write down a column and when they read along a row.
__device__ unsigned swizzled(unsigned row, unsigned vector) {
    return vector ^ (row / TRANSPOSE_VECTOR % 8);
}

// Each thread turns four rows of four floats in its registers, with all four loads in flight at
// once. Both sides of the matrix must be multiples of four.
extern "C" __global__ void __launch_bounds__(TRANSPOSE_WIDE_THREADS *TRANSPOSE_WIDE_THREADS)
    transpose_wide(float *__restrict__ out, const float *__restrict__ in, unsigned width,
                   unsigned height) {
    __shared__ float4 tile[TRANSPOSE_WIDE_TILE][TRANSPOSE_WIDE_THREADS];
    const unsigned left = blockIdx.x * TRANSPOSE_WIDE_TILE;
    const unsigned top = blockIdx.y * TRANSPOSE_WIDE_TILE;
    const unsigned x = threadIdx.x * TRANSPOSE_VECTOR;
    const unsigned y = threadIdx.y * TRANSPOSE_VECTOR;
    if (left + x < width && top + y < height) {
        float4 rows[TRANSPOSE_VECTOR];
#pragma unroll
        for (unsigned r = 0; r < TRANSPOSE_VECTOR; r++) {
            rows[r] =
                *reinterpret_cast<const float4 *>(in + size_t(top + y + r) * width + left + x);
        }
        const unsigned place = swizzled(x, threadIdx.y);
        tile[x][place] = {rows[0].x, rows[1].x, rows[2].x, rows[3].x};
        tile[x + 1][place] = {rows[0].y, rows[1].y, rows[2].y, rows[3].y};
        tile[x + 2][place] = {rows[0].z, rows[1].z, rows[2].z, rows[3].z};
        tile[x + 3][place] = {rows[0].w, rows[1].w, rows[2].w, rows[3].w};
    }
    __syncthreads();
    if (top + x < height && left + y < width) {
#pragma unroll
        for (unsigned r = 0; r < TRANSPOSE_VECTOR; r++) {
            *reinterpret_cast<float4 *>(out + size_t(left + y + r) * height + top + x) =
                tile[y + r][swizzled(y, threadIdx.x)];
        }
    }
}
