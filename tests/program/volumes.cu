/* Arrays of three dimensions, and of layers. A texel holds 100 z + 10 y + x. */
#include "check.h"

__global__ void sample_volume(float *out, cudaTextureObject_t texture, float x, float y, float z) {
    *out = tex3D<float>(texture, x, y, z);
}

__global__ void sample_layers(float *out, cudaTextureObject_t planes, cudaTextureObject_t rows) {
    out[0] = tex2DLayered<float>(planes, 2.0f, 1.5f, 1);
    out[1] = tex2DLayered<float>(planes, 0.5f, 0.5f, 9);
    out[2] = tex1DLayered<float>(rows, 3.5f, 2);
}

static float texels[2][3][4];
static float *result;

static cudaTextureObject_t make(cudaExtent size, unsigned flags, cudaArray_t *array) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeBorder},
                                cudaFilterModeLinear};
    cudaMemcpy3DParms copy = {};
    cudaTextureObject_t texture;
    CUDA(cudaMalloc3DArray(array, &format, size, flags));
    resource.res.array.array = copy.dstArray = *array;
    CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    copy.extent = make_cudaExtent(size.width, size.height == 0 ? 1 : size.height, size.depth);
    copy.srcPtr = make_cudaPitchedPtr(texels, sizeof **texels, 4, copy.extent.height);
    copy.kind = cudaMemcpyHostToDevice;
    CUDA(cudaMemcpy3D(&copy));
    return texture;
}

static float at(cudaTextureObject_t texture, float x, float y, float z) {
    float value;
    sample_volume<<<1, 1>>>(result, texture, x, y, z);
    CUDA(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

/* Two rows of four go through every kind of copy. */
static void try_copies() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    const size_t row = sizeof **texels;
    cudaChannelFormatDesc kept;
    cudaArray_t first, second;
    float *plain, *peer, seen[8];
    CUDA(cudaMallocArray(&first, &format, 4, 2));
    CUDA(cudaMallocArray(&second, &format, 4, 2));
    CUDA(cudaGetChannelDesc(&kept, first));
    CUDA(cudaMalloc(&plain, sizeof seen));
    CUDA(cudaMalloc(&peer, sizeof seen));
    CUDA(cudaMemcpy2DAsync(plain, row, texels, 3 * row, row, 2, cudaMemcpyHostToDevice));
    CUDA(cudaMemset3DAsync(make_cudaPitchedPtr(plain + 1, row, 4, 2), 0, make_cudaExtent(4, 2, 1)));
    CUDA(cudaMemcpyPeer(peer, 0, plain, 0, sizeof seen));
    CUDA(cudaMemcpyToArray(first, 0, 0, peer, sizeof seen, cudaMemcpyDeviceToDevice));
    CUDA(cudaMemcpy2DArrayToArray(second, 0, 0, first, 0, 0, row, 2));
    CUDA(cudaMemcpy2DFromArrayAsync(plain, row, second, 0, 1, row, 1, cudaMemcpyDeviceToDevice));
    CUDA(cudaMemcpy2DToArrayAsync(first, 8, 0, plain, row, 8, 1, cudaMemcpyDeviceToDevice));
    CUDA(cudaMemcpyFromArray(seen, first, 0, 0, sizeof seen, cudaMemcpyDeviceToHost));
    EXPECT(kept.x == 32 && seen[2] == 100 && seen[3] == 0 && seen[4] == 100 && seen[7] == 103);
    CUDA(cudaFreeArray(first));
    EXPECT(cudaFreeArray(first) == cudaErrorInvalidResourceHandle);
}

int main() {
    cudaArray_t volume, planes, rows;
    cudaExtent size;
    float seen[3];
    for (int i = 0; i < 24; i++) {
        texels[i / 12][i / 4 % 3][i % 4] = 100 * (i / 12) + 10 * (i / 4 % 3) + i % 4;
    }
    CUDA(cudaMalloc(&result, sizeof seen));
    const cudaTextureObject_t texture = make(make_cudaExtent(4, 3, 2), 0, &volume);
    EXPECT(at(texture, 3.5f, 2.5f, 1.5f) == 123 && at(texture, 1, 1, 1) == 55.5f);
    EXPECT(at(texture, 9, 0.5f, 0.5f) == 3 && at(texture, 1.5f, 1.5f, 2) == 55.5f);
    cudaResourceDesc resource;
    cudaTextureDesc sampling;
    CUDA(cudaGetTextureObjectResourceDesc(&resource, texture));
    CUDA(cudaGetTextureObjectTextureDesc(&sampling, texture));
    EXPECT(resource.res.array.array == volume && sampling.addressMode[2] == cudaAddressModeBorder);
    try_copies();
    CUDA(cudaArrayGetInfo(nullptr, &size, nullptr, volume));
    EXPECT(size.depth == 2);

    cudaMemcpy3DParms back = {volume, make_cudaPos(1, 2, 1)};
    back.dstPtr = make_cudaPitchedPtr(seen, sizeof seen, 3, 1);
    back.extent = make_cudaExtent(3, 1, 1);
    back.kind = cudaMemcpyDeviceToHost;
    CUDA(cudaMemcpy3DAsync(&back));
    CUDA(cudaDeviceSynchronize());
    EXPECT(seen[0] == 121 && seen[2] == 123);

    sample_layers<<<1, 1>>>(result, make(make_cudaExtent(4, 3, 2), cudaArrayLayered, &planes),
                            make(make_cudaExtent(4, 0, 6), cudaArrayLayered, &rows));
    CUDA(cudaMemcpy(seen, result, sizeof seen, cudaMemcpyDeviceToHost));
    EXPECT(seen[0] == 111.5f && seen[1] == 100 && seen[2] == 23);
}
