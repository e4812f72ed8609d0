// Kernels with the structures of those in kernels.csv and atomic-add.csv, and of the published
// transposes and histograms. Takes REAL, the type of their elements.
#define KERNEL extern "C" __global__ void
#define I (blockIdx.x * blockDim.x + threadIdx.x)
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

KERNEL own_atomically(REAL *data, int times) {
    for (int i = 0; i < times; i++) {
        atomicAdd(&data[I], REAL(i % 2));
    }
}

KERNEL own_plainly(REAL *data, int times) {
    for (int i = 0; i < times; i++) {
        data[I] += i % 2;
    }
}

// The shared sum is stored by no block, which the compiler cannot know.
#define CONTEND(name, place)                                                                       \
    KERNEL name##_global(REAL *data, int n) {                                                      \
        for (int i = I; i < n; i += gridDim.x * blockDim.x) {                                      \
            atomicAdd(&data[place], REAL(1));                                                      \
        }                                                                                          \
    }                                                                                              \
    KERNEL name##_shared(REAL *data, int n) {                                                      \
        __shared__ REAL sums[256];                                                                 \
        for (int i = I; i < n; i += gridDim.x * blockDim.x) {                                      \
            atomicAdd(&sums[place], REAL(1));                                                      \
        }                                                                                          \
        if (blockIdx.x == gridDim.x) {                                                             \
            data[threadIdx.x] = sums[threadIdx.x];                                                 \
        }                                                                                          \
    }
CONTEND(block, threadIdx.x)
CONTEND(warp, i % 32)
CONTEND(single, 0)

KERNEL repeat_adds(REAL *data, int stride) {
#pragma unroll 16
    for (int i = 0; i < 64; i++) {
        atomicAdd(&data[I * stride], REAL(1));
    }
}

KERNEL repeat_merged_adds(REAL *data) {
#pragma unroll 16
    for (int i = 0; i < 64; i++) {
        atomicAdd(data, REAL(1));
    }
}

KERNEL total(const int *in, int *out, int n) {
    int sum = 0;
    for (int i = I; i < n; i += gridDim.x * blockDim.x) {
        sum += in[i];
    }
    atomicAdd(out, sum);
}

#define STREAM(name)                                                                               \
    KERNEL name(REAL *__restrict__ a, REAL *__restrict__ b, REAL *__restrict__ c, int n)
STREAM(stream_init) {
    a[I] = 1;
    b[I] = 2;
    c[I] = 3;
}

STREAM(stream_copy) {
    c[I] = a[I];
}

STREAM(stream_mul) {
    b[I] = REAL(0.4) * c[I];
}

STREAM(stream_add) {
    c[I] = a[I] + b[I];
}

STREAM(stream_triad) {
    a[I] = b[I] + REAL(0.4) * c[I];
}

STREAM(stream_nstream) {
    a[I] += b[I] + REAL(0.4) * c[I];
}

STREAM(stream_dot) {
    __shared__ REAL sums[256];
    sums[threadIdx.x] = 0;
    for (int i = I; i < n; i += gridDim.x * blockDim.x) {
        sums[threadIdx.x] += a[i] * b[i];
    }
    for (int apart = blockDim.x / 2; apart > 0; apart /= 2) {
        __syncthreads();
        if (threadIdx.x < apart) {
            sums[threadIdx.x] += sums[threadIdx.x + apart];
        }
    }
    if (threadIdx.x == 0) {
        c[blockIdx.x] = sums[0];
    }
}

KERNEL shorten(unsigned *distances, unsigned *paths, int n) {
    const int by = n / 2;
    const unsigned detour = distances[Y * n + by] + distances[by * n + X];
    if (detour < distances[Y * n + X]) {
        distances[Y * n + X] = detour;
        paths[Y * n + X] = by;
    }
}

KERNEL heat_initial(double *u, int n) {
    const int i = I;
    const double length = 0.25 * n;
    if (i < n * n) {
        u[i] =
            sin(M_PI * (0.24 * (i % n + 1)) / length) * sin(M_PI * (0.24 * (i / n + 1)) / length);
    }
}

KERNEL heat_zero(double *u, int n) {
    if (I < n * n) {
        u[I] = 0;
    }
}

KERNEL heat_solve(const double *__restrict__ u, double *__restrict__ next, int n) {
    const int i = I;
    const int x = i % n;
    const int y = i / n;
    if (i < n * n) {
        next[i] = 0.6 * u[i] + 0.1 * (x < n - 1 ? u[i + 1] : 0) + 0.1 * (x > 0 ? u[i - 1] : 0) +
                  0.1 * (y < n - 1 ? u[i + n] : 0) + 0.1 * (y > 0 ? u[i - n] : 0);
    }
}

