// Users' kernels with narrow reals, tensor cores, a grid sync and the device's heap.
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <mma.h>

template <class T>
__device__ void scale(T *y, const T *x, T by) {
    y[threadIdx.x] = T(float(x[threadIdx.x]) * float(by));
}
__global__ void scale_f16(__half *y, const __half *x, __half by) {
    scale(y, x, by);
}
__global__ void scale_bf16(__nv_bfloat16 *y, const __nv_bfloat16 *x, __nv_bfloat16 by) {
    scale(y, x, by);
}
__global__ void scale_e4m3(__nv_fp8_e4m3 *y, const __nv_fp8_e4m3 *x, __nv_fp8_e4m3 by) {
    scale(y, x, by);
}
__global__ void scale_e5m2(__nv_fp8_e5m2 *y, const __nv_fp8_e5m2 *x, __nv_fp8_e5m2 by) {
    scale(y, x, by);
}

__global__ void square_plainly(float *y, const __half *x) {
    for (int i = threadIdx.x; i < 256; i += 32) {
        float sum = 0;
        for (int k = 0; k < 16; k++) {
            sum += float(x[i / 16 * 16 + k]) * float(x[k * 16 + i % 16]);
        }
        y[i] = sum;
    }
}

__global__ void square_by_wmma(float *y, const __half *x) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(a, x, 16);
    load_matrix_sync(b, x, 16);
    mma_sync(sum, a, b, sum);
    store_matrix_sync(y, sum, 16, mem_row_major);
}

__global__ void reverse_in_place(int *y) {
    const auto grid = cooperative_groups::this_grid();
    const int value = y[grid.size() - 1 - grid.thread_rank()];
    grid.sync();
    y[grid.thread_rank()] = value;
}

// Reads element `at` of a block of four, after freeing it `frees` times.
__global__ void use_heap(int *y, int at, int frees) {
    volatile int *block = static_cast<int *>(malloc(4 * sizeof(int)));
    for (int i = 0; i < 4; i++) {
        block[i] = threadIdx.x + i;
    }
    for (int i = 0; i < frees; i++) {
        free(const_cast<int *>(block));
    }
    y[threadIdx.x] = block[at];
    free(const_cast<int *>(block));
}
