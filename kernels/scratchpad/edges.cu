// Canny's edge detector, in integers so that every comparison is exact: smoothing, Sobel's
// gradient, thinning to the ridge of its magnitude, and two thresholds with one round of
// hysteresis.
//
//   unfused   a kernel a stage: five trips through global memory
//   separate  one kernel, with a shared plane for each stage
//   coloured  that kernel after the scratchpad pass: the six planes take three slots
//   packed    byte offsets, which fit the small plane of directions into a gap
//   marching  no shared memory: a warp walks down a strip, with every stage in registers
#include "kernels/scratchpad/marching.cuh"
#include "kernels/scratchpad/planes.cuh"

enum Direction {
    ACROSS,
    DOWN,
    FALLING,
    RISING
};

struct Gradient {
    int magnitude;
    int direction;
};

__device__ int quantise(float value, float scale) {
    return __float2int_rn(value * scale);
}

template <typename Window>
__device__ Gradient sobel(Window image) {
    const auto across = [&](int dy) { return image(1, dy) - image(-1, dy); };
    const auto along = [&](int dy) { return image(1, dy) + image(-1, dy) + 2 * image(0, dy); };
    const int along_x = across(-1) + across(1) + 2 * across(0);
    const int along_y = along(1) - along(-1);
    const int x = abs(along_x);
    const int y = abs(along_y);
    const int slanted = (along_x ^ along_y) >= 0 ? FALLING : RISING;
    const int steep = x * EDGES_TANGENT_UNIT <= y * EDGES_TANGENT ? DOWN : slanted;
    return {x + y, y * EDGES_TANGENT_UNIT <= x * EDGES_TANGENT ? ACROSS : steep};
}

// Of two equal neighbours on a ridge, the first is kept. Registers cannot be indexed, so the
// direction's bits choose among all the neighbours.
template <typename Window>
__device__ int thin(Window magnitude, int direction) {
    const auto neighbour = [&](int way) {
        const int round[] = {magnitude(way, 0), magnitude(0, way), magnitude(way, way),
                             magnitude(-way, way)};
        const int straight = direction & DOWN ? round[DOWN] : round[ACROSS];
        const int slanted = direction & DOWN ? round[RISING] : round[FALLING];
        return direction & FALLING ? slanted : straight;
    };
    const int before = neighbour(-1);
    const int after = neighbour(1);
    const int own = magnitude(0, 0);
    return own > before && own >= after ? own : 0;
}

// A weak edge stays if it touches a strong one.
template <typename Window>
__device__ float threshold(Window ridge) {
    const auto row = [&](int dy) { return max(max(ridge(-1, dy), ridge(0, dy)), ridge(1, dy)); };
    const int own = ridge(0, 0);
    const int strongest = max(max(row(-1), row(0)), row(1));
    return own >= EDGES_WEAK && strongest >= EDGES_STRONG ? float(own) : 0;
}

UNFUSED_KERNEL edges_rows(int *rows, const float *in, Slice slice, float scale) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        rows[pixel.index()] =
            binomial<1, 0>([&](int dx, int dy) { return quantise(pixel.in(in)(dx, dy), scale); });
    }
}

UNFUSED_KERNEL edges_columns(int *smooth, const int *rows, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        smooth[pixel.index()] = binomial<0, 1>(pixel.in(rows));
    }
}

UNFUSED_KERNEL edges_gradient(int *magnitude, unsigned char *direction, const int *smooth,
                              Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        const Gradient gradient = sobel(pixel.in(smooth));
        magnitude[pixel.index()] = gradient.magnitude;
        direction[pixel.index()] = gradient.direction;
    }
}

UNFUSED_KERNEL edges_thin(int *ridge, const int *magnitude, const unsigned char *direction,
                          Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        ridge[pixel.index()] = thin(pixel.in(magnitude), direction[pixel.index()]);
    }
}

UNFUSED_KERNEL edges_threshold(float *out, const int *ridge, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        out[pixel.index()] = threshold(pixel.in(ridge));
    }
}

template <int TILE, int LEFT, int ABOVE, typename T = int>
using Integers = Plane<T, TILE, 8, LEFT, ABOVE>;

template <int TILE>
__device__ void edges(float *out, const float *in, Slice slice, float scale) {
    using Gradients = Integers<TILE, 4, 2>;
    __shared__ Integers<TILE, 8, 5> image;
    __shared__ Integers<TILE, 6, 5> rows;
    __shared__ Integers<TILE, 6, 3> smooth;
    __shared__ Gradients magnitude;
    __shared__ Integers<TILE, 4, 2, short> direction; // vectors of bytes would share banks
    __shared__ Integers<TILE, 2, 1> ridge;
    image.load(in, slice, [&](float value) { return quantise(value, scale); });
    __syncthreads();
    rows.fill([](auto window) { return binomial<1, 0>(window); }, within<2, 0>(image));
    smooth.fill([](auto window) { return binomial<0, 1>(window); }, within<0, 2>(rows));
    smooth.extend(slice);
    Gradients::compute(
        [&](unsigned column, unsigned row, Vector<Gradient> found) {
            magnitude.vector(column, row) =
                each_pixel([&](int i) { return found.at[i].magnitude; });
            direction.vector(column, row) =
                each_pixel([&](int i) { return short(found.at[i].direction); });
        },
        [](auto window) { return sobel(window); }, within<1>(smooth));
    magnitude.extend(slice);
    ridge.fill([](auto window, auto way) { return thin(window, way(0, 0)); }, within<1>(magnitude),
               within<0>(direction));
    ridge.extend(slice);
    write_tile<TILE>(
        out, slice, [](auto window) { return threshold(window); }, within<1>(ridge));
}

#define FUSED(TILE)                                                                                \
    TILED_KERNEL edges_##TILE(float *out, const float *in, Slice slice, float scale) {             \
        edges<TILE>(out, in, slice, scale);                                                        \
    }
PIPELINE_TILES(FUSED)

MARCHING_KERNEL(12)
edges_marching(float *out, const float *in, Slice slice, float scale, int run) {
    Trail<int, 0, 2, 1> image;
    Trail<int, 0, 0, 5> rows;
    Trail<int, 2, 1, 3> smooth;
    Trail<int, 3, 1, 3> magnitude;
    Trail<int, 3, 0, 2> direction;
    Trail<int, 4, 1, 3> ridge;
    march<EDGES_REACH>({out}, {in}, slice, run, [&](auto turn, Vectors<1> row) {
        image.push(turn, [&](int i) { return quantise(row.of[0].at[i], scale); });
        rows.push(turn, [&](int i) { return binomial<1, 0>(image.window<0>(i)); });
        smooth.push(turn, [&](int i) { return binomial<0, 1>(rows.window<2>(i)); });
        const auto found = each_pixel([&](int i) { return sobel(smooth.window<3>(i)); });
        magnitude.push(turn, [&](int i) { return found.at[i].magnitude; });
        direction.push(turn, [&](int i) { return found.at[i].direction; });
        ridge.push(turn, [&](int i) {
            return thin(magnitude.window<4>(i), direction.window<4>(i)(0, 0));
        });
        return Vectors<1>{each_pixel([&](int i) { return threshold(ridge.window<5>(i)); })};
    });
}
