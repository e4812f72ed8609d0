// Anisotropic diffusion (Perona and Malik): three steps, each of which finds every pixel's
// conductance from its gradient and then lets intensity flow, freely where the image is flat.
//
//   unfused   a kernel a stage: six trips through global memory
//   separate  one kernel, with a shared plane for each stage
//   coloured  that kernel after the scratchpad pass: the six planes take three slots
//   packed    the same, with byte offsets in place of slots
#include "kernels/scratchpad/stencil.cuh"

// `scale` turns a central difference into a slope in units of the contrast.
template <typename Window>
__device__ float conductance(Window image, float scale) {
    const float along_x = (image(1, 0) - image(-1, 0)) * scale;
    const float along_y = (image(0, 1) - image(0, -1)) * scale;
    return __fdividef(1, 1 + along_x * along_x + along_y * along_y);
}

template <typename Image, typename Conductance>
__device__ float diffuse(Image image, Conductance ease) {
    const float centre = image(0, 0);
    const float own = ease(0, 0);
    const auto inflow = [&](int dx, int dy) {
        return (own + ease(dx, dy)) * (image(dx, dy) - centre);
    };
    return centre +
           DENOISE_RATE / 2 * (inflow(-1, 0) + inflow(1, 0) + inflow(0, -1) + inflow(0, 1));
}

PIPELINE_KERNEL denoise_conductance(float *out, const float *in, Slice slice, float scale) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        out[pixel.index()] = conductance(pixel.in(in), scale);
    }
}

PIPELINE_KERNEL denoise_diffuse(float *out, const float *in, const float *ease, Slice slice) {
    const Pixel pixel{slice};
    if (pixel.inside()) {
        out[pixel.index()] = diffuse(pixel.in(in), pixel.in(ease));
    }
}

template <typename Ease, typename Image>
__device__ void find_conductance(Ease &ease, const Image &image, Slice slice, float scale) {
    Ease::fill(slice, [&](unsigned cell, int x, int y) {
        ease.cells[cell] = conductance(image.at(x, y), scale);
    });
}

template <typename Next, typename Image, typename Ease>
__device__ void take_step(Next &next, const Image &image, const Ease &ease, Slice slice) {
    Next::fill(slice, [&](unsigned cell, int x, int y) {
        next.cells[cell] = diffuse(image.at(x, y), ease.at(x, y));
    });
}

template <int TILE>
__device__ void denoise(float *out, const float *in, Slice slice, float scale) {
    static_assert(DENOISE_STEPS == 3, "each step has its own planes");
    __shared__ Plane<float, TILE, 6> image0;
    __shared__ Plane<float, TILE, 5> ease0;
    __shared__ Plane<float, TILE, 4> image1;
    __shared__ Plane<float, TILE, 3> ease1;
    __shared__ Plane<float, TILE, 2> image2;
    __shared__ Plane<float, TILE, 1> ease2;
    image0.load(in, slice, [](float value) { return value; });
    __syncthreads();
    find_conductance(ease0, image0, slice, scale);
    take_step(image1, image0, ease0, slice);
    find_conductance(ease1, image1, slice, scale);
    take_step(image2, image1, ease1, slice);
    find_conductance(ease2, image2, slice, scale);
    write_tile<TILE>(slice, [&](int index, int x, int y) {
        out[index] = diffuse(image2.at(x, y), ease2.at(x, y));
    });
}

#define FUSED(TILE)                                                                                \
    PIPELINE_KERNEL denoise_##TILE(float *out, const float *in, Slice slice, float scale) {        \
        denoise<TILE>(out, in, slice, scale);                                                      \
    }
PIPELINE_TILES(FUSED)
