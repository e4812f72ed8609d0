// Anisotropic diffusion (Perona and Malik): three steps, each of which finds every pixel's
// conductance from its gradient and then lets intensity flow, freely where the image is flat.
//
//   unfused   a kernel a stage: six trips through global memory
//   separate  one kernel, with a shared plane for each stage
//   coloured  that kernel after the scratchpad pass: the six planes take three slots
//   packed    the same, with byte offsets in place of slots
//   marching  no shared memory: a warp walks down a strip, with every stage in registers
#include "kernels/scratchpad/marching.cuh"
#include "kernels/scratchpad/planes.cuh"

// `scale` turns a central difference into a slope in units of the contrast.
template <typename Window>
__device__ float conductance(Window image, float scale) {
    const float along_x = (image(1, 0) - image(-1, 0)) * scale;
    const float along_y = (image(0, 1) - image(0, -1)) * scale;
    return reciprocal(1 + along_x * along_x + along_y * along_y);
}

template <typename Image, typename Conductance>
__device__ float diffuse(Image image, Conductance ease) {
    // Towards the left or the top, so that the pixels on both sides of an edge share its terms.
    const auto flow = [&](int x, int y, int dx, int dy) {
        return (ease(x, y) + ease(x + dx, y + dy)) * (image(x + dx, y + dy) - image(x, y));
    };
    return image(0, 0) +
           DENOISE_RATE / 2 *
               (flow(0, 0, 1, 0) - flow(-1, 0, 1, 0) + flow(0, 0, 0, 1) - flow(0, -1, 0, 1));
}

UNFUSED_KERNEL denoise_conductance(float *out, const float *in, Slice slice, float scale) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        out[pixel.index()] = conductance(pixel.in(in), scale);
    }
}

UNFUSED_KERNEL denoise_diffuse(float *out, const float *in, const float *ease, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        out[pixel.index()] = diffuse(pixel.in(in), pixel.in(ease));
    }
}

static_assert(DENOISE_STEPS == 3, "each step has its own planes and trails");

template <int TILE, int LEFT, int ABOVE>
using Floats = Plane<float, TILE, 8, LEFT, ABOVE>;

template <int TILE>
__device__ void denoise(float *out, const float *in, Slice slice, float scale) {
    __shared__ Floats<TILE, 8, 6> image0;
    __shared__ Floats<TILE, 7, 5> ease0;
    __shared__ Floats<TILE, 5, 4> image1;
    __shared__ Floats<TILE, 4, 3> ease1;
    __shared__ Floats<TILE, 3, 2> image2;
    __shared__ Floats<TILE, 2, 1> ease2;
    const auto step = [](auto image, auto ease) { return diffuse(image, ease); };
    const auto find_ease = [&](auto &ease, const auto &image) {
        ease.fill([&](auto window) { return conductance(window, scale); }, within<1>(image));
        ease.extend(slice);
    };
    const auto take_step = [&](auto &next, const auto &image, const auto &ease) {
        next.fill(step, within<1>(image), within<1>(ease));
        next.extend(slice);
    };
    image0.load(in, slice, [](float value) { return value; });
    __syncthreads();
    find_ease(ease0, image0);
    take_step(image1, image0, ease0);
    find_ease(ease1, image1);
    take_step(image2, image1, ease1);
    find_ease(ease2, image2);
    write_tile<TILE>(out, slice, step, within<1>(image2), within<1>(ease2));
}

#define FUSED(TILE)                                                                                \
    TILED_KERNEL denoise_##TILE(float *out, const float *in, Slice slice, float scale) {           \
        denoise<TILE>(out, in, slice, scale);                                                      \
    }
PIPELINE_TILES(FUSED)

// Takes a row that is LAG behind the input, and gives one that is two more behind.
template <int LAG>
struct MarchingStep {
    Trail<float, LAG, 1, 4> image;
    Trail<float, LAG + 1, 1, 3> ease;

    template <typename Turn>
    __device__ Vector<float> operator()(const Turn &turn, Vector<float> row, float scale) {
        image.push(turn, [&](int i) { return row.at[i]; });
        ease.push(turn,
                  [&](int i) { return conductance(image.template window<LAG + 1>(i), scale); });
        return each_pixel([&](int i) {
            return diffuse(image.template window<LAG + 2>(i), ease.template window<LAG + 2>(i));
        });
    }
};

MARCHING_KERNEL(12)
denoise_marching(float *out, const float *in, Slice slice, float scale, int run) {
    MarchingStep<0> first;
    MarchingStep<2> second;
    MarchingStep<4> third;
    march<DENOISE_REACH>({out}, {in}, slice, run, [&](auto turn, Vectors<1> row) {
        return Vectors<1>{third(turn, second(turn, first(turn, row.of[0], scale), scale), scale)};
    });
}
