// A fused pipeline with no shared memory. A warp walks down a strip of 128 columns, a vector for
// each lane. Every stage keeps its last few rows in registers, and gets the columns beside them
// from the neighbouring lanes. So no row is computed twice, but for the first few of a walk.
#ifndef WM_KERNELS_SCRATCHPAD_MARCHING_CUH
#define WM_KERNELS_SCRATCHPAD_MARCHING_CUH

#include "kernels/scratchpad/stencil.cuh"

// So many warps must fit an SM.
#define MARCHING_KERNEL(WARPS) extern "C" __global__ __launch_bounds__(MARCHING_LANES, WARPS) void

// One turn of a lane's walk. Only a CAREFUL one may be near the top or the bottom of the slice, or
// in a slice whose rows are not whole vectors.
template <bool CAREFUL>
struct Turn {
    Slice slice;
    int x;
    int y; // of the input's newest row
};

// The last ROWS rows of a stage, with REACH columns on each side. Its newest row is LAG behind the
// input's.
template <typename T, int LAG, int REACH, int ROWS>
struct Trail {
    static constexpr int COLUMNS = PIPELINE_VECTOR + 2 * REACH;
    Recent<T, COLUMNS, ROWS> rows;

    // Adds the row of pixel(0) to pixel(3).
    template <bool CAREFUL, typename Pixel>
    __device__ void push(const Turn<CAREFUL> &turn, Pixel pixel) {
        T fresh[COLUMNS];
        T *own = fresh + REACH;
        const int room = turn.slice.width - turn.x;
#pragma unroll
        for (int i = 0; i < PIPELINE_VECTOR; i++) {
            const T value = pixel(i);
            own[i] = CAREFUL && REACH > 0 && i > 0 && i >= room ? own[i - 1] : value;
        }
#pragma unroll
        for (int i = 0; i < REACH; i++) {
            const T before = __shfl_up_sync(~0U, own[PIPELINE_VECTOR - 1 - i], 1);
            const T after = __shfl_down_sync(~0U, own[i], 1);
            own[-1 - i] = turn.x == 0 ? own[0] : before;
            own[PIPELINE_VECTOR + i] = room > PIPELINE_VECTOR ? after : own[PIPELINE_VECTOR - 1];
        }
        rows.advance();
        const int y = turn.y - LAG;
#pragma unroll
        for (int i = 0; i < ROWS * COLUMNS; i++) {
            // The first row also stands for those above it, and the last for those below.
            const bool newest = i / COLUMNS == ROWS - 1;
            if (newest ? !CAREFUL || y < turn.slice.height : CAREFUL && y == 0) {
                rows.values[i / COLUMNS][i % COLUMNS] = fresh[i % COLUMNS];
            }
        }
    }

    // For a stage whose newest row is AT behind the input's.
    template <int AT>
    __device__ auto window(int pixel) const {
        return rows.window(REACH + pixel, AT - LAG);
    }
};

template <int IMAGES>
struct Vectors {
    Vector<float> of[IMAGES];
};

// Walks `run` rows. step(turn, row of the inputs) returns the row of the outputs that is LAG
// behind.
template <int LAG, int IMAGES, typename Step>
__device__ void march(float *const (&out)[IMAGES], const float *const (&in)[IMAGES], Slice slice,
                      int run, Step step) {
    constexpr int AHEAD = 3; // rows in flight; so many turns also bring a trail's registers round
    constexpr int MARGIN = MARCHING_MARGIN(LAG);
    const int column = threadIdx.x * PIPELINE_VECTOR - MARGIN;
    const int x = blockIdx.x * MARCHING_WIDTH(LAG) + column;
    const bool stores = unsigned(column) < MARCHING_WIDTH(LAG) && x < slice.width;
    const int top = blockIdx.y * run;
    const int end = min(top + run, slice.height) + LAG;
    int y = max(top - LAG, 0);

    // What a lane outside the slice loads does not matter.
    const int nearest = slice.clamp_x(x) & -PIPELINE_VECTOR;
    Vectors<IMAGES> queue[AHEAD] = {};
    const auto fetch = [&](int row, bool whole) {
        Vectors<IMAGES> values;
#pragma unroll
        for (int i = 0; i < IMAGES; i++) {
            values.of[i] = whole ? slice.load_whole(in[i], nearest, min(row, slice.height - 1))
                                 : slice.load_nearest(in[i], nearest, min(row, slice.height - 1));
        }
        return values;
    };
    const auto take = [&](auto turn, bool whole) {
        const Vectors<IMAGES> input = queue[0];
#pragma unroll
        for (int i = 0; i < AHEAD; i++) {
            queue[i] = i + 1 < AHEAD ? queue[i + 1] : fetch(y + AHEAD, whole);
        }
        const Vectors<IMAGES> output = step(turn, input);
#pragma unroll
        for (int i = 0; i < IMAGES; i++) {
            if (stores && y - LAG >= top) {
                slice.store(out[i], x, y - LAG, output.of[i]);
            }
        }
        y++;
    };
#pragma unroll
    for (int i = 0; i < AHEAD; i++) {
        queue[i] = fetch(y + i, false);
    }
#pragma unroll 1
    while (y < end) {
        if (slice.has_whole_vectors() && y > LAG) {
#pragma unroll 1
            while (y + AHEAD <= min(end, slice.height)) {
#pragma unroll
                for (int i = 0; i < AHEAD; i++) {
                    take(Turn<false>{slice, x, y}, true);
                }
            }
        }
        if (y < end) {
            take(Turn<true>{slice, x, y}, false);
        }
    }
}

#endif
