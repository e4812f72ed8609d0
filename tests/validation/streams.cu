// Kernels with the structures of the published stream and L1 timings.

// Each thread takes one element. A load that decides a store which never happens is still made.
#define STREAM(name)                                                                               \
    extern "C" __global__ void name(double *a, const double *__restrict__ b,                       \
                                    const double *__restrict__ c, const double *__restrict__ d,    \
                                    int n)

__device__ inline int element() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

STREAM(init) {
    if (element() < n) {
        a[element()] = 0.5;
    }
}

STREAM(read) {
    if (element() < n && b[element()] == 0.5) {
        a[element()] = 0.5;
    }
}

STREAM(scale) {
    if (element() < n) {
        a[element()] = 0.5 * b[element()];
    }
}

STREAM(triad) {
    const int i = element();
    if (i < n) {
        a[i] = b[i] * c[i] + d[i];
    }
}

STREAM(stencil3) {
    const int i = element();
    if (i >= 1 && i < n - 1) {
        a[i] = 0.25 * b[i - 1] + 0.5 * b[i] + 0.25 * b[i + 1];
    }
}

STREAM(stencil5) {
    const int i = element();
    if (i >= 2 && i < n - 2) {
        a[i] = 0.1 * b[i - 2] + 0.2 * b[i - 1] + 0.4 * b[i] + 0.2 * b[i + 1] + 0.1 * b[i + 2];
    }
}

// Eight loads, 128 times over, so that nearly all hit L1. Lanes are `value` elements apart, or for
// a negative one cover rows of that length.
template <typename T>
__device__ void probe(T *data, int value) {
    const int lane = threadIdx.x;
    const T *start = data + (value >= 0 ? lane * value : lane / -value * 4098 + lane % -value);
    T sum = 0;
#pragma unroll 1
    for (int turn = 0; turn < 128; turn++) {
#pragma unroll
        for (int offset = 0; offset < 32; offset += 4) {
            sum += start[offset];
        }
        start += sum == T(0.5);
    }
    if (sum == T(0.5)) {
        *data = sum;
    }
}

extern "C" __global__ void probe4(float *data, int value) {
    probe(data, value);
}

extern "C" __global__ void probe8(double *data, int value) {
    probe(data, value);
}
