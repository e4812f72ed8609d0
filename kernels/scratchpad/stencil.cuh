// What the three pipelines share. A stage is a function of windows: window(dx, dy) is the earlier
// stage's value at that distance from the pixel, and beyond a slice's edge the nearest pixel's.
// The same stage serves an unfused kernel, whose windows look into global memory, and a fused one,
// whose windows look into shared planes.
#ifndef WM_KERNELS_SCRATCHPAD_STENCIL_CUH
#define WM_KERNELS_SCRATCHPAD_STENCIL_CUH

#include "kernels/scratchpad/pipelines.h"

#define PIPELINE_KERNEL extern "C" __global__ __launch_bounds__(PIPELINE_THREADS) void

struct Slice {
    int width;
    int height;

    __device__ int clamp_x(int x) const {
        return min(max(x, 0), width - 1);
    }
    __device__ int clamp_y(int y) const {
        return min(max(y, 0), height - 1);
    }
    // An image has at most 2^30 voxels.
    __device__ int index(int x, int y) const {
        return (int(blockIdx.z) * height + y) * width + x;
    }
};

template <typename T>
struct GlobalWindow {
    const T *image;
    Slice slice;
    int x;
    int y;

    __device__ T operator()(int dx, int dy) const {
        return __ldg(&image[slice.index(dx == 0 ? x : slice.clamp_x(x + dx),
                                        dy == 0 ? y : slice.clamp_y(y + dy))]);
    }
};

// The one pixel of a thread of an unfused kernel.
struct Pixel {
    Slice slice;
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;

    __device__ bool inside() const {
        return x < slice.width && y < slice.height;
    }
    __device__ int index() const {
        return slice.index(x, y);
    }
    template <typename T>
    __device__ GlobalWindow<T> in(const T *image) const {
        return {image, slice, x, y};
    }
};

template <typename T, int PITCH>
struct SharedWindow {
    const T *centre;

    __device__ T operator()(int dx, int dy) const {
        return centre[dy * PITCH + dx];
    }
};

// One stage's values over a block's tile and a halo round it.
template <typename T, int TILE, int HALO_X, int HALO_Y = HALO_X>
struct Plane {
    static constexpr int WIDTH = TILE + 2 * HALO_X;
    static constexpr int CELLS = WIDTH * (TILE + 2 * HALO_Y);
    T cells[CELLS];

    __device__ static int left() {
        return int(blockIdx.x) * TILE - HALO_X;
    }
    __device__ static int top() {
        return int(blockIdx.y) * TILE - HALO_Y;
    }
    __device__ SharedWindow<T, WIDTH> at(int x, int y) const {
        return {&cells[(y - top()) * WIDTH + x - left()]};
    }

    // Calls stage(cell, x, y) for every cell, and waits for the block. A cell beyond the slice's
    // edge gets the nearest pixel's place, so the next stage reads its neighbours with no test.
    template <typename Stage>
    __device__ static void fill(Slice slice, Stage stage) {
#pragma unroll 1
        for (unsigned cell = threadIdx.x; cell < CELLS; cell += PIPELINE_THREADS) {
            stage(cell, slice.clamp_x(left() + int(cell % WIDTH)),
                  slice.clamp_y(top() + int(cell / WIDTH)));
        }
        __syncthreads();
    }

    // Fills the plane from global memory. A thread has all its loads in flight before it stores.
    template <typename Convert>
    __device__ void load(const float *image, Slice slice, Convert convert) {
        constexpr int TURNS = (CELLS + PIPELINE_THREADS - 1) / PIPELINE_THREADS;
        float values[TURNS];
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            const unsigned cell = min(turn * PIPELINE_THREADS + threadIdx.x, CELLS - 1U);
            values[turn] = __ldg(&image[slice.index(slice.clamp_x(left() + int(cell % WIDTH)),
                                                    slice.clamp_y(top() + int(cell / WIDTH)))]);
        }
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++) {
            const unsigned cell = turn * PIPELINE_THREADS + threadIdx.x;
            if (cell < CELLS) {
                cells[cell] = convert(values[turn]);
            }
        }
    }
};

// Calls stage(index, x, y) for each pixel of the block's tile that lies in the slice.
template <int TILE, typename Stage>
__device__ void write_tile(Slice slice, Stage stage) {
#pragma unroll 1
    for (unsigned cell = threadIdx.x; cell < TILE * TILE; cell += PIPELINE_THREADS) {
        const int x = blockIdx.x * TILE + cell % TILE;
        const int y = blockIdx.y * TILE + cell / TILE;
        if (x < slice.width && y < slice.height) {
            stage(slice.index(x, y), x, y);
        }
    }
}

// The binomial filter 1 4 6 4 1 along (DX, DY), not yet divided by 16.
template <int DX, int DY, typename Window>
__device__ auto binomial(Window value) {
    return value(-2 * DX, -2 * DY) + value(2 * DX, 2 * DY) + 4 * (value(-DX, -DY) + value(DX, DY)) +
           6 * value(0, 0);
}

#endif