KERNEL wave(float *next, const float *now, const float *speed, int side) {
    const size_t n = side;
    const size_t i = Y * n + X;
    if (X >= 1 && X < n - 1 && Y >= 1 && Y < n - 1) {
        const float bend = now[i + 1] + now[i - 1] + now[i + n] + now[i - n] - 4 * now[i];
        next[i] = 2 * now[i] - next[i] + 0.01f * bend * speed[i];
    }
}

template <int across, int down>
__device__ void sum_up(const int *in, int *out) {
    int sum = 0;
    for (int i = 0; i < 4096; i++) {
        sum += in[I * across + i * down];
    }
    out[I] = sum;
}

KERNEL sum_rows(const int *in, int *out) {
    sum_up<4096, 1>(in, out);
}

KERNEL sum_columns(const int *in, int *out) {
    sum_up<1, 4096>(in, out);
}

KERNEL scale_rows(const int *__restrict__ links, const float *__restrict__ ranks,
                  float *__restrict__ out, int n) {
    const int row = I;
    if (row < n) {
        const float share = ranks[row];
        for (int i = 0; i < n; i++) {
            out[row * n + i] = links[row * n + i] * share;
        }
    }
}

KERNEL count_by_shifts(const unsigned long long *in, int *out) {
    unsigned long long word = in[I];
    int count = 0;
    for (int i = 0; i < 64; i++, word >>= 1) {
        count += word & 1;
    }
    out[I] = count;
}

__constant__ unsigned char bits_in[256];

KERNEL count_by_table(const unsigned long long *in, int *out) {
    const unsigned long long word = in[I];
    int count = 0;
    for (int i = 0; i < 64; i += 8) {
        count += bits_in[word >> i & 255];
    }
    out[I] = count;
}

KERNEL count_at_once(const unsigned long long *in, int *out) {
    out[I] = __popcll(in[I]);
}

KERNEL swish(const float *in, float *out, int n) {
    for (int i = I; i < n; i += gridDim.x * blockDim.x) {
        out[i] = in[i] / (1 + expf(-in[i]));
    }
}

KERNEL turn_directly(const float *__restrict__ in, float *__restrict__ out, int n) {
    if (X < n && Y < n) {
        out[X * n + Y] = in[Y * n + X];
    }
}

template <int padding, int rows>
__device__ void turn(const float *__restrict__ in, float *__restrict__ out, int n) {
    __shared__ float tile[32][32 + padding];
#pragma unroll
    for (int i = 0; i < rows; i++) {
        const int y = threadIdx.y + i * 32 / rows;
        if (blockIdx.x * 32 + threadIdx.x < n && blockIdx.y * 32 + y < n) {
            tile[y][threadIdx.x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + threadIdx.x];
        }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < rows; i++) {
        const int y = threadIdx.y + i * 32 / rows;
        if (blockIdx.y * 32 + threadIdx.x < n && blockIdx.x * 32 + y < n) {
            out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
        }
    }
}

KERNEL turn_tiles(const float *__restrict__ in, float *__restrict__ out, int n) {
    turn<0, 1>(in, out, n);
}

KERNEL turn_padded(const float *__restrict__ in, float *__restrict__ out, int n) {
    turn<1, 1>(in, out, n);
}

KERNEL turn_fours(const float *__restrict__ in, float *__restrict__ out, int n) {
    turn<1, 4>(in, out, n);
}

KERNEL bin_globally(const unsigned char *__restrict__ in, int *__restrict__ bins, int n) {
    for (int i = I; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&bins[in[i]], 1);
    }
}

template <typename Piece>
__device__ void bin(const Piece *__restrict__ in, int *__restrict__ bins, int n) {
    __shared__ int own[256];
    if (threadIdx.x < 256) {
        own[threadIdx.x] = 0;
    }
    __syncthreads();
    for (int i = I; i < n / int(sizeof(Piece)); i += gridDim.x * blockDim.x) {
        const Piece piece = in[i];
#pragma unroll
        for (int k = 0; k < sizeof piece; k++) {
            atomicAdd(&own[reinterpret_cast<const unsigned char *>(&piece)[k]], 1);
        }
    }
    __syncthreads();
    if (threadIdx.x < 256) {
        atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
    }
}

KERNEL bin_in_block(const unsigned char *__restrict__ in, int *__restrict__ bins, int n) {
    bin(in, bins, n);
}

KERNEL bin_vectors(const uint4 *__restrict__ in, int *__restrict__ bins, int n) {
    bin(in, bins, n);
}
