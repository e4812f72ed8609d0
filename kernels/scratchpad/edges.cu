// Canny's edge detector, in integers so that every comparison is exact: smoothing, Sobel's
// gradient, thinning to the ridge of its magnitude, and two thresholds with one round of
// hysteresis.
//
//   unfused   a kernel a stage: five trips through global memory
//   separate  one kernel, with a shared plane for each stage
//   coloured  that kernel after the scratchpad pass: the six planes take three slots
//   packed    byte offsets, which fit the small plane of directions into a gap
#include "kernels/scratchpad/stencil.cuh"

enum Direction : unsigned char {
    ACROSS,
    DOWN,
    FALLING,
    RISING
};

struct Gradient {
    int magnitude;
    unsigned char direction;
};

__device__ int quantise(float value, float scale) {
    return __float2int_rn(value * scale);
}

template <typename Window>
__device__ Gradient sobel(Window image) {
    const int falling = image(1, 1) - image(-1, -1);
    const int rising = image(1, -1) - image(-1, 1);
    const int along_x = falling + rising + 2 * (image(1, 0) - image(-1, 0));
    const int along_y = falling - rising + 2 * (image(0, 1) - image(0, -1));
    const int x = abs(along_x);
    const int y = abs(along_y);
    const Direction direction = y * EDGES_TANGENT_UNIT <= x * EDGES_TANGENT   ? ACROSS
                                : x * EDGES_TANGENT_UNIT <= y * EDGES_TANGENT ? DOWN
                                : (along_x ^ along_y) >= 0                    ? FALLING
                                                                              : RISING;
    return {x + y, direction};
}

// Of two equal neighbours on a ridge, the first is kept.
template <typename Window>
__device__ int thin(Window magnitude, unsigned direction) {
    const int dx = direction == DOWN ? 0 : direction == RISING ? -1 : 1;
    const int dy = direction != ACROSS;
    const int own = magnitude(0, 0);
    return own > magnitude(-dx, -dy) && own >= magnitude(dx, dy) ? own : 0;
}

// A weak edge stays if it touches a strong one.
template <typename Window>
__device__ float threshold(Window ridge) {
    const int own = ridge(0, 0);
    if (own < EDGES_WEAK) {
        return 0;
    }
    int strongest = own;
#pragma unroll
    for (int i = 0; i < 9; i++) {
        strongest = max(strongest, ridge(i % 3 - 1, i / 3 - 1));
    }
    return strongest >= EDGES_STRONG ? float(own) : 0;
}

PIPELINE_KERNEL edges_rows(int *rows, const float *in, Slice slice, float scale) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        rows[pixel.index()] =
            binomial<1, 0>([&](int dx, int dy) { return quantise(pixel.in(in)(dx, dy), scale); });
    }
}

PIPELINE_KERNEL edges_columns(int *smooth, const int *rows, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        smooth[pixel.index()] = binomial<0, 1>(pixel.in(rows));
    }
}

PIPELINE_KERNEL edges_gradient(int *magnitude, unsigned char *direction, const int *smooth,
                               Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        const Gradient gradient = sobel(pixel.in(smooth));
        magnitude[pixel.index()] = gradient.magnitude;
        direction[pixel.index()] = gradient.direction;
    }
}

PIPELINE_KERNEL edges_thin(int *ridge, const int *magnitude, const unsigned char *direction,
                           Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        ridge[pixel.index()] = thin(pixel.in(magnitude), direction[pixel.index()]);
    }
}

PIPELINE_KERNEL edges_threshold(float *out, const int *ridge, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        out[pixel.index()] = threshold(pixel.in(ridge));
    }
}

template <int TILE>
__device__ void edges(float *out, const float *in, Slice slice, float scale) {
    __shared__ Plane<int, TILE, 5> image;
    __shared__ Plane<int, TILE, 3, 5> rows;
    __shared__ Plane<int, TILE, 3> smooth;
    __shared__ Plane<int, TILE, 2> magnitude;
    __shared__ Plane<unsigned char, TILE, 2> direction;
    __shared__ Plane<int, TILE, 1> ridge;
    image.load(in, slice, [&](float value) { return quantise(value, scale); });
    __syncthreads();
    rows.fill(slice, [&](unsigned cell, int x, int y) {
        rows.cells[cell] = binomial<1, 0>(image.at(x, y));
    });
    smooth.fill(slice, [&](unsigned cell, int x, int y) {
        smooth.cells[cell] = binomial<0, 1>(rows.at(x, y));
    });
    magnitude.fill(slice, [&](unsigned cell, int x, int y) {
        const Gradient gradient = sobel(smooth.at(x, y));
        magnitude.cells[cell] = gradient.magnitude;
        direction.cells[cell] = gradient.direction;
    });
    ridge.fill(slice, [&](unsigned cell, int x, int y) {
        ridge.cells[cell] = thin(magnitude.at(x, y), direction.at(x, y)(0, 0));
    });
    write_tile<TILE>(slice,
                     [&](int index, int x, int y) { out[index] = threshold(ridge.at(x, y)); });
}

#define FUSED(TILE)                                                                                \
    PIPELINE_KERNEL edges_##TILE(float *out, const float *in, Slice slice, float scale) {          \
        edges<TILE>(out, in, slice, scale);                                                        \
    }
PIPELINE_TILES(FUSED)
