/* Textures over linear, pitched and array memory. Expected values are worked out by hand from the
 * programming guide's formulas. */
#include "check.h"

#include <math.h>

/* Row y, column x holds 10 y + x. */
static const float image[3][4] = {{0, 1, 2, 3}, {10, 11, 12, 13}, {20, 21, 22, 23}};

__global__ void sample(float *out, cudaTextureObject_t texture, float x, float y) {
    *out = tex2D<float>(texture, x, y);
}

__global__ void fetch(int *out, cudaTextureObject_t pairs) {
    const short2 pair = tex1Dfetch<short2>(pairs, (int)threadIdx.x - 1);
    out[threadIdx.x] = 100 * pair.x + pair.y;
}

__global__ void shade(float *out, cudaTextureObject_t colours) {
    const float4 colour = tex1D<float4>(colours, 1.0f);
    *out = colour.x + 10 * colour.w;
}

static cudaTextureObject_t make(const cudaResourceDesc &resource, cudaTextureFilterMode filter,
                                cudaTextureAddressMode edge, bool normalised,
                                cudaTextureReadMode read = cudaReadModeElementType) {
    cudaTextureDesc sampling = {{edge, edge}, filter, read};
    cudaTextureObject_t texture;
    sampling.normalizedCoords = normalised;
    sampling.borderColor[0] = resource.resType == cudaResourceTypeLinear ? 0 : 7;
    CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

static float *result;

static float read_result() {
    float value;
    CUDA(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

static float at(cudaTextureObject_t texture, float x, float y) {
    sample<<<1, 1>>>(result, texture, x, y);
    return read_result();
}

static void try_image(const cudaResourceDesc &resource) {
    const cudaTextureObject_t point =
        make(resource, cudaFilterModePoint, cudaAddressModeClamp, false);
    EXPECT(at(point, 2.9f, 1.1f) == 12 && at(point, -5, 9) == 20);
    CUDA(cudaDestroyTextureObject(point));
    const cudaTextureObject_t smooth =
        make(resource, cudaFilterModeLinear, cudaAddressModeBorder, false);
    EXPECT(at(smooth, 1.75f, 1.0f) == 6.25f && at(smooth, 4.0f, 2.5f) == (23 + 7) / 2);
    EXPECT(at(smooth, 0.8f, 0.5f) == 77 / 256.0f);
    EXPECT(at(make(resource, cudaFilterModeLinear, cudaAddressModeWrap, true), 1, -0.5f) == 11.5f);
    EXPECT(at(make(resource, cudaFilterModePoint, cudaAddressModeMirror, true), 1.3f, -0.1f) == 2);
}

static void try_linear_memory() {
    const short2 pairs[2] = {{-1, 2}, {3, -4}};
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    int *out, got[4];
    CUDA(cudaMalloc(&out, sizeof got));
    CUDA(cudaMalloc(&resource.res.linear.devPtr, sizeof pairs));
    CUDA(cudaMemcpy(resource.res.linear.devPtr, pairs, sizeof pairs, cudaMemcpyHostToDevice));
    resource.res.linear.desc = cudaCreateChannelDesc<short2>();
    resource.res.linear.sizeInBytes = sizeof pairs;
    fetch<<<1, 4>>>(out, make(resource, cudaFilterModePoint, cudaAddressModeClamp, false));
    CUDA(cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost));
    EXPECT(got[0] == 0 && got[1] == -98 && got[2] == 296 && got[3] == 0);
}

/* The array is written after its texture is made. */
static void try_colours() {
    const uchar4 colours[2] = {{255, 0, 0, 51}, {0, 0, 0, 153}};
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    CUDA(cudaMallocArray(&resource.res.array.array, &format, 2));
    const cudaTextureObject_t texture = make(resource, cudaFilterModeLinear, cudaAddressModeClamp,
                                             false, cudaReadModeNormalizedFloat);
    CUDA(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, colours, sizeof colours,
                             sizeof colours, 1, cudaMemcpyHostToDevice));
    shade<<<1, 1>>>(result, texture);
    EXPECT(fabsf(read_result() - 4.5f) < 1e-4f);
}

int main() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc array = {cudaResourceTypeArray}, pitched = {cudaResourceTypePitch2D};
    auto &rows = pitched.res.pitch2D;
    CUDA(cudaMalloc(&result, sizeof *result));
    CUDA(cudaMallocArray(&array.res.array.array, &format, 4, 3));
    CUDA(cudaMemcpy2DToArray(array.res.array.array, 0, 0, image, sizeof *image, sizeof *image, 3,
                             cudaMemcpyHostToDevice));
    rows = {nullptr, format, 4, 3};
    CUDA(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, sizeof *image, 3));
    CUDA(cudaMemcpy2DFromArray(rows.devPtr, rows.pitchInBytes, array.res.array.array, 0, 0,
                               sizeof *image, 3, cudaMemcpyDeviceToDevice));
    try_image(array);
    try_image(pitched);
    try_linear_memory();
    try_colours();
}
