// Narrow reals and tensor cores, for the emulator's speed.
#include <cuda_bf16.h>
#include <mma.h>

// Each step is a product, a sum and a fused one, on 32 bits. Values stay between 0 and 2.
template <class T>
__device__ void iterate(T *values, int steps, T (*fuse)(T, T, T)) {
    T *own = &values[blockIdx.x * blockDim.x + threadIdx.x];
    const T factor = *own;
    T value = factor;
#pragma unroll 16
    for (int step = 0; step < steps; step++) {
        value = fuse(value, factor, factor) * factor;
        value = fuse(value + factor, factor, factor);
    }
    *own = value;
}

__global__ void iterate_f32(float *values, int steps) {
    iterate<float>(values, steps, fmaf);
}

__global__ void iterate_f16(__half *values, int steps) {
    iterate<__half2>(reinterpret_cast<__half2 *>(values), steps, __hfma2);
}

__global__ void iterate_bf16(__nv_bfloat16 *values, int steps) {
    iterate<__nv_bfloat162>(reinterpret_cast<__nv_bfloat162 *>(values), steps, __hfma2);
}

// A warp for each 16 x 16 tile of the product.
__global__ void product(float *c, const __half *a, const __half *b, int side) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> left;
    fragment<matrix_b, 16, 16, 16, __half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < side; k += 16) {
        load_matrix_sync(left, a + blockIdx.y * 16 * side + k, side);
        load_matrix_sync(right, b + k * side + blockIdx.x * 16, side);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + blockIdx.y * 16 * side + blockIdx.x * 16, sum, side, mem_row_major);
}
