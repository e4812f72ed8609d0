// out[i] = 2 * in[i], done right and then wrong in each way that verification must catch.
#include <cuda_pipeline.h>

enum Mistake {
    NONE,
    WRONG_VALUE,
    UNWRITTEN,
    NOT_A_NUMBER,
    OUT_OF_BOUNDS,
    NO_BARRIER,
    NO_WAIT,
    SPOILS_INPUT
};

template <Mistake MISTAKE, class T>
__global__ void twice(T *out, T *in) {
    __shared__ T cells[64];
    const int own = threadIdx.x, other = 63 - own;
    __pipeline_memcpy_async(&cells[other], &in[other + (MISTAKE == OUT_OF_BOUNDS)], sizeof(T));
    __pipeline_commit();
    if (MISTAKE != NO_WAIT) {
        __pipeline_wait_prior(0);
    }
    if (MISTAKE != NO_BARRIER) {
        __syncthreads();
    }
    const T error = own != 9                  ? 0
                    : MISTAKE == WRONG_VALUE  ? 1
                    : MISTAKE == NOT_A_NUMBER ? T(nanf(""))
                                              : 0;
    if (MISTAKE != UNWRITTEN || own != 9) {
        out[own] = 2 * cells[own] + error;
    }
    if (MISTAKE == SPOILS_INPUT) {
        in[own] = 0;
    }
}

struct Line {
    float slope;
    long long offset;
    const float *values;
};

__device__ double total;

extern "C" __global__ void apply(float *out, Line line, double scale, short step) {
    out[threadIdx.x] = line.slope * line.values[threadIdx.x] + line.offset + step;
    atomicAdd(&total, scale);
}

__global__ void two_phases(float *out, float *in) {
    __shared__ float first[2048], second[2048], third[2048];
    const int own = threadIdx.x;
    first[own] = in[own];
    __syncthreads();
    second[own] = first[63 - own];
    __syncthreads();
    third[own] = second[own ^ 1];
    __syncthreads();
    out[own] = third[63 - own];
}
