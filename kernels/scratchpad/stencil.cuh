// What every form of the three pipelines shares. A stage is a function of windows: window(dx, dy)
// is the earlier stage's value at that distance from the pixel, and beyond a slice's edge the
// nearest pixel's. The same stage serves an unfused kernel, whose windows look into global memory,
// and the kernels of planes.cuh and marching.cuh, whose windows look into registers.
#ifndef WM_KERNELS_SCRATCHPAD_STENCIL_CUH
#define WM_KERNELS_SCRATCHPAD_STENCIL_CUH

#include "kernels/scratchpad/pipelines.h"

#define UNFUSED_KERNEL extern "C" __global__ __launch_bounds__(PIPELINE_UNFUSED_THREADS) void

// Neighbours in a row, which one access moves.
template <typename T>
struct alignas(PIPELINE_VECTOR * sizeof(T)) Vector {
    T at[PIPELINE_VECTOR];
};

// The vector of pixel(0) to pixel(3).
template <typename Pixel>
__device__ auto each_pixel(Pixel pixel) {
    return Vector<decltype(pixel(0))>{{pixel(0), pixel(1), pixel(2), pixel(3)}};
}

// Stores what lies in the row, from an x inside it that is a multiple of a vector.
__device__ inline void store_in_row(float *row, int x, int width, Vector<float> value) {
    if (width % PIPELINE_VECTOR == 0) {
        __stcs(reinterpret_cast<float4 *>(row + x),
               {value.at[0], value.at[1], value.at[2], value.at[3]});
        return;
    }
#pragma unroll 1
    for (int i = x; i < min(width, x + PIPELINE_VECTOR); i++) {
        row[i] = value.at[0];
        value = {{value.at[1], value.at[2], value.at[3]}};
    }
}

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

    __device__ bool has_whole_vectors() const {
        return width % PIPELINE_VECTOR == 0;
    }

    // In these three, x is a multiple of a vector. This one needs whole vectors, and x in the row.
    __device__ Vector<float> load_whole(const float *image, int x, int y) const {
        const float4 value = __ldg(reinterpret_cast<const float4 *>(image + index(x, y)));
        return {{value.x, value.y, value.z, value.w}};
    }

    __device__ Vector<float> load_nearest(const float *image, int x, int y) const {
        return each_pixel([&](int i) { return __ldg(&image[index(clamp_x(x + i), y)]); });
    }

    __device__ void store(float *image, int x, int y, Vector<float> value) const {
        store_in_row(image + index(0, y), x, width, value);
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

// The last few rows that a thread has seen of a stage. Every index is a constant once the loops are
// unrolled, so they are registers, and neighbouring pixels share what they compute from them.
template <typename T, int COLUMNS, int ROWS>
struct Recent {
    T values[ROWS][COLUMNS] = {};

    // Makes room for a new row, and returns it. It starts as a copy of the last.
    __device__ T *advance() {
#pragma unroll
        for (int i = 0; i < (ROWS - 1) * COLUMNS; i++) {
            values[i / COLUMNS][i % COLUMNS] = values[i / COLUMNS + 1][i % COLUMNS];
        }
        return values[ROWS - 1];
    }

    // The window round a column of the row that is `age` before the newest.
    __device__ auto window(int column, int age) const {
        return [=](int dx, int dy) { return values[ROWS - 1 - age + dy][column + dx]; };
    }
};

// The binomial filter 1 4 6 4 1 along (DX, DY), not yet divided by 16.
template <int DX, int DY, typename Window>
__device__ auto binomial(Window value) {
    return value(-2 * DX, -2 * DY) + value(2 * DX, 2 * DY) + 4 * (value(-DX, -DY) + value(DX, DY)) +
           6 * value(0, 0);
}

// For a divisor that is no denormal: one instruction, where a division takes several.
__device__ inline float reciprocal(float divisor) {
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(divisor));
    return result;
}

#endif
