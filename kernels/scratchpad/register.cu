// One step of demons registration (Thirion, with symmetric forces): smooth the fixed and the moving
// image, find the force that pulls one towards the other, and smooth that field.
//
//   unfused   a kernel a stage: four trips through global memory, with two planes each
//   separate  one kernel, with two shared planes for each stage
//   coloured  that kernel after the scratchpad pass: the eight planes take four slots
//   packed    the same, with byte offsets in place of slots
#include "kernels/scratchpad/stencil.cuh"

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
    const float pull = __fdividef(mismatch, along_x * along_x + along_y * along_y +
                                                mismatch * mismatch + REGISTER_DAMPING);
    return {pull * along_x, pull * along_y};
}

template <int DX, int DY, typename Window>
__device__ float blur(Window field) {
    return binomial<DX, DY>(field) / 16;
}

// Every kernel takes two planes to two planes.
#define STAGE(name)                                                                                \
    PIPELINE_KERNEL name(float *out_a, float *out_b, const float *a, const float *b, Slice slice,  \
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

template <int TILE>
__device__ void demons(float *field_x, float *field_y, const float *fixed_in,
                       const float *moving_in, Slice slice, float scale) {
    __shared__ Plane<float, TILE, 4> fixed, moving;
    __shared__ Plane<float, TILE, 3> soft_fixed, soft_moving;
    __shared__ Plane<float, TILE, 2> force_x, force_y;
    __shared__ Plane<float, TILE, 0, 2> rows_x, rows_y;
    const auto unchanged = [](float value) { return value; };
    fixed.load(fixed_in, slice, unchanged);
    moving.load(moving_in, slice, unchanged);
    __syncthreads();
    soft_fixed.fill(slice, [&](unsigned cell, int x, int y) {
        soft_fixed.cells[cell] = soften(fixed.at(x, y), scale);
        soft_moving.cells[cell] = soften(moving.at(x, y), scale);
    });
    force_x.fill(slice, [&](unsigned cell, int x, int y) {
        const float2 pull = force(soft_fixed.at(x, y), soft_moving.at(x, y));
        force_x.cells[cell] = pull.x;
        force_y.cells[cell] = pull.y;
    });
    rows_x.fill(slice, [&](unsigned cell, int x, int y) {
        rows_x.cells[cell] = blur<1, 0>(force_x.at(x, y));
        rows_y.cells[cell] = blur<1, 0>(force_y.at(x, y));
    });
    write_tile<TILE>(slice, [&](int index, int x, int y) {
        field_x[index] = blur<0, 1>(rows_x.at(x, y));
        field_y[index] = blur<0, 1>(rows_y.at(x, y));
    });
}

#define FUSED(TILE)                                                                                \
    STAGE(register_##TILE) {                                                                       \
        demons<TILE>(out_a, out_b, a, b, slice, scale);                                            \
    }
PIPELINE_TILES(FUSED)
