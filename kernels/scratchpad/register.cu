// One step of demons registration (Thirion, with symmetric forces): smooth the fixed and the moving
// image, find the force that pulls one towards the other, and smooth that field.
//
//   unfused   a kernel a stage: four trips through global memory, with two planes each
//   separate  one kernel, with two shared planes for each stage
//   coloured  that kernel after the scratchpad pass: the eight planes take four slots
//   packed    the same, with byte offsets in place of slots
//   marching  no shared memory: a warp walks down a strip, with every stage in registers
#include "kernels/scratchpad/marching.cuh"
#include "kernels/scratchpad/planes.cuh"

// The filter 1 2 1 both ways. `scale` also brings the peak to 1.
template <typename Window>
__device__ float soften(Window image, float scale) {
    const auto row = [&](int dy) { return image(-1, dy) + image(1, dy) + 2 * image(0, dy); };
    return (row(-1) + row(1) + 2 * row(0)) * (scale / 16);
}

template <typename Window>
__device__ float2 force(Window fixed, Window moving) {
    const float along_x = (fixed(1, 0) - fixed(-1, 0) + (moving(1, 0) - moving(-1, 0))) / 4;
    const float along_y = (fixed(0, 1) - fixed(0, -1) + (moving(0, 1) - moving(0, -1))) / 4;
    const float mismatch = fixed(0, 0) - moving(0, 0);
    const float pull = mismatch * reciprocal(along_x * along_x + along_y * along_y +
                                             mismatch * mismatch + REGISTER_DAMPING);
    return {pull * along_x, pull * along_y};
}

template <int DX, int DY, typename Window>
__device__ float blur(Window field) {
    return binomial<DX, DY>(field) / 16;
}

// Every unfused kernel takes two planes to two planes.
#define STAGE(name)                                                                                \
    UNFUSED_KERNEL name(float *out_a, float *out_b, const float *a, const float *b, Slice slice,   \
                        float scale)

STAGE(register_soften) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        const float2 soft = {soften(pixel.in(a), scale), soften(pixel.in(b), scale)};
        out_a[pixel.index()] = soft.x;
        out_b[pixel.index()] = soft.y;
    }
}

STAGE(register_force) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        const float2 pull = force(pixel.in(a), pixel.in(b));
        out_a[pixel.index()] = pull.x;
        out_b[pixel.index()] = pull.y;
    }
}

template <int DX, int DY>
__device__ void blur_both(float *out_a, float *out_b, const float *a, const float *b, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        const float2 blurred = {blur<DX, DY>(pixel.in(a)), blur<DX, DY>(pixel.in(b))};
        out_a[pixel.index()] = blurred.x;
        out_b[pixel.index()] = blurred.y;
    }
}

STAGE(register_rows) {
    blur_both<1, 0>(out_a, out_b, a, b, slice);
}

STAGE(register_columns) {
    blur_both<0, 1>(out_a, out_b, a, b, slice);
}

template <int TILE, int LEFT, int ABOVE>
using Floats = Plane<float, TILE, 4, LEFT, ABOVE>;

template <int TILE>
__device__ void demons(float *field_x, float *field_y, const float *fixed_in,
                       const float *moving_in, Slice slice, float scale) {
    using Forces = Floats<TILE, 2, 2>;
    __shared__ Floats<TILE, 4, 4> fixed, moving;
    __shared__ Floats<TILE, 3, 3> soft_fixed, soft_moving;
    __shared__ Forces force_x, force_y;
    __shared__ Floats<TILE, 0, 2> rows_x, rows_y;
    const auto unchanged = [](float value) { return value; };
    const auto softened = [&](auto window) { return soften(window, scale); };
    const auto across = [](auto window) { return blur<1, 0>(window); };
    const auto down = [](auto window) { return blur<0, 1>(window); };
    fixed.load(fixed_in, slice, unchanged);
    moving.load(moving_in, slice, unchanged);
    __syncthreads();
    soft_fixed.fill(softened, within<1>(fixed));
    soft_fixed.extend(slice);
    soft_moving.fill(softened, within<1>(moving));
    soft_moving.extend(slice);
    Forces::compute(
        [&](unsigned column, unsigned row, Vector<float2> pulls) {
            force_x.vector(column, row) = each_pixel([&](int i) { return pulls.at[i].x; });
            force_y.vector(column, row) = each_pixel([&](int i) { return pulls.at[i].y; });
        },
        [](auto one, auto other) { return force(one, other); }, within<1>(soft_fixed),
        within<1>(soft_moving));
    force_x.template extend<2>(slice);
    force_y.template extend<2>(slice);
    rows_x.fill(across, within<2, 0>(force_x));
    rows_y.fill(across, within<2, 0>(force_y));
    write_tile<TILE>(field_x, slice, down, within<0, 2>(rows_x));
    write_tile<TILE>(field_y, slice, down, within<0, 2>(rows_y));
}

#define FUSED(TILE)                                                                                \
    TILED_KERNEL register_##TILE(float *field_x, float *field_y, const float *fixed,               \
                                 const float *moving, Slice slice, float scale) {                  \
        demons<TILE>(field_x, field_y, fixed, moving, slice, scale);                               \
    }
PIPELINE_TILES(FUSED)

MARCHING_KERNEL(8)
register_marching(float *field_x, float *field_y, const float *fixed, const float *moving,
                  Slice slice, float scale, int run) {
    Trail<float, 0, 1, 3> images[2];
    Trail<float, 1, 1, 3> soft[2];
    Trail<float, 2, 2, 1> forces[2];
    Trail<float, 2, 0, 5> rows[2];
    const auto step = [&](auto turn, Vectors<2> row) {
#pragma unroll
        for (int k = 0; k < 2; k++) {
            images[k].push(turn, [&](int i) { return row.of[k].at[i]; });
            soft[k].push(turn, [&](int i) { return soften(images[k].window<1>(i), scale); });
        }
        const auto pulls =
            each_pixel([&](int i) { return force(soft[0].window<2>(i), soft[1].window<2>(i)); });
        Vectors<2> field;
#pragma unroll
        for (int k = 0; k < 2; k++) {
            forces[k].push(turn, [&](int i) { return k == 0 ? pulls.at[i].x : pulls.at[i].y; });
            rows[k].push(turn, [&](int i) { return blur<1, 0>(forces[k].window<2>(i)); });
            field.of[k] = each_pixel([&](int i) { return blur<0, 1>(rows[k].window<4>(i)); });
        }
        return field;
    };
    march<REGISTER_REACH>({field_x, field_y}, {fixed, moving}, slice, run, step);
}
