// A stencil and a clustering step, after the computations of Rodinia, and a sparse product. Each
// is coalesced by another means.
//
//   hotspot  naive      threadIdx.x picks the row
//            coalesced  swap the indices: it picks the column
//   kmeans   naive      a point's features are adjacent
//            coalesced  change the layout: a feature's points are adjacent
//   spmv     naive      a thread walks a row
//            coalesced  share out the work anew: a warp walks a row
#include "kernels/coalescing/warp.cuh"

__device__ void heat_cell(float *__restrict__ out, const float *__restrict__ in,
                          const float *__restrict__ power, unsigned n, unsigned row,
                          unsigned column) {
    if (row < n && column < n) {
        const size_t here = size_t(row) * n + column;
        const float own = in[here];
        const float north = in[row > 0 ? here - n : here];
        const float south = in[row + 1 < n ? here + n : here];
        const float west = in[column > 0 ? here - 1 : here];
        const float east = in[column + 1 < n ? here + 1 : here];
        out[here] = own + power[here] +
                    HOTSPOT_CONDUCTION * (north + south + west + east - 4 * own) +
                    HOTSPOT_COOLING * (HOTSPOT_AMBIENT - own);
    }
}

extern "C" __global__ void hotspot_naive(float *out, const float *in, const float *power,
                                         unsigned n) {
    heat_cell(out, in, power, n, blockIdx.x * blockDim.x + threadIdx.x,
              blockIdx.y * blockDim.y + threadIdx.y);
}

extern "C" __global__ void hotspot_coalesced(float *out, const float *in, const float *power,
                                             unsigned n) {
    heat_cell(out, in, power, n, blockIdx.y * blockDim.y + threadIdx.y,
              blockIdx.x * blockDim.x + threadIdx.x);
}

// The two strides, in floats, describe either layout.
extern "C" __global__ void kmeans_assign(unsigned *__restrict__ labels,
                                         const float *__restrict__ points,
                                         const float *__restrict__ centres, unsigned count,
                                         unsigned features, unsigned clusters, size_t point_stride,
                                         size_t feature_stride) {
    const unsigned point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point >= count) {
        return;
    }
    float least = INFINITY;
    unsigned nearest = 0;
    for (unsigned cluster = 0; cluster < clusters; cluster++) {
        float distance = 0;
        for (unsigned feature = 0; feature < features; feature++) {
            const float gap = points[point * point_stride + feature * feature_stride] -
                              centres[cluster * features + feature];
            distance += gap * gap;
        }
        nearest = distance < least ? cluster : nearest;
        least = fminf(distance, least);
    }
    labels[point] = nearest;
}

struct sparse_rows {
    const unsigned *starts;
    const unsigned *columns;
    const float *values;
};

// Every `step`th term of a row, from `first` on.
__device__ float row_terms(sparse_rows a, const float *x, unsigned row, unsigned first,
                           unsigned step) {
    const unsigned end = __ldg(a.starts + row + 1);
    float sum = 0;
    for (unsigned k = __ldg(a.starts + row) + first; k < end; k += step) {
        sum += __ldg(a.values + k) * __ldg(x + __ldg(a.columns + k));
    }
    return sum;
}

extern "C" __global__ void spmv_naive(float *y, sparse_rows a, const float *x, unsigned n) {
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < n) {
        y[row] = row_terms(a, x, row, 0, 1);
    }
}

extern "C" __global__ void spmv_coalesced(float *y, sparse_rows a, const float *x, unsigned n) {
    const unsigned row = blockIdx.x * COALESCING_WARPS + threadIdx.y;
    if (row < n) {
        const float sum = warp_sum(row_terms(a, x, row, threadIdx.x, COALESCING_WARP));
        if (threadIdx.x == 0) {
            y[row] = sum;
        }
    }
}
