// Matrix transpose: out[x][y] = in[y][x].
//
//   naive   reads rows and writes columns, so each store touches 32 sectors
//   tiled   turns a tile round in shared memory, so both sides are coalesced
//   padded  makes the tile one word wider, so a column lies in 32 banks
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
