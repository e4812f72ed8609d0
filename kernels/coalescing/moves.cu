// Kernels that only move data, so that the access pattern is all that they cost.
//
//   copy     scalar    a float a thread: coalesced, but with few bytes in flight
//            vector    16 bytes a thread
//            unrolled  four such loads before the first store
//   stride, offset     one kernel, whose lanes read `stride` floats apart from `offset` on
//   layout   aos       a warp's 32 x coordinates lie in 32 sectors
//            soa       they lie in four
//   gather             one kernel; the order of the indices decides how many sectors it needs
#include "kernels/coalescing/shapes.h"

__device__ size_t thread_index() {
    return size_t(blockIdx.x) * COALESCING_THREADS + threadIdx.x;
}

extern "C" __global__ void copy_scalar(float *__restrict__ out, const float *__restrict__ in,
                                       size_t count) {
    const size_t i = thread_index();
    if (i < count) {
        out[i] = in[i];
    }
}

template <unsigned DEPTH>
__device__ void copy_vectors(float *__restrict__ out, const float *__restrict__ in, size_t count) {
    const size_t vectors = count / COPY_VECTOR;
    const size_t first = size_t(blockIdx.x) * (DEPTH * COALESCING_THREADS) + threadIdx.x;
    const float4 *from = reinterpret_cast<const float4 *>(in) + first;
    float4 *to = reinterpret_cast<float4 *>(out) + first;
    if (first + (DEPTH - 1) * COALESCING_THREADS < vectors) {
        float4 held[DEPTH];
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k++) {
            held[k] = from[k * COALESCING_THREADS];
        }
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k++) {
            to[k * COALESCING_THREADS] = held[k];
        }
        return;
    }
    // Only the last block comes here. Its share may end inside a vector.
#pragma unroll 1
    for (unsigned k = 0; k < DEPTH * COPY_VECTOR; k++) {
        const size_t i =
            (first + k / COPY_VECTOR * COALESCING_THREADS) * COPY_VECTOR + k % COPY_VECTOR;
        if (i < count) {
            out[i] = in[i];
        }
    }
}

extern "C" __global__ void copy_vector(float *__restrict__ out, const float *__restrict__ in,
                                       size_t count) {
    copy_vectors<1>(out, in, count);
}

extern "C" __global__ void copy_unrolled(float *__restrict__ out, const float *__restrict__ in,
                                         size_t count) {
    copy_vectors<COPY_DEPTH>(out, in, count);
}

extern "C" __global__ void pick(float *__restrict__ out, const float *__restrict__ in, size_t count,
                                unsigned stride, unsigned offset) {
    const size_t i = thread_index();
    if (i < count) {
        out[i] = in[i * stride + offset];
    }
}

struct particle {
    float x, y, z;
    float rest[LAYOUT_FIELDS - 3];
};

extern "C" __global__ void layout_aos(float *__restrict__ out,
                                      const particle *__restrict__ particles, size_t count) {
    const size_t i = thread_index();
    if (i < count) {
        const particle &own = particles[i];
        out[i] = own.x * own.x + own.y * own.y + own.z * own.z;
    }
}

extern "C" __global__ void layout_soa(float *__restrict__ out, const float *__restrict__ fields,
                                      size_t count, size_t pitch) {
    const size_t i = thread_index();
    if (i < count) {
        const float x = fields[i];
        const float y = fields[pitch + i];
        const float z = fields[2 * pitch + i];
        out[i] = x * x + y * y + z * z;
    }
}

extern "C" __global__ void gather(float *__restrict__ out, const float *__restrict__ table,
                                  const unsigned *__restrict__ indices, size_t count) {
    const size_t i = thread_index();
    if (i < count) {
        out[i] = table[indices[i]];
    }
}
